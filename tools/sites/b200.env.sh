# shellcheck shell=bash
# A cluster of B200 nodes (sm_100) with a CUDA-aware Open MPI: source this both to build and to run.
# NOT YET RUN ON ONE. Module names differ by site: STOA_MODULES lists them. sm_100 needs CUDA 12.8.
read -ra stoa_modules <<<"${STOA_MODULES:-cuda${STOA_CUDA:+/$STOA_CUDA} openmpi}"
module load "${stoa_modules[@]}" || return
unset stoa_modules
# Parallel HDF5 is optional: without it a deck cannot ask for restart files.
module load hdf5 || true
