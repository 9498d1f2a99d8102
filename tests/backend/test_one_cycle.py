"""Every back end runs the same phases and MPI calls in the same order, traced or not.

STOA_CPU_BUILD names a CPU build folder to compare this one with. Without it, a run is compared
with its own trace alone.
"""

import json
import os
import unittest
from pathlib import Path

from harness import DECKS, REFERENCES, STOA, StoaTest, overrides, preload

CPU = Path(os.environ["STOA_CPU_BUILD"]) / "stoa" if "STOA_CPU_BUILD" in os.environ else STOA
BLAST = [DECKS / "box.in", "parthenon/time/nlim=4", "parthenon/mesh/derefine_count=1"]
SPHERE = [*BLAST, *overrides("refinement", type="sphere", center="0.1,0.2,0", radii="0.1,0.3")]
CASES = [
    BLAST,
    [*BLAST, "parthenon/mesh/refinement=none", "stoa/comm/transport=isend"],
    [*SPHERE, "stoa/comm/overlap=true", "hydro/pfloor=0.01"],
    [*SPHERE, "stoa/comm/preset=legacy", "stoa/comm/completion=wait"],  # polls never repeat
    [REFERENCES / "vibe" / "amr_2d.in", "parthenon/time/nlim=3"],
]


class OneCycle(StoaTest):
    def schedule(self, program, settings, trace):
        run = self.execute(
            "-i",
            *settings,
            f"stoa/report/trace={trace}",
            program=program.resolve(),
            ranks=2,
            env=preload("rebuild", "call_log"),
        )
        report = run.report
        seen = {
            "entries": {name: phase["calls"] for name, phase in report["phases"].items()},
            "launches": report["counters"]["kernel_launches"],
        }
        for rank in range(2):
            lines = (run.folder / f"calls.{rank}").read_text().splitlines()
            calls = [(name, size) for name, _, size, _ in map(str.split, lines)]
            last_wait = max(i for i, (name, _) in enumerate(calls) if name == "MPI_Wait")
            seen[f"calls of rank {rank}"] = calls[:last_wait]  # a trace is written after these
        if trace == "off":
            return seen, None
        events = json.loads(run.only("*.trace.json").read_text())["traceEvents"]
        return seen, [(event["pid"], event["name"]) for event in events if event["ph"] == "X"]

    def test_phases_launches_and_mpi_calls_are_the_same(self):
        for settings in CASES:
            with self.subTest(settings):
                wanted, phases = self.schedule(CPU, settings, "on")
                self.assertIn((1, "step/hydro"), phases)
                self.assertEqual(self.schedule(CPU, settings, "off")[0], wanted)
                if CPU != STOA:
                    self.assertEqual(self.schedule(STOA, settings, "on"), (wanted, phases))
                    self.assertEqual(self.schedule(STOA, settings, "off")[0], wanted)


if __name__ == "__main__":
    unittest.main()
