# shellcheck shell=bash disable=SC2034 # `program` is for the job script
# What the Slurm jobs share. NOT YET RUN UNDER SLURM OR ON LUSTRE.

# prepare_job PROGRAM: sets `program` to the copy that the ranks are to start.
prepare_job() {
  program=$1
  # Thousands of ranks that load one file queue at its server.
  if ((${SLURM_NNODES:-1} > 1)); then
    program=/tmp/stoa-$SLURM_JOB_ID
    sbcast -pf "$1" "$program"
  fi
  # All ranks write into one HDF5 file. Small files, such as the report, stay on one server.
  if [[ -n ${STOA_STRIPE:-} ]]; then
    mkdir -p "$STOA_STRIPE"
    lfs setstripe -E 64M -c 1 -E -1 -c 32 -S 16M "$STOA_STRIPE" ||
      echo "warning: $STOA_STRIPE keeps its default striping" >&2
  fi
}
