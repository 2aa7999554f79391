"""Turning a table into the matrices that selectors see: lines, curves, levels and pairs."""
