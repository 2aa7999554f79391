"""Every method on one split, with the paired bootstrap that tells them apart."""
