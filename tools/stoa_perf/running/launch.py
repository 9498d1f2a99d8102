"""Starting runs: launcher templates, finding stoa, and getting a report from a command."""

import argparse
import contextlib
import functools
import hashlib
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from stoa_perf import options
from stoa_perf.exits import Failure
from stoa_perf.reading.reports import Report, read_report
from stoa_perf.text import aside

LAUNCHERS = {
    "mpirun": "mpirun -n {ranks}",
    "srun": "srun -n {ranks}",
    "jsrun": "jsrun -n {ranks} -a 1 -c 1",
    "flux": "flux run -n {ranks}",
}
TUNING = re.compile(r"(MPICH|MPIR_CVAR|OMPI_MCA|I_MPI|FI|UCX|GTL)_\w+|LD_PRELOAD")
BANNER = "Starting up "  # then the package, and "driver"


class RunFailure(Failure):
    def __init__(self, command: str, what: str, output: str = "", code: int | None = None) -> None:
        lines = output.splitlines()
        errors = [line for line in lines if re.match("stoa(-probe)?: error", line)]
        super().__init__("\n  ".join([f"`{command}` {what}", *(errors or lines[-15:])]))
        self.cause = errors[0].partition("error: ")[2] if errors else what
        self.output = output
        self.refused = code == 2
        self.before_stoa = code not in (None, 2) and not errors and BANNER not in output


def add_launcher_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("launching")
    group.add_argument(
        "--launcher",
        metavar="TEMPLATE",
        help="mpirun (default), srun, jsrun, flux, or a command with {ranks} and perhaps {nodes}",
    )
    group.add_argument("--ranks-per-node", type=options.count, metavar="N", help="gives {nodes}")
    group.add_argument(
        "--timeout", type=options.amount, metavar="SECONDS", help="the limit on one run (none)"
    )


def add_deck_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="DECK [block/key=value ...]")
    parser.add_argument("-i", dest="deck", metavar="DECK", help="the deck, as stoa takes it")
    parser.add_argument("--stoa", metavar="PATH", help="default: beside this tool, or on PATH")


def find_program(name: str, flag: str, given: str | None, *first: Path) -> str:
    here = Path(sys.argv[0]).resolve().parent
    usual = [str(folder / name) for folder in (*first, here, here.parent / "build")]
    for place in [given] if given else [*usual, name]:
        if found := shutil.which(place):
            return os.path.abspath(found)
    raise Failure(f"{given} is not a program" if given else f"cannot find {name}: give {flag} PATH")


def find_stoa(given: str | None) -> str:
    return find_program("stoa", "--stoa", given)


def find_probe(given: str | None, stoa: str) -> str:
    return find_program("stoa-probe", "--probe", given, Path(stoa).resolve().parent)


def find_recorder(stoa: str) -> str:
    return find_program("stoa-record", "--stoa", None, Path(stoa).resolve().parent)


def check_overrides(words: Sequence[str]) -> None:
    for word in words:
        if "=" not in word:
            raise Failure(f"'{word}' is not an override of the form block/key=value")


def deck_command(arguments: argparse.Namespace) -> list[str]:
    """stoa, -i, the deck, then the overrides."""
    words = [arguments.deck, *arguments.words] if arguments.deck else arguments.words
    if not words:
        raise Failure("name a deck")
    if not os.path.isfile(words[0]):
        raise Failure(f"cannot read the deck {words[0]}")
    check_overrides(words[1:])
    return [find_stoa(arguments.stoa), "-i", os.path.abspath(words[0]), *words[1:]]


def node_count(arguments: argparse.Namespace, ranks: int) -> int:
    if not arguments.ranks_per_node:
        raise Failure("counting nodes needs --ranks-per-node")
    return -(-ranks // int(arguments.ranks_per_node))


def launcher(arguments: argparse.Namespace, ranks: int, instead: str = "") -> str:
    in_job = getattr(arguments, "slurm", False)
    name: str = instead or arguments.launcher or ("srun" if in_job else "mpirun")
    template = LAUNCHERS.get(name, name)
    if name == "srun" and arguments.ranks_per_node:  # or it spreads over a larger allocation
        template += " -N {nodes}"
    if "{ranks}" not in template:
        template += " -n {ranks}"
    if "{nodes}" in template:
        template = template.replace("{nodes}", str(node_count(arguments, ranks)))
    return template.replace("{ranks}", str(ranks))


def surroundings(arguments: argparse.Namespace) -> dict[str, str]:
    """What else decides a run's times, so that stored runs are resumed only under the same.

    The values are hashed, as a variable may hold a secret."""
    found = {name: value for name, value in os.environ.items() if TUNING.fullmatch(name)}
    found["--launcher"] = arguments.launcher or ""
    return {name: hashlib.sha256(os.fsencode(v)).hexdigest()[:16] for name, v in found.items()}


@contextlib.contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    """A folder for reports. Not under /tmp if that can be helped: rank 0 may be on another node."""
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        yield keep.resolve()
        return
    parent = os.getcwd() if os.access(".", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix=".stoa-perf-", dir=parent) as folder:
        yield Path(folder)


def stop(process: "subprocess.Popen[str]") -> None:
    """Asks first, so that a launcher can take its ranks with it."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=5)
            return


@functools.cache
def pass_on(warning: str) -> None:
    """Once, however many runs give it."""
    aside(warning)


def wait(process: "subprocess.Popen[str]", timeout: float | None) -> str:
    """Shows meanwhile what srun says, as that it is queued."""
    end = time.monotonic() + (timeout or math.inf)
    while True:
        try:
            return process.communicate(timeout=min(end - time.monotonic(), 5))[0]
        except subprocess.TimeoutExpired as so_far:
            if time.monotonic() >= end:
                raise
            for line in re.findall(rb"(?m)^srun: .*(?=\n)", so_far.output or b""):
                pass_on(line.decode(errors="replace"))


def execute(command: str, timeout: float | None) -> str:
    """Runs a shell command to a clean end, shows Stoa's warnings, and returns all its output."""
    # CI containers run as root, which Open MPI wants confirmed.
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    process = subprocess.Popen(
        [shutil.which("bash") or "sh", "-c", command],
        env={**(as_root if os.geteuid() == 0 else {}), **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    try:
        output = wait(process, timeout)
    except subprocess.TimeoutExpired:
        stop(process)
        raise RunFailure(command, f"ran past the --timeout of {timeout:g} s") from None
    except KeyboardInterrupt:
        stop(process)
        raise
    for warning in re.findall(r"stoa(?:-probe)?: warning: .*", output):
        pass_on(warning)
    if process.returncode != 0:
        what = f"exited with status {process.returncode}"
        raise RunFailure(command, what, output, process.returncode)
    return output


def with_report(command: str, path: Path) -> str:
    return f"{command.strip()} {shlex.quote(f'stoa/report/file={path}')}"


def measure(command: str, path: Path, timeout: float | None) -> Report:
    """Runs a command that ends in stoa's arguments, and reads the report it leaves at `path`."""
    path.unlink(missing_ok=True)
    try:
        output = execute(with_report(command, path), timeout)
    except RunFailure as failure:
        # One failed start among hundreds should not cost the verdict. Stoa's own failures do.
        if not failure.before_stoa or path.exists():
            raise
        aside(f"stoa-perf: warning: trying once more, as {failure}")
        output = execute(with_report(command, path), timeout)
    if not path.exists():
        what = "wrote no report: it must pass an added stoa/report/file=PATH on to stoa"
        raise RunFailure(command, what, output)
    report = read_report(path)
    if not report.completed:
        raise RunFailure(command, f"did not complete ({report.status})")
    return report


def key_listing(stoa: str, prefix: str, timeout: float | None) -> str:
    """What `stoa --keys=json` prints. It needs a launcher only if that supplies its libraries."""
    command = shlex.join([stoa, "--keys=json"])
    try:
        return execute(command, timeout)
    except RunFailure:
        return execute(f"{prefix} {command}", timeout)


def ask(command: Sequence[str]) -> str:
    """What stoa prints for a flag that runs nothing, and so needs no launcher."""
    # A login node may lack the GPU that MPI seeks. Whether MPI takes device memory is then for
    # the runs themselves to find out.
    without_gpu = "MPICH_GPU_SUPPORT_ENABLED=0 STOA_GPU_AWARE_MPI=1"
    return execute(f"{without_gpu} {shlex.join(command)}", 120)


def build_facts(stoa: str) -> dict[str, str]:
    """As `stoa -c` has them."""
    return dict(re.findall(r"^(.+?): (.*)", ask([stoa, "-c"]), re.MULTILINE))


def resolved_deck(command: Sequence[str]) -> dict[str, str]:
    """block/key to value, as `stoa -n` has it."""
    block, values = "", {}
    for line in ask([*command, "-n"]).splitlines():
        key, equals, value = line.partition("#")[0].partition("=")
        if line.startswith("<"):
            block = line[1:].partition(">")[0]
        elif equals and block:
            values[f"{block}/{key.strip()}"] = value.strip()
    return values
