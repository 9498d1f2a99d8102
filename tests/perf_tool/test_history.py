"""history: steps are found and named, and noise is not."""

import math
import random
import unittest
from pathlib import Path

from support import HOSTILE, Page, ToolTest, calm_report, spread

# isort: split
from stoa_perf.judging.steps import trend


def nights(seed, levels, scatter=0.03):
    """One night in fifteen meets another job."""
    draw = random.Random(seed)
    bursts = [draw.uniform(1.3, 2.5) if draw.random() < 1 / 15 else 1 for _ in levels]
    return [a * b * math.exp(draw.gauss(0, scatter)) for a, b in zip(levels, bursts, strict=True)]


class Steps(unittest.TestCase):
    def test_noise_rarely_raises_an_alarm(self):
        for count, scatter in ((8, 0.1), (30, 0.02), (30, 0.1)):
            trends = [trend(nights(seed, [1] * count, scatter), 0.05) for seed in range(100)]
            self.assertLessEqual(sum(bool(t.starts) or t.drift != 1 for t in trends), 2)

    def test_15_percent_is_found_within_two_runs_of_its_place(self):
        found = [trend(nights(seed, [1] * 18 + [1.15] * 12), 0.05).starts for seed in range(100)]
        self.assertGreaterEqual(sum(len(s) == 1 and abs(s[0] - 18) <= 2 for s in found), 95)
        self.assertGreaterEqual(found.count([18]), 80)

    def test_a_slope_is_a_drift_and_a_small_step_is_let_through(self):
        slope = trend(nights(1, [1.01**night for night in range(40)], 0.01), 0.05)
        self.assertEqual(slope.starts, [])
        self.assertAlmostEqual(slope.drift, 1.01**39, delta=0.05)
        self.assertEqual(trend([1] * 9 + [1.04] * 9, 0.05).starts, [])
        self.assertEqual(trend([1] * 9 + [1.04] * 3, 0.02).starts, [9])


class History(ToolTest):
    def night(self, name, day, wait=0.0, **comm):
        report = calm_report(slower=1 + 0.01 * math.sin(7 * day))
        report["phases"]["step/wait"] = spread(wait)
        report["run"]["wsec_total"] += wait
        report["run"]["started"] = f"2026-03-{day:02}T02:00:00Z"
        report["config"]["stoa/comm"] |= comm
        report["environment"]["mpi_library"] = HOSTILE if wait else "old"
        return report, self.save(f"nightly/{name}.json", report)

    def test_a_step_and_its_repair_are_named_in_the_order_of_their_dates(self):
        for day in range(1, 21):
            self.night(f"job{day * 7 % 23}", day, 0.1 * (8 <= day < 15))
        Path("nightly/cut.json").write_text('{"schema": 1, "ru')
        output = self.perf("history", "nightly", "-o", "h.html")
        self.assertRegex(
            output, r"SLOWER from nightly/job10.json .*total \+2.*\n.*: step/wait 0 ->"
        )
        self.assertRegex(output, r"FASTER from nightly/job13.json")
        self.assertEqual(output.count("job"), 2)
        self.assertNotIn("step/hydro", output)
        self.assertIn("cut.json is cut short", output)
        page = Page("h.html")
        self.assertIn(f"mpi_library old -> {HOSTILE}", page.text)
        self.assertTrue(page.is_inert())

    def test_undated_reports_go_by_name_and_a_changed_key_is_a_clue(self):
        for day in range(1, 13):
            report, name = self.night(day, day, 0.1 * (day > 8), transport="ab"[day > 8])
            del report["run"]["started"]
            self.save(name, report)
        self.assertRegex(self.perf("history", "nightly"), r"(?s)nightly/9.json.*transport a -> b")

    def test_settings_that_take_turns_and_simulated_runs_are_kept_apart(self):
        for day in range(1, 9):
            self.night(f"tuned{day}", day, 0.4 * (day == 8))
            self.night(f"legacy{day}", day, 0.3, preset="legacy")
            report, name = self.night(f"sim{day}", day + 10, 0.2)
            report["run"]["simulated"] = True
            self.save(name, report)
        output = self.perf("history", "nightly")
        self.assertEqual(output.count("Steady"), 3)
        self.assertEqual(output.count("latest run's total stands out"), 1)
        self.assertIn("preset=legacy: 8 runs, 2026-03-01 to 2026-03-08", output)

    def test_too_little_to_go_on_is_said(self):
        self.perf("history", "absent", expect=2)
        self.perf("history", ".", expect=2)
        self.night("one", 1)
        self.assertIn("Too few runs", self.perf("history", "nightly", "-o", "h.html"))


if __name__ == "__main__":
    unittest.main()
