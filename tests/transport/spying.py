"""Runs stoa and stoa-probe under the PMPI wrapper of spy.c."""

import collections
import functools
import json
import tempfile
from pathlib import Path

from harness import STOA, Run, StoaTest, overrides, preload

PULSE = Path(__file__).with_name("pulse.in")


@functools.cache
def mpi_takes_device_memory():
    """Only stoa's refusal means no: any other failure must not skip tests unnoticed."""
    with tempfile.TemporaryDirectory() as folder:
        run = Run([STOA, "-i", PULSE, "-n", "stoa/comm/memory=device"], folder).wait()
    assert run.code == 0 or "does not accept" in run.stderr, run.stderr
    return run.code == 0


class SpyTest(StoaTest):
    def spy(self, *arguments, env=None, **options):
        """The run has `by_rank`, what the wrapper counted on each rank, and `seen`, their sum."""
        run = self.execute(*arguments, env=preload("transport", "spy") | (env or {}), **options)
        files = sorted(run.folder.glob("spy.*.json"))
        run.by_rank = [collections.Counter(json.loads(path.read_text())) for path in files]
        run.seen = sum(run.by_rank, collections.Counter())
        return run

    def pulse(self, switches, *arguments, ranks=2, **options):
        settings = overrides("stoa/comm", **switches)
        return self.spy("-i", PULSE, *settings, *arguments, ranks=ranks, **options)

    def assert_counters_are_mpis(self, run):
        """Over the whole run, but for HDF5's calls, MPI_Comm_free and those of the report."""
        seen = {
            "messages_sent": run.seen["messages"],
            "bytes_sent": run.seen["bytes"],
            "collectives": run.seen["collectives"],
            "requests_created": run.seen["Send_init"] + run.seen["Recv_init"],
            "requests_live_max": max(rank["most_requests"] for rank in run.by_rank),
        }
        self.assertEqual({name: run.report["counters"][name] for name in seen}, seen)
