"""The structure of a fitted network."""
