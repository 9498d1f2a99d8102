"""The HTML page: complete, self-contained, and inert whatever a report holds."""

import json
import re
import unittest
from pathlib import Path

from harness import BUILD, ROOT
from support import HOSTILE, Page, ToolTest, calm_report, real_report, spread

# isort: split
from stoa_perf.drawing import charts


class Pages(ToolTest):
    def page(self, *reports):
        self.perf("report", *(self.save(f"{i}.json", report) for i, report in enumerate(reports)))
        return Page("0.html")

    def test_a_real_report_gives_every_chart(self):
        page = self.page(real_report())
        for title in ("Step and AMR time by cycle", "Rebuild phases", "Blocks", "over ranks"):
            self.assertIn(title, page.text)
        self.assertIn(real_report()["run"]["state_hash"], page.text)
        self.assertEqual([tag for tag, _ in page.elements].count("svg"), 3)

    def test_deck_text_and_host_names_stay_text(self):
        report = calm_report(ranks=2)
        report["config"][HOSTILE] = {HOSTILE: HOSTILE}
        report["config"]["parthenon/job"]["problem_id"] = HOSTILE
        report["environment"] |= {"hosts": [HOSTILE], "variables": {HOSTILE: HOSTILE}}
        report["environment"]["devices"][0]["host"] = HOSTILE
        report["phases"][f'step/" onclick="{HOSTILE}'] = spread(1)
        report["run"]["status"] = HOSTILE
        page = self.page(report)
        self.assertIn(f"<{HOSTILE}>\n{HOSTILE} = {HOSTILE}", page.text)
        self.assertIn(f"2 ranks on {HOSTILE}", page.text)
        self.assertTrue(page.is_inert())
        self.assertTrue(self.page(calm_report(), report).is_inert())

    def test_several_runs_stand_side_by_side(self):
        slow = calm_report()
        slow["phases"]["rebuild/first_start"] = spread(0.804)
        slow["run"]["wsec_total"] *= 3
        slow["config"]["stoa/comm"]["transport"] = "isend"
        page = self.page(calm_report(), slow, calm_report(slower=1.01))
        for words in (
            "1.json is 3.0 times slower than 0.json. The largest gap is in rebuild/first_start",
            "2.json is within 5% of 0.json",
            "total\n402 ms\n1.21 s (3.00x)\n406 ms (1.01x)",
            "stoa/comm/transport\npersistent\nisend\npersistent",
        ):
            self.assertIn(words, page.text)

    def test_simulated_times_are_called_so_and_not_ranked_against_real_ones(self):
        simulated = calm_report(slower=2)
        simulated["run"]["simulated"] = True
        self.assertIn("The times are simulated", self.page(simulated).text)
        self.assertNotIn("simulated", self.page(calm_report()).text)
        self.assertNotRegex(self.page(calm_report(), simulated).text, r"slower|\dx\)")

    def test_each_phase_has_a_colour_of_its_own_whatever_its_rank(self):
        phases = [name for name in real_report()["phases"] if not name.startswith("setup/")]
        style = (ROOT / "tools" / "stoa_perf" / "drawing" / "page.css").read_text()
        colours = dict(re.findall(r"\.(\w+\.is-\w+) \{ --c: (#\w+)", style))
        self.assertEqual(len(set(colours.values())), len(colours))
        for place, name in enumerate(phases):
            self.assertEqual(charts.colour(place, name), charts.colour(0, name))
            self.assertIn(charts.colour(0, name).replace(" ", "."), colours, "add it to page.css")

    def test_a_long_run_gives_a_small_page_that_keeps_its_spike(self):
        report, count = calm_report(), 20000
        report["cycles"] = {
            "cycle": list(range(1, count + 1)),
            "blocks": [64] * count,
            "wsec_step": [0.01] * count,
            "wsec_amr": [11 * (i == 12344) for i in range(count)],
        }
        self.assertIn("cycle 12345\nstep: 10 ms\nAMR: 11 s", self.page(report).text)
        self.assertLess(Path("0.html").stat().st_size, 300_000)

    def test_a_real_probe_gives_its_curves_and_a_cliff_is_ringed(self):
        flags = ["--max", "8", "--size", "8", "--live", "16", "--iterations", "3"]
        run = self.execute(*flags, "--pattern", "alltoall", program=BUILD / "stoa-probe")
        probe = json.loads(run.only("*.json").read_text())
        for row in probe["sizes"] + probe["live"]:
            row.pop("cliff", None)
        probe["sizes"][1]["cliff"] = {"ratio": 11.5, "compared_with": 8}
        probe["cliffs"] = [probe["sizes"][1]]
        page = self.page(probe | {"simulated": True})
        self.assertIn("The times are simulated", page.text)
        for words in ("alltoall: median", "Live buffers", "First use", "with 2 B, 11.5 times"):
            self.assertIn(words, page.text)
        self.assertEqual([a.get("class") for _, a in page.elements].count("ring"), 1)
        self.assertIn("stoa-probe", self.perf("explain", "0.json", expect=2))

    def test_rebuilds_without_a_record_are_counted(self):
        report = calm_report()
        report["run"]["rebuilds"] = 20
        self.assertIn("of that in 20 rebuilds", self.page(report).text)

    def test_the_page_never_replaces_a_report(self):
        self.perf("report", self.save("run.json", calm_report()), "-o", "run.json", expect=2)


if __name__ == "__main__":
    unittest.main()
