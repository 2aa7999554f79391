"""Each version of the model file, with its migration from the one before."""
