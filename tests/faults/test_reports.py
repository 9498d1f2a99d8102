"""Reports stay small on request, and keep every field that release c871d1e wrote."""

import json
import sys
import unittest
from pathlib import Path

from harness import ROOT, StoaTest

HERE = Path(__file__).resolve().parent
FLICKER = HERE / "flicker.in"
# Written by release c871d1e from flicker.in with nlim=3. Its host has been renamed.
RELEASED = HERE / "c871d1e.json"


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
        self.assertIn("3 rebuilds", self.explain(RELEASED))

    def test_every_released_field_is_still_written(self):
        today = self.stoa(FLICKER, "parthenon/time/nlim=3").report
        self.assertEqual(fields(json.loads(RELEASED.read_text())) - fields(today), set())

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

    def test_no_rebuild_that_is_left_out_is_slower_than_those_kept_for_being_slow(self):
        report = self.stoa(FLICKER, "stoa/report/max_rebuilds=6").report
        seconds = dict(enumerate(report["cycles"]["wsec_amr"], 1))
        kept = [seconds.pop(rebuild["cycle"]) for rebuild in report["rebuilds"]]
        # A record is closed just after the cycle's own figure is taken.
        least = min(rebuild["wsec"] for rebuild in report["rebuilds"][3:])
        self.assertEqual(len(kept), 6)
        self.assertLessEqual(max(seconds.values()), least * (1 + 1e-6))

    def test_past_10000_rebuilds_a_warning_names_the_key(self):
        long_run = ["parthenon/time/nlim=10001", "parthenon/time/ncycle_out=0"]
        run = self.stoa(FLICKER, *long_run, "stoa/report/file=/dev/null")
        self.assertRegex(run.stderr, "warning: .*10001 rebuilds; stoa/report/max_rebuilds")


if __name__ == "__main__":
    unittest.main()
