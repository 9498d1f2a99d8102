#!/bin/bash
# sbatch -A PROJECT [-N NODES] tools/sites/b200.sbatch -i DECK [block/key=value ...]
# NOT YET RUN ON ONE. One rank for each of a node's 8 GPUs.
#SBATCH -J stoa
#SBATCH -N 1
#SBATCH --exclusive
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH -t 00:20:00
#SBATCH --signal=USR1@120
#SBATCH -o stoa-%j.log
set -e

# Slurm runs a copy of this file, so it cannot find its neighbours by its own name.
# shellcheck source=tools/sites/b200.env.sh
source "${STOA_SITES:-tools/sites}/b200.env.sh"
# shellcheck source=tools/sites/job.sh
source "${STOA_SITES:-tools/sites}/job.sh"
prepare_job "${STOA:-build-b200/stoa}"

# Every rank sees all the GPUs, as CUDA IPC needs, and takes the one of its local rank.
srun -N "$SLURM_NNODES" -n $((8 * SLURM_NNODES)) --gpu-bind=none --kill-on-bad-exit "$program" "$@"
