"""The tasks of activities in bulk samples."""
