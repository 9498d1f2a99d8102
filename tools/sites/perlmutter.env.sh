# shellcheck shell=bash
# Perlmutter's modules and variables: source this both to build and to run.
# NOT YET RUN THERE. It follows other codes' public job scripts.
module load "${STOA_PRGENV:-PrgEnv-gnu}" &&
  module load "cudatoolkit${STOA_CUDA:+/$STOA_CUDA}" craype-accel-nvidia80 || return
# Parallel HDF5 is optional: without it a deck cannot ask for restart files.
module load cray-hdf5-parallel || true

export CRAY_ACCEL_TARGET=nvidia80
export MPICH_GPU_SUPPORT_ENABLED=1 MPICH_OFI_NIC_POLICY=GPU
export MPICH_VERSION_DISPLAY=1 MPICH_ENV_DISPLAY=1
