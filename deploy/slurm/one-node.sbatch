#!/bin/bash
# Runs a job file within one allocation, for a study that fits one node or a site whose jobs may not submit jobs:
#     sbatch deploy/slurm/one-node.sbatch JOB.toml [more options of dasknet run]
#SBATCH --job-name=dasknet
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=4:00:00
exec dasknet run --workers "$SLURM_CPUS_PER_TASK" --memory-limit "${SLURM_MEM_PER_NODE}MiB" "$@"
