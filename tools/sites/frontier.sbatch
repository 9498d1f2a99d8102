#!/bin/bash
# sbatch -A PROJECT [-N NODES] tools/sites/frontier.sbatch -i DECK [block/key=value ...]
# NOT YET RUN THERE. One rank and 7 cores for each of a node's 8 GCDs.
#SBATCH -J stoa
#SBATCH -p batch
#SBATCH -N 1
#SBATCH -t 00:20:00
#SBATCH --signal=USR1@120
#SBATCH -o stoa-%j.log
set -e

# Slurm runs a copy of this file, so it cannot find its neighbours by its own name.
# shellcheck source=tools/sites/frontier.env.sh
source "${STOA_SITES:-tools/sites}/frontier.env.sh"
# shellcheck source=tools/sites/job.sh
source "${STOA_SITES:-tools/sites}/job.sh"
# OLCF advises striping by hand only for files of over 512 GB, and then requires the capacity pool.
prepare_job "${STOA:-build-frontier/stoa}" -c "${STOA_STRIPE_COUNT:-8}" -p capacity -S 16M

# Every rank sees its GCD as device 0. The log's binding table tells them apart by PCI id.
srun -N "$SLURM_NNODES" -n $((8 * SLURM_NNODES)) -c7 --gpus-per-task=1 --gpu-bind=closest \
  --kill-on-bad-exit "$program" "$@"
