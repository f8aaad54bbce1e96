"""The neighbour vote and the edges, as tasks."""
