#!/bin/bash
# sbatch -A PROJECT [-N NODES] tools/sites/perlmutter.sbatch -i DECK [block/key=value ...]
# NOT YET RUN THERE. One rank and 32 hardware threads for each of a node's 4 A100s.
# Keep --gpu-bind=none: binding by task has broken CUDA IPC there.
#SBATCH -J stoa
#SBATCH -C gpu
#SBATCH -q regular
#SBATCH --exclusive
#SBATCH -N 1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH -c 32
#SBATCH -t 00:20:00
#SBATCH --signal=USR1@120
#SBATCH -o stoa-%j.log
set -e

# Slurm runs a copy of this file, so it cannot find its neighbours by its own name.
# shellcheck source=tools/sites/perlmutter.env.sh
source "${STOA_SITES:-tools/sites}/perlmutter.env.sh"
# shellcheck source=tools/sites/job.sh
source "${STOA_SITES:-tools/sites}/job.sh"
# All ranks write into one HDF5 file. Small files, such as the report, stay on one server.
prepare_job "${STOA:-build-perlmutter/stoa}" -E 64M -c 1 -E -1 -c "${STOA_STRIPE_COUNT:-32}" -S 16M

# The GPUs are numbered in the reverse of the order of the cores near them.
srun -c 32 --cpu-bind=cores --kill-on-bad-exit "$program" stoa/device/map=3,2,1,0 "$@"
