"""Sending a job to a Dask scheduler, Slurm or Kubernetes, and following it there."""
