"""Files as users bring them, turned into checked in-memory data."""
