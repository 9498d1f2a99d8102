# shellcheck shell=bash
# Set-up shared by tools/quickstart, tools/check and CI. Source it from the top of the tree.

# apt_install PACKAGE...: installs the Debian packages that are missing.
apt_install() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "Please install the equivalents of these Debian packages: $*" >&2
    return 1
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
    [[ -t 0 ]] || as_root+=(-n)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null && return
  echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
  return 1
}

has() { command -v "$1" >/dev/null; }

has_library() { pkg-config --exists "$1" 2>/dev/null; }

has_header() { echo "#include <$1>" | "${CC:-cc}" -E -x c - >/dev/null 2>&1; }

# Installs what a build needs and the machine lacks, and nothing where modules supply it.
install_build_needs() {
  local packages=()
  has "${CC:-cc}" && has_header stdio.h || packages+=(gcc libc6-dev)
  has meson || packages+=(meson)
  has ninja || packages+=(ninja-build)
  has pkg-config || packages+=(pkg-config)
  has python3 || packages+=(python3)
  has_library inih || packages+=(libinih-dev)
  if ! has_header mpi.h && ! { has mpicc && mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null; }; then
    packages+=(libopenmpi-dev openmpi-bin)
  fi
  # HDF5 is optional and must match the MPI, so it comes only with Debian's Open MPI.
  [[ " ${packages[*]} " != *" libopenmpi-dev "* ]] || packages+=(libhdf5-openmpi-dev)
  ((${#packages[@]} == 0)) || apt_install "${packages[@]}"
}

# pip_install PIP_ARGUMENT...: installs into .venv, and puts that first on PATH.
pip_install() {
  if [[ ! -x .venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return
    python3 -m venv .venv || return
  fi
  .venv/bin/pip install --quiet --disable-pip-version-check "$@" && export PATH=$PWD/.venv/bin:$PATH
}

# Installs what the tests of output and restart need, unless the MPI comes from a module.
install_hdf5() {
  [[ $(command -v mpicc) -ef /usr/bin/mpicc.openmpi ]] || return 0
  apt_install libhdf5-openmpi-dev && { python3 -c 'import h5py' 2>/dev/null || pip_install h5py; }
}

# configure FOLDER [MESON_OPTION...]: works on a new folder or a used one.
configure() {
  local folder=$1
  shift
  if [[ -f $folder/build.ninja ]]; then
    meson setup --reconfigure "$folder" "$@"
  else
    meson setup "$folder" "$@"
  fi
}

# Brings the programs in build/ up to date, leaving the options of a used folder alone.
build_stoa() {
  [[ -f build/build.ninja ]] || meson setup build
  meson compile -C build stoa stoa-probe stoa-record
}

# tidy FOLDER: runs clang-tidy on the files named on standard input, as FOLDER compiles them.
tidy() {
  mkdir -p "$1/tidy"
  # Clang knows neither of GCC's scheduling options.
  sed -E 's/ -fsched(ule-insns|-pressure)//g' "$1/compile_commands.json" >"$1/tidy/compile_commands.json"
  xargs -n 2 -P "$(nproc)" clang-tidy -p "$1/tidy" --quiet 2> >(grep -v 'warnings\? generated' >&2)
}

# run_tests FOLDER [MESON_TEST_OPTION...]: ends with a line that counts the test files, such as
# "40 passed, 0 failed, 1 skipped".
run_tests() {
  local folder=$1 log=$1/meson-logs/testlog.json status=0
  shift
  rm -f "$log" # if no test runs, the last run's counts must not pass for this one's
  meson test -C "$folder" --print-errorlogs "$@" || status=$?
  [[ -f $log ]] || return "$status"
  python3 - "$log" <<'PYTHON'
import collections, json, re, sys
files = [json.loads(line) for line in open(sys.argv[1])]
output = "\n".join(file.get("stdout", "") for file in files)
for reason, count in collections.Counter(re.findall(r"(?m)^skipped: (.*): ", output)).items():
    print(f"Cases skipped: {count} ({reason})")
results = [file["result"] for file in files]
passed, skipped = results.count("OK"), results.count("SKIP")
print(f"{passed} passed, {len(results) - passed - skipped} failed, {skipped} skipped")
PYTHON
  return "$status"
}

# Lets Open MPI run as root, and on more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
