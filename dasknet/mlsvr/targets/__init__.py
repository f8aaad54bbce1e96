"""Which genes each regulator controls."""
