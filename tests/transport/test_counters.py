"""The counters of MPI calls equal a PMPI wrapper's counts over whole runs of many kinds.

test_combinations.py checks the same for each pair of `stoa/comm` values.
"""

import re
import subprocess
import unittest

from harness import DECKS, INPUTS, REFERENCES, STOA, build_info, grid, overrides, preload
from spying import PULSE, SpyTest

BOX = [DECKS / "box.in", "parthenon/time/nlim=6"]
MEASURED = [
    *overrides("stoa/balance", policy="lpt", cost="measured"),
    *overrides("stoa/load", pattern="level", ratio=8),
    "parthenon/loadbalancing/interval=2",
]
RUNS = {
    "euler": BOX,
    "vibe": [REFERENCES / "vibe" / "amr_2d.in", "parthenon/time/nlim=4"],
    "mimic": [INPUTS / "mimic.in", *grid((16, 16), (4, 4)), "parthenon/time/nlim=4"],
    "measured costs": [*BOX, *MEASURED, "stoa/physics/coarse_ghosts=frozen"],
    "error file, threads and a trace": [
        *BOX,
        "job/problem_id=linear_wave",
        "problem/linear_wave/compute_error=true",
        "parthenon/mesh/num_threads=2",
        "stoa/report/trace=on",
    ],
}
SWITCHES = [
    {},
    {"preset": "legacy", "discovery": "allreduce"},
    {"preset": "parthenon"},
    {"transport": "alltoallv", "stage_below": 1000},
    {"transport": "neighbor", "verify": "on"},
    {"transport": "rma", "rma_fence_every": 1},
]
# They send nothing and make no request, or no counter covers them: MPI_Comm_free, the start and the
# end, and the MPI_Ssend that gathers a trace.
UNCOUNTED = (
    r"Abort|Comm_(free|get_attr|rank|size)|.*[Ee]rr(handler|or).*|Finalized|Get_library_version|"
    r"Init.*|Iprobe|Query_thread|Recv|Ssend|Type_.*|Wtime"
)


def mpi_symbols(path, which):
    text = subprocess.check_output(["nm", "-D", f"--{which}-only", path], text=True)
    return set(re.findall(r"\bMPI_([A-Z][a-z]\w*)", text))


class Counters(SpyTest):
    def test_the_wrapper_sees_every_call_that_stoa_makes(self):
        wrapped = mpi_symbols(preload("transport", "spy")["LD_PRELOAD"], "defined")
        called = mpi_symbols(STOA, "undefined")
        self.assertIn("Allreduce", called)
        self.assertEqual([c for c in called - wrapped if not re.fullmatch(UNCOUNTED, c)], [])

    def test_every_package_and_transport(self):
        for first, (name, deck) in enumerate(RUNS.items()):
            for switches in SWITCHES[first % 2 :: 2]:
                with self.subTest(name, **switches):
                    settings = overrides("stoa/comm", **switches)
                    self.assert_counters_are_mpis(self.spy("-i", *deck, *settings, ranks=3))

    def test_runs_that_fail(self):
        """A bad cell, and a rebuild that is abandoned."""
        for deck in ([*BOX, "parthenon/time/cfl=9"], [PULSE, "stoa/limits/max_blocks=15"]):
            for preset in ("tuned", "parthenon"):
                with self.subTest(deck[-1], preset=preset):
                    run = self.spy("-i", *deck, f"stoa/comm/preset={preset}", ranks=2, expect=1)
                    self.assert_counters_are_mpis(run)

    @unittest.skipIf(build_info()["HDF5"] == "none", "needs a build with HDF5")
    def test_runs_that_write_and_read_files(self):
        plain = {"dn": 3, "hdf5_compression_level": 0}  # HDF5 sends messages to compress
        outputs = [
            *overrides("parthenon/output1", file_type="rst", **plain),
            *overrides("parthenon/output2", file_type="hdf5", ghost_zones="true", **plain),
            "parthenon/output2/variables=prim",
            "stoa/physics/coarse_ghosts=frozen",
        ]
        first = self.spy("-i", *BOX, *outputs, ranks=2)
        restart = first.only("*.00001.rhdf")
        replay = [
            "parthenon/time/nlim=4",
            *overrides("refinement", type="replay", files=first.folder / "*.phdf"),
            f"stoa/mimic/like={restart}",
        ]
        self.assert_counters_are_mpis(first)
        self.assert_counters_are_mpis(self.spy("-r", restart, ranks=3))
        self.assert_counters_are_mpis(self.spy("-i", INPUTS / "mimic.in", *replay, ranks=2))


if __name__ == "__main__":
    unittest.main()
