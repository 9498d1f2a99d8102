"""Time is charged to the phase that spent it.

Delays are injected and checked from below, so a busy machine cannot fail these tests.
"""

import itertools
import json
import re
import statistics
import unittest

from harness import INPUTS, grid
from two_meshes import DECK, LEGACY, TwoMeshesTest

DELAY = 0.01


class Summit(TwoMeshesTest):
    def test_the_small_deck_alternates_between_the_two_meshes_with_little_time_unexplained(self):
        run = self.stoa(INPUTS / "summit_rebuild_small.in", "parthenon/time/nlim=5", ranks=2)
        reports = re.findall(r"^Root grid.*?(?=^-----)", run.stdout, re.MULTILINE | re.DOTALL)
        large, small = (
            "Root grid = 8 x 8 x 8 MeshBlocks\n"
            f"Total number of MeshBlocks = {sum(counts)}\n"
            "Number of physical refinement levels = 2\n"
            "Number of logical  refinement levels = 5\n"
            + "".join(
                f"  Physical level = {p} (logical level = {p + 3}): {n} MeshBlocks, cost = {n}\n"
                for p, n in enumerate(counts)
            )
            for counts in ((456, 392, 448), (456, 416, 256))
        )
        self.assertEqual(reports, [large, small] * 3)
        shares = [r["phases"]["rebuild/other"]["mean"] / r["wsec"] for r in run.report["rebuilds"]]
        self.assertLess(statistics.median(shares), 0.05)


class Sums(TwoMeshesTest):
    def test_phases_add_up_to_each_rebuild_and_rebuilds_to_the_run(self):
        report = self.stoa(DECK, LEGACY, ranks=3).report
        for rebuild in report["rebuilds"]:
            self.assertAlmostEqual(
                sum(p["mean"] for p in rebuild["phases"].values()), rebuild["wsec"]
            )
        for name in report["rebuilds"][0]["phases"]:
            parts = [rebuild["phases"][name] for rebuild in report["rebuilds"]]
            self.assertAlmostEqual(sum(p["mean"] for p in parts), report["phases"][name]["mean"])
            self.assertGreater(min(p["calls"] for p in parts), 0, name)

    def test_the_log_and_the_report_tell_the_same_times(self):
        run = self.stoa(DECK)
        report = run.report
        logged = re.findall(r"wsec_AMR=(\S+)", run.stdout)[1:]
        self.assertEqual(logged, [f"{rebuild['wsec']:.2e}" for rebuild in report["rebuilds"]])
        self.assertAlmostEqual(sum(report["cycles"]["wsec_amr"]), report["run"]["wsec_amr"])
        rows = re.findall(r"^(\w+/\w+) +(\d+) +\S+ +(\S+) +\S+ +0 +(\S+)%$", run.stdout, re.M)
        used = {name: phase for name, phase in report["phases"].items() if phase["calls"]}
        self.assertEqual(
            [row[:3] for row in rows],
            [(name, str(phase["calls"]), f"{phase['mean']:.3e}") for name, phase in used.items()],
        )
        self.assertAlmostEqual(sum(float(row[3]) for row in rows), 100, delta=0.05 * len(rows))
        worst = max(report["rebuilds"], key=lambda rebuild: rebuild["wsec"])
        self.assertIn(
            "Worst rebuild of 6: cycle {cycle}, {blocks_before} -> {blocks_after} blocks, "
            "{wsec:.3e} s".format(**worst),
            run.stdout,
        )


class Delays(TwoMeshesTest):
    def assert_charged(self, call, in_rebuild, in_steps=()):
        """`in_rebuild` maps phases to the least number of calls that each rebuild makes in them."""
        run = self.logged(
            "stoa/comm/requests=recreate",
            "parthenon/time/nlim=2",
            DELAY_CALL=f"MPI_{call}",
            DELAY_US=round(1e6 * DELAY),
        )
        for rebuild, (name, count) in itertools.product(run.report["rebuilds"], in_rebuild.items()):
            self.assertGreaterEqual(
                rebuild["phases"][f"rebuild/{name}"]["mean"], count * DELAY, name
            )
        names = [f"rebuild/{name}" for name in in_rebuild] + [f"step/{name}" for name in in_steps]
        charged = sum(run.report["phases"][name]["mean"] for name in [*names, "setup/mesh"])
        calls = statistics.mean(sum(c.name == call for c in own) for own in run.calls)
        self.assertGreaterEqual(charged, calls * DELAY)

    def test_gathering_flags(self):
        self.assert_charged("Allreduce_flags", {"flags": 1})

    def test_creating_requests(self):
        self.assert_charged("Send_init", {"requests": 1})

    def test_starting_requests(self):
        self.assert_charged("Start", {"first_start": 2}, ["start", "flux_correction"])

    def test_waiting(self):
        self.assert_charged("Wait", {"first_wait": 2, "migrate": 1}, ["wait", "flux_correction"])

    def test_sending_blocks(self):
        self.assert_charged("Isend", {"migrate": 0.5})


class FirstUse(TwoMeshesTest):
    MODEL = f"stoa/model/first_use_us={1e6 * DELAY}"

    def test_fresh_buffers_pay_in_every_rebuild_and_the_output_says_modelled(self):
        run = self.stoa(DECK, self.MODEL, "stoa/comm/buffers=fresh", ranks=2)
        self.assertIs(run.report["run"]["modelled"], True)
        self.assertIn("modelled", run.stdout)
        for rebuild in run.report["rebuilds"]:
            self.assertGreaterEqual(rebuild["phases"]["rebuild/first_start"]["min"], 2 * DELAY)
            self.assertGreaterEqual(rebuild["phases"]["rebuild/migrate"]["min"], DELAY)

    def test_pooled_buffers_pay_once(self):
        rebuilds = self.stoa(DECK, self.MODEL, "parthenon/time/nlim=20", ranks=2).report["rebuilds"]
        self.assertLess(min(r["phases"]["rebuild/first_start"]["min"] for r in rebuilds), DELAY)

    def test_new_flux_buffers_show_as_an_aftershock(self):
        report = self.stoa(
            DECK,
            *grid((16, 16), (4, 4)),
            "stoa/comm/buffers=fresh",
            "stoa/model/first_use_us=50000",
            "refinement/cycles_per_radius=8",
            "parthenon/time/nlim=16",
            ranks=2,
        ).report
        first, last = report["rebuilds"]
        seconds, blocks = report["cycles"]["wsec_step"], report["cycles"]["blocks"]
        self.assertGreaterEqual(seconds[8], 0.05)
        calm = statistics.median(seconds[i] / blocks[i] for i in [*range(3, 8), *range(11, 16)])
        excess = sum(seconds[i] - calm * blocks[i] for i in (8, 9, 10))
        self.assertAlmostEqual(first["aftershock_wsec"], excess)
        self.assertIsNone(last["aftershock_wsec"])  # no step followed it

    def test_there_is_no_aftershock_without_undisturbed_steps(self):
        run = self.stoa(DECK, "parthenon/time/nlim=12")
        self.assertEqual({r["aftershock_wsec"] for r in run.report["rebuilds"]}, {None})
        self.assertIs(run.report["run"]["modelled"], False)
        self.assertNotIn("modelled", run.stdout)


class Trace(TwoMeshesTest):
    def test_a_link_which_rank_0_writes_alone_gets_the_same_slices(self):
        def slices(name):
            self.stoa(DECK, f"stoa/report/trace={name}", ranks=3, folder=folder)
            events = json.loads((folder / name).read_text())["traceEvents"]
            return [(event["pid"], event["name"]) for event in events]

        folder = self.scratch()
        (folder / "link.json").symlink_to("target.json")
        self.assertEqual(slices("link.json"), slices("plain.json"))

    def test_each_rank_has_a_gapless_timeline_that_adds_up_to_the_report(self):
        run = self.stoa(DECK, "stoa/report/trace=on", ranks=3)
        events = json.loads(run.only("two_meshes.trace.json").read_text())["traceEvents"]
        names = [event["args"]["name"] for event in events if event["ph"] == "M"]
        self.assertEqual(names, ["rank 0", "rank 1", "rank 2"])
        slices = [event for event in events if event["ph"] == "X"]
        for before, after in itertools.pairwise(slices):
            if before["pid"] == after["pid"]:
                self.assertAlmostEqual(before["ts"] + before["dur"], after["ts"], places=4)
        for name, phase in run.report["phases"].items():
            if name == "step/other":
                continue  # it runs on while the report is written
            own = [
                sum(e["dur"] for e in slices if (e["name"], e["pid"]) == (name, r))
                for r in range(3)
            ]
            for figure, value in (("min", min(own)), ("mean", sum(own) / 3), ("max", max(own))):
                self.assertAlmostEqual(1e-6 * value, phase[figure], delta=1e-6, msg=name)
            self.assertAlmostEqual(own[phase["slowest_rank"]], max(own), delta=1)


if __name__ == "__main__":
    unittest.main()
