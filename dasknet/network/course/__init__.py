"""The time course: its points, and each gene's level and noise at them."""
