# shellcheck shell=bash
# An HPE Cray EX with MI300A nodes (gfx942): source this both to build and to run.
# NOT YET RUN ON ONE. The module names are the Cray programming environment's; gfx942 needs ROCm 6.
module load "${STOA_PRGENV:-PrgEnv-gnu}" &&
  module load "rocm${STOA_ROCM:+/$STOA_ROCM}" craype-accel-amd-gfx942 || return
# Parallel HDF5 is optional: without it a deck cannot ask for restart files.
module load cray-hdf5-parallel || true

export MPICH_GPU_SUPPORT_ENABLED=1
export MPICH_VERSION_DISPLAY=1 MPICH_ENV_DISPLAY=1

# shellcheck source=tools/sites/slingshot-rocm.sh
source "$(dirname "${BASH_SOURCE[0]}")/slingshot-rocm.sh"
