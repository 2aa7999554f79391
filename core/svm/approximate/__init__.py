"""Approximate fits with pairs, which take a fraction of the time of an exact one."""
