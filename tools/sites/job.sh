# shellcheck shell=bash disable=SC2034 # `program` is for the job script
# What the Slurm jobs share. sbcast AND LUSTRE ARE UNTRIED.

# prepare_job PROGRAM [LAYOUT...]: sets `program` to the copy that the ranks are to start. LAYOUT is
# what the site advises for `lfs setstripe`, if STOA_STRIPE asks for it.
prepare_job() {
  program=$1
  # Thousands of ranks that load one file queue at its server.
  if ((${SLURM_NNODES:-1} > 1)); then
    program=/tmp/stoa-$SLURM_JOB_ID
    sbcast -pf "$1" "$program"
  fi
  if [[ -n ${STOA_STRIPE:-} ]] && (($# > 1)); then
    mkdir -p "$STOA_STRIPE"
    lfs setstripe "${@:2}" "$STOA_STRIPE" ||
      echo "warning: $STOA_STRIPE keeps its default striping" >&2
  fi
}
