"""sweep picks what is really faster, and survives what stoa refuses."""

import random
import unittest
from pathlib import Path
from unittest import mock

from harness import INPUTS, STOA, comm_choices
from support import LAUNCHER, MOVING, ToolTest, calm_report

# isort: split
from stoa_perf import text
from stoa_perf.commands import sweep
from stoa_perf.reading.documents import Node
from stoa_perf.reading.reports import Report, read_report
from stoa_perf.running import launch


class Sweep(ToolTest):
    def setUp(self):
        super().setUp()
        self.choices = sweep.read_choices(self.execute("--keys=json").stdout)

    def test_a_launchers_own_lines_do_not_hide_the_choices(self):
        listing = f"srun: job {{7}} queued\n{self.execute('--keys=json').stdout}srun: done\n"
        self.assertEqual(sweep.read_choices(listing), self.choices)
        with self.assertRaisesRegex(sweep.Failure, "lists no stoa/comm key"):
            sweep.read_choices("not stoa")

    def simulate(self, costs, seed=0, wrong=None, vary=None, pattern="none"):
        """Sweeps a made-up machine on which each (key, value) in `costs` scales the time."""
        noise, canned = random.Random(seed), calm_report()
        canned["rebuilds"] = []
        canned["config"]["stoa/load"]["pattern"] = pattern

        def measure(settings):
            if settings.get("self") == "mpi":
                raise launch.RunFailure("stoa", "exited", "stoa: error: not here", 2)
            report = Report(Node(canned, Path("made-up")))
            report.total *= noise.lognormvariate(0, 0.03)
            for item in settings.items():
                report.total *= costs.get(item, 1)
            report.hash += "!" * (wrong in settings.items())
            clock.now += report.total
            return report

        clock = type("Clock", (), {"now": 0.0})
        made = sweep.Sweep(measure, self.choices, vary, mock.Mock(text.Progress))
        made.add_variations(full=False)
        made.screen(made.candidates, 3)
        pairs = sweep.run_pairs
        with mock.patch.object(
            sweep, "run_pairs", lambda run, limit: pairs(run, limit, clock=lambda: clock.now)
        ):
            return sweep.conclude(made, 30)

    def test_gains_are_combined_and_a_refusal_is_listed(self):
        lines, status = self.simulate({("transport", "isend"): 0.8, ("completion", "poll"): 0.8})
        self.assertEqual(status, 0)
        self.assertLessEqual({"transport = isend", "completion = poll"}, set(lines))
        self.assertIn("self=mpi: refused: not here", lines)

    def test_the_policy_varies_under_a_load_or_on_request(self):
        costs = {("policy", "hilbert"): 0.7}
        self.assertNotIn("<stoa/balance>", self.simulate(costs)[0])
        for options in ({"pattern": "level"}, {"vary": ["policy"]}):
            lines, _ = self.simulate(costs, **options)
            self.assertEqual(lines[-2:], ["<stoa/balance>", "policy = hilbert"])

    def test_each_policy_reaches_stoa(self):
        keys = ["stoa/load/pattern=random", "parthenon/time/nlim=1", "--keep", "kept", "-n", "1"]
        flags = ["--stoa", STOA, "--launcher", LAUNCHER, "--repeats", "1", "--time-limit", "0"]
        self.perf("sweep", MOVING, *keys, "--vary", "stoa/balance/policy", *flags)
        tried = {read_report(path).policy for path in Path("kept").glob("*.json")}
        self.assertEqual(tried, set(self.choices["policy"]))

    def test_luck_does_not_displace_the_tuned_values(self):
        for seed in range(3):
            lines, _ = self.simulate({}, seed)
            block = dict(line.split(" = ") for line in lines[lines.index("<stoa/comm>") + 1 :])
            self.assertEqual(block, {key: self.choices[key][0] for key in block})

    def test_a_wrong_answer_is_never_advised(self):
        fast = ("transport", "isend")
        lines, status = self.simulate({fast: 0.1}, wrong=fast)
        self.assertEqual(status, 3)
        self.assertNotIn("<stoa/comm>", lines)

    def test_every_switch_that_stoa_lists_is_tried_with_its_tuned_value_first(self):
        wanted = comm_choices() | {"memory": ["auto", "host"], "stage_below": ["0", "16384"]}
        self.assertEqual(self.choices.pop("preset")[0], "tuned")
        wanted["overlap"] = ["false", "true"]
        wanted["policy"] = ["even", "weighted", "hilbert", "lpt", "sticky"]
        self.assertEqual(self.choices, wanted | {"cost": ["model", "measured"]})
        deck = self.stoa(MOVING, "-n").stdout
        for key, values in self.choices.items():
            self.assertRegex(deck, f"(?m)^{key} = {values[0]}\\b")

    def test_modelled_first_use_picks_pooled_buffers_in_a_block_that_stoa_reads(self):
        keys = ["stoa/comm/preset=legacy", "stoa/model/first_use_us=2000", "parthenon/time/nlim=5"]
        keys += ["parthenon/mesh/nx3=1", "parthenon/meshblock/nx3=1"]
        flags = ["--stoa", STOA, "--launcher", LAUNCHER, "--repeats", "1", "--time-limit", "0"]
        output = self.perf("sweep", MOVING, *keys, "hydro/gama=2", "--vary", "buffers", *flags)
        self.assertEqual(output.count("hydro/gama"), 1, "Stoa's warning, once")
        block = output[output.index("<stoa/comm>") :]
        self.assertIn("buffers = pooled", block)
        self.assertIn("messages = per_boundary", block)
        Path("best.in").write_text(MOVING.read_text() + block)
        self.stoa(self.folder / "best.in", "-n", "--strict")

    def test_each_preset_runs_whole_and_is_not_mixed_with_other_gains(self):
        tried = []
        for preset in self.choices["preset"][1:]:
            lines, _ = self.simulate({("preset", preset): 0.5, ("completion", "poll"): 0.8})
            tried += lines[lines.index("<stoa/comm>") + 1 :]
        self.assertEqual(tried, [f"preset = {name}" for name in self.choices["preset"][1:]])

    def test_block_sizes_are_ranked_by_time_to_solution_with_their_memory(self):
        for side, seconds, zones in ((4, 0.2, 10**6), (8, 0.1, 2 * 10**6), (16, 0.3, 10**7)):
            report = calm_report()
            report["config"]["parthenon/mesh"] |= {"nx1": "48", "nx2": "1.6d1", "nx3": "1"}
            report["config"]["parthenon/meshblock"] |= {"nx1": "4", "nx2": "4", "nx3": "1"}
            report["run"] |= {"wsec_total": seconds, "zone_cycles": zones}
            report["run"] |= {"state_hash": str(side), "peak_bytes": side << 20}
            self.save(f"{side}.json", report)
        body = 'case "$*" in *nx2=8*) n=8;; *nx2=16*) n=16;; *) n=4;; esac; cp $n.json "$report"'
        flags = ["--stoa", STOA, "--launcher", self.script("launch", body), "--time-limit", "0"]
        for vary in ("meshblock", "parthenon/meshblock/nx1,parthenon/meshblock/nx2"):
            output = self.perf("sweep", MOVING, "--vary", vary, "--repeats=1", *flags)
            self.assertRegex(output, r"=8x8x1 +100 ms .* 8 MiB .*best\n.*=4x4x1.*\n.*=16x16x1")
            self.assertIn("4x4x1 (as given) needs the least memory", output)
            self.assertIn("The work differs", output)
            self.assertTrue(output.endswith("<parthenon/meshblock>\nnx1 = 8\nnx2 = 8\nnx3 = 1\n"))

    def test_block_sizes_reach_stoa_which_may_refuse_one(self):
        flags = ["--stoa", STOA, "--launcher", LAUNCHER, "-n1", "--repeats=1", "--time-limit=0"]
        deck = [INPUTS / "sod.in", "parthenon/time/nlim=2", "parthenon/mesh/nx1=400"]
        output = self.perf("sweep", *deck, "--block-sizes", "16,128", *flags)
        self.assertRegex(output, r"meshblock=16x1x1 .* 25 +800")
        self.assertIn("meshblock=128x1x1: refused", output)

    def test_a_stoa_that_runs_only_under_the_launcher_is_asked_for_its_keys_there(self):
        stoa = self.script("stoa", f'[ "$INSIDE" ] && exec "{STOA}" "$@"')
        listing = launch.key_listing(str(stoa), "env INSIDE=1", 60)
        self.assertEqual(sweep.read_choices(listing), self.choices)

    def test_a_program_that_lists_no_keys_is_refused(self):
        output = self.perf("sweep", MOVING, "--stoa", "true", expect=2)
        self.assertIn("lists no stoa/comm key", output)


if __name__ == "__main__":
    unittest.main()
