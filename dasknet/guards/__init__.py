"""What keeps a run within its limits, and tells the user what was left out."""
