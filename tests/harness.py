"""Runs the built programs for the end-to-end tests.

STOA_BUILD names the build folder (default: build). STOA_MPIRUN names the launcher (default:
mpirun), which is given `-n RANKS`.
"""

import functools
import json
import math
import os
import re
import shlex
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STOA_BUILD", ROOT / "build")).resolve()
STOA = BUILD / "stoa"
INPUTS = ROOT / "inputs"
DECKS = ROOT / "tests" / "decks"
REFERENCES = ROOT / "tests" / "reference"
HISTORY_COLUMNS = [
    "time",
    "dt",
    "cycle",
    "nbtotal",
    "mass",
    "1-mom",
    "2-mom",
    "3-mom",
    "KE",
    "tot-E",
]

# Open MPI as root, on more ranks than cores, and without the half second spent seeking networks.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Debian's mpirun can crash as it relays the notice of an MPI_Abort, and so lose the status.
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct,usnic,tcp",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "HWLOC_COMPONENTS": "-pci,-linuxio,-opencl,-gl",  # the PCI scan can take seconds in a VM
    **os.environ,
}


def launcher(ranks):
    return [*shlex.split(os.environ.get("STOA_MPIRUN", "mpirun")), "-n", str(ranks)]


@functools.cache
def build_info():
    """What `stoa -c` prints, by name: "back end", "MPI", "HDF5" and so on."""
    text = subprocess.check_output([STOA, "-c"], env=ENVIRONMENT, text=True, timeout=60)
    return dict(line.split(": ", 1) for line in text.splitlines() if ": " in line)


@functools.cache
def comm_choices():
    """The words that each `stoa/comm` switch takes, if it takes a word."""
    text = subprocess.check_output([STOA, "--keys=json"], env=ENVIRONMENT, text=True, timeout=60)
    keys = [key for key in json.loads(text)["keys"] if key["block"] == "stoa/comm"]
    return {k["name"]: k["choices"] for k in keys if k["choices"] and k["name"] != "preset"}


def preload(folder, name):
    """The environment that puts the library built from tests/FOLDER/NAME.c before all others."""
    return {
        "LD_PRELOAD": BUILD / "tests" / folder / f"lib{name}.so",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def read_history(path):
    lines = Path(path).read_text().splitlines()
    rows = [map(float, line.split()) for line in lines if line.strip() and line[0] != "#"]
    header = "".join(lines[:2])
    columns = [name.strip() for name in re.findall(r"\]=([^[]*)", header)] or HISTORY_COLUMNS
    return [dict(zip(columns, row, strict=True)) for row in rows]


def history_deviations(reference, actual):
    """Yields (deviation, cycle, column) for each value of `actual`, over its column's scale.

    The scale is the column's largest value in `reference`. Momenta and kinetic energy may be all
    round-off, so they are measured against what the mass and total energy would allow.
    """
    scale = {name: max(abs(row[name]) for row in reference) for name in reference[0]}
    if "mass" in scale:
        for name in ("1-mom", "2-mom", "3-mom"):
            scale[name] = math.sqrt(scale["mass"] * scale["tot-E"])
        scale["KE"] = max(scale["KE"], 1e-4 * scale["tot-E"])
    for wanted, got in zip(reference, actual, strict=False):
        for name in scale:
            yield abs(got[name] - wanted[name]) / scale[name], int(wanted["cycle"]), name


def overrides(block, **values):
    """Command-line settings for one block of a deck."""
    return [f"{block}/{key}={value}" for key, value in values.items()]


def grid(cells, block):
    """Settings for the root grid and the block shape, each given for the active directions."""
    return [
        f"parthenon/{name}/nx{d + 1}={(*counts, 1, 1)[d]}"
        for name, counts in (("mesh", cells), ("meshblock", block))
        for d in range(3)
    ]


def boundaries(*kinds):
    """Settings for the boundaries along x, y and z in turn: one word for both sides, or a pair."""
    return [
        f"parthenon/mesh/{side}x{d + 1}_bc={kind if isinstance(kind, str) else kind[upper]}"
        for d, kind in enumerate(kinds)
        for upper, side in enumerate("io")
    ]


class Run:
    """A program started in `folder`. After wait(), it has `code`, `stdout` and `stderr`."""

    def __init__(self, command, folder, ranks=1, env=None):
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        # Through `env`, so that a preloaded library reaches the ranks and not the launcher.
        self.command = [
            *(launcher(ranks) if ranks > 1 else []),
            "env",
            *settings,
            *map(str, command),
        ]
        self.folder = Path(folder)
        # Open MPI jobs that share a session folder can remove it under one another.
        self.session = tempfile.TemporaryDirectory(prefix="mpi-", ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            self.command,
            cwd=folder,
            env={**ENVIRONMENT, "OMPI_MCA_orte_tmpdir_base": self.session.name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )

    def wait(self, timeout=300):
        try:
            self.stdout, self.stderr = self.process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"hung: {shlex.join(self.command)}") from None
        self.code = self.process.returncode
        self.session.cleanup()
        return self

    def kill(self):
        """Asks first, so that a launcher can take its ranks with it."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.process.poll() is None:
                os.killpg(self.process.pid, number)
            try:
                self.process.communicate(timeout=10)
                return
            except subprocess.TimeoutExpired:
                continue

    def only(self, pattern):
        (path,) = self.folder.glob(pattern)
        return path

    @property
    def hash(self):
        name, _, value = self.stdout.splitlines()[-1].partition(" = ")
        assert name == "state_hash", self.stdout[-500:]
        return value

    @property
    def report(self):
        return json.loads(self.only("*.report.json").read_text())

    @property
    def history(self):
        return read_history(self.only("*.hst"))


class StoaTest(unittest.TestCase):
    def scratch(self):
        """A new folder, removed after the test."""
        folder = tempfile.TemporaryDirectory(prefix="stoa-test-")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def start(self, *arguments, program=STOA, ranks=1, folder=None, env=None):
        run = Run([program, *arguments], folder or self.scratch(), ranks, env)
        self.addCleanup(lambda: run.process.poll() is None and run.kill())
        return run

    def execute(self, *arguments, expect=0, **options):
        """Runs a program (stoa by default) to its end, and checks its exit status."""
        run = self.start(*arguments, **options).wait()
        output = f"{shlex.join(run.command)}\n{run.stdout[-1500:]}\n{run.stderr[-3000:]}"
        self.assertEqual(run.code, expect, output)
        return run

    def stoa(self, deck, *arguments, **options):
        return self.execute("-i", deck, *arguments, **options)

    def assert_splits_and_merges(self, run):
        changes = [r["blocks_after"] - r["blocks_before"] for r in run.report["rebuilds"]]
        self.assertTrue(min(changes) < 0 < max(changes), f"no split, or no merge: {changes}")
