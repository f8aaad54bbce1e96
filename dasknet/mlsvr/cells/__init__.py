"""Single cells: activities in each cell, and sums by donor for tests."""
