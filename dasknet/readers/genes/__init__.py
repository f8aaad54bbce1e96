"""Genes' identifiers and positions."""
