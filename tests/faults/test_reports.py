"""Reports stay small on request, and keep every field that a release wrote."""

import json
import sys
import unittest
from pathlib import Path

from harness import ROOT, STOA, StoaTest, overrides

HERE = Path(__file__).resolve().parent
FLICKER = HERE / "flicker.in"
# Written by the releases from flicker.in with nlim=3. The host has been renamed.
RELEASED = [HERE / "c871d1e.json", HERE / "f553928.json"]
PYTHON = sys.executable
# Runs a command, and prints its peak resident bytes.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def fields(node, path=""):
    """The path of each value, with the items of a list as one."""
    if isinstance(node, dict):
        return {field for name in node for field in fields(node[name], f"{path}.{name}")} | {path}
    if isinstance(node, list):
        return {field for item in node for field in fields(item, f"{path}[]")} | {path}
    return {path}


class Reports(StoaTest):
    def explain(self, report):
        tool = ROOT / "tools" / "stoa-perf"
        return self.execute(tool, "explain", report, program=sys.executable).stdout

    def test_a_released_report_is_still_explained(self):
        for report in RELEASED:
            self.assertIn("3 rebuilds", self.explain(report))

    def test_every_released_field_is_still_written(self):
        today = self.stoa(FLICKER, "parthenon/time/nlim=3").report
        for report in RELEASED:
            lost = fields(json.loads(report.read_text())) - fields(today)
            free = (".config.", ".environment.variables.")  # these follow the run's own settings
            self.assertEqual({field for field in lost if not field.startswith(free)}, set())

    def test_max_rebuilds_keeps_the_first_and_the_slowest_with_whole_totals(self):
        whole = self.stoa(FLICKER, ranks=2).report
        run = self.stoa(FLICKER, "stoa/report/max_rebuilds=6", ranks=2)
        report = run.report
        cycles = [rebuild["cycle"] for rebuild in report["rebuilds"]]
        self.assertEqual(cycles, sorted(set(cycles)))
        self.assertEqual((cycles[:3], len(cycles)), ([1, 2, 3], 6))
        self.assertEqual(report["run"]["rebuilds"], len(whole["rebuilds"]))
        self.assertIn(f"Worst rebuild of {len(whole['rebuilds'])}:", run.stdout)
        self.assertEqual(report["counters"], whole["counters"])
        self.assertEqual(report["cycles"]["blocks"], whole["cycles"]["blocks"])
        self.assertIn("The worst", self.explain(run.only("*.report.json")))

    def test_memory_follows_only_the_records_that_will_be_written(self):
        def peak(cycles, *settings):
            steps = overrides("parthenon/time", nlim=cycles, ncycle_out=0)
            run = self.execute("-c", PEAK, STOA, "-i", FLICKER, *steps, *settings, program=PYTHON)
            return int(run.stdout.splitlines()[-1])

        # Keeping every record takes 1.4 kB a cycle. The cycles' own columns take 40 bytes.
        for settings in (["file=none"], ["file=/dev/null", "max_rebuilds=10"]):
            keys = [f"stoa/report/{setting}" for setting in settings]
            self.assertLess(peak(21000, *keys) - peak(1000, *keys), 20000 * 200, settings)

    def test_resident_memory_follows_the_mesh(self):
        large = ["stoa/physics/package=mimic", "stoa/mimic/variables=1000"]
        sphere = overrides("refinement", radii="0, 0, 1", cycles_per_radius=1)
        wide = ["parthenon/mesh/nx1=1024", "parthenon/meshblock/nx1=128", "parthenon/time/nlim=2"]
        report = self.stoa(FLICKER, *large, *sphere, *wide, ranks=2).report
        resident = report["run"]["resident_bytes"]
        # Each rank goes from 4 blocks to 8, of 1 MB a register.
        self.assertGreater(resident["last"] - resident["first"], 4e6)
        self.assertAlmostEqual(
            report["rebuilds"][-1]["resident_bytes"], resident["last"], delta=1e6
        )

    def test_past_10000_rebuilds_a_warning_names_the_key(self):
        long_run = ["parthenon/time/nlim=10001", "parthenon/time/ncycle_out=0"]
        run = self.stoa(FLICKER, *long_run, "stoa/report/file=/dev/null")
        self.assertRegex(run.stderr, "warning: .*10001 rebuilds; stoa/report/max_rebuilds")


if __name__ == "__main__":
    unittest.main()
