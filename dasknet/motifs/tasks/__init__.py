"""The tasks of a motif scan."""
