"""Runs stoa and stoa-probe under the PMPI wrapper of spy.c."""

import collections
import functools
import json
import os
import subprocess
from pathlib import Path

from harness import BUILD, ENVIRONMENT, STOA, StoaTest

PULSE = Path(__file__).with_name("pulse.in")
SPY = {
    "LD_PRELOAD": BUILD / "tests" / "transport" / "libspy.so",
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
}


def overrides(switches):
    return [f"stoa/comm/{key}={value}" for key, value in switches.items()]


@functools.cache
def mpi_takes_device_memory():
    command = [STOA, "-i", PULSE, "-n", "stoa/comm/memory=device"]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, timeout=60).returncode == 0


class SpyTest(StoaTest):
    def spy(self, *arguments, env=None, **options):
        """The run has `by_rank`, what the wrapper counted on each rank, and `seen`, their sum."""
        run = self.execute(*arguments, env={**SPY, **(env or {})}, **options)
        files = sorted(run.folder.glob("spy.*.json"))
        run.by_rank = [collections.Counter(json.loads(path.read_text())) for path in files]
        run.seen = sum(run.by_rank, collections.Counter())
        return run

    def pulse(self, switches, *arguments, ranks=2, **options):
        return self.spy("-i", PULSE, *overrides(switches), *arguments, ranks=ranks, **options)
