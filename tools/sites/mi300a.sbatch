#!/bin/bash
# sbatch -A PROJECT [-N NODES] tools/sites/mi300a.sbatch -i DECK [block/key=value ...]
# NOT YET RUN ON ONE. One rank for each of a node's 4 APUs.
#SBATCH -J stoa
#SBATCH -N 1
#SBATCH --exclusive
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH -t 00:20:00
#SBATCH --signal=USR1@120
#SBATCH -o stoa-%j.log
set -e

# Slurm runs a copy of this file, so it cannot find its neighbours by its own name.
# shellcheck source=tools/sites/mi300a.env.sh
source "${STOA_SITES:-tools/sites}/mi300a.env.sh"
# shellcheck source=tools/sites/job.sh
source "${STOA_SITES:-tools/sites}/job.sh"
prepare_job "${STOA:-build-mi300a/stoa}"

# An APU's cores share its memory, so each rank is kept on the socket of its GPU.
srun -N "$SLURM_NNODES" -n $((4 * SLURM_NNODES)) --cpu-bind=sockets --gpus-per-task=1 \
  --gpu-bind=closest --kill-on-bad-exit "$program" "$@"
