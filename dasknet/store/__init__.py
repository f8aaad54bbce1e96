"""The Zarr study: finished tasks, published results and provenance."""
