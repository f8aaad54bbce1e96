"""The tasks of the survival analysis."""
