# shellcheck shell=bash
# Frontier's modules and variables: source this both to build and to run.
# NOT YET RUN THERE. It follows OLCF's user guide of July 2026, whose other recommended pair is
# STOA_CPE=26.03 with STOA_ROCM=7.0.2 or 7.2.0.
module load "${STOA_PRGENV:-PrgEnv-gnu}" &&
  module load "cpe/${STOA_CPE:-25.09}" "rocm/${STOA_ROCM:-6.4.2}" craype-accel-amd-gfx90a || return
# Parallel HDF5 is optional: without it a deck cannot ask for restart files.
module load cray-hdf5-parallel || true

# A CPE other than the default is found only this way.
export LD_LIBRARY_PATH=$CRAY_LD_LIBRARY_PATH${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export MPICH_GPU_SUPPORT_ENABLED=1
export MPICH_VERSION_DISPLAY=1 MPICH_ENV_DISPLAY=1

# shellcheck source=tools/sites/slingshot-rocm.sh
source "$(dirname "${BASH_SOURCE[0]}")/slingshot-rocm.sh"
