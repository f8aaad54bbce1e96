#!/bin/bash
# Sends a job file to Slurm, as one driver and eight workers. Run it on a login node:
#     deploy/slurm/many-nodes.sh JOB.toml [more options of dasknet submit]
# The Slurm jobs inherit this shell's environment, so load modules and activate dasknet's environment first.
exec dasknet submit --slurm --workers 8 --cores 8 --memory 16GB --time 4:00:00 "$@"
