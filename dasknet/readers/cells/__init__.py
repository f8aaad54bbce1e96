"""Sparse matrices of cells, read a block of cells at a time."""
