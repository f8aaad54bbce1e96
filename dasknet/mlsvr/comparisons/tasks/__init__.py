"""The tasks of a comparison."""
