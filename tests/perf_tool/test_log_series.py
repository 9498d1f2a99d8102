"""scale --logs: the figures and the verdict of a series of finished logs."""

import csv
import unittest
from pathlib import Path

from made_logs import job_log
from support import MOVING, Page, ToolTest, calm_report

CELLS = 64 * 16**3  # on the first node


def weak(nodes, **times):
    return job_log(root=(4 * nodes, 4, 4), **times)


class Series(ToolTest):
    def scale(self, logs, expect=0):
        """`logs` has pairs of nodes and text."""
        for number, (_, text) in enumerate(logs):
            Path(f"n={number}.log").write_text(text)
        words = [f"n={number}.log={nodes}" for number, (nodes, _) in enumerate(logs)]
        return " ".join(self.perf("scale", "--logs", *words, expect=expect).split())

    def column(self, name):
        with open("scaling/scaling.csv") as file:
            return [float(row[name]) for row in csv.DictReader(file)]

    def assert_column(self, name, expected):
        for value, wanted in zip(self.column(name), expected, strict=True):
            self.assertAlmostEqual(value, wanted, delta=0.011 * wanted)  # a log has three digits

    def test_rebuilds_that_grow_are_blamed_and_the_knee_is_found(self):
        logs = [
            (n, weak(n, rebuild=2 * n**0.5, gather=0, timeouts=n // 64)) for n in (64, 1, 4, 16)
        ]
        output = self.scale(logs)
        self.assert_column("efficiency", [1, 1.25 / 1.5, 1.25 / 2, 1.25 / 3])
        self.assert_column("step_node_ns", [1e9 / CELLS] * 4)
        self.assert_column("amr_changed_node_ns", [1e9 / CELLS * x for x in (0.25, 0.5, 1, 2)])
        for words in (
            "Weak scaling from 1 to 64 nodes, on 64 to 4,100 blocks, has an efficiency of 42%",
            "AMR limits it: 100% of the loss is in wsec_AMR",
            "knee lies between 4 and 16 nodes",
            "nodes^0.50 in wsec_AMR and nodes^0.00 in wsec_step",
            "blocks^0.50 in wsec_AMR",
            "network timeouts: 1 on 64 nodes",
            "srun -N 64 stoa -i",
            "parthenon/mesh/nx1=4096",
        ):
            self.assertIn(words, output)
            self.assertIn(words, Page("scaling/scaling.html").text)
        words = [f"n={number}.log={nodes}" for number, (nodes, _) in enumerate(logs)]
        self.assertIn("AMR limits it", self.perf("explain", *words))

    def test_a_flat_amr_cost_and_a_slowing_step_get_the_opposite_verdict(self):
        output = self.scale([(n, weak(n, step=n**0.25, rebuild=16, every=10)) for n in (1, 16, 81)])
        self.assertIn("The step limits it: 100% of the loss is in wsec_step", output)
        self.assertIn("do_coalesced_comms", output)
        self.assertIn("srun -N 81 stoa-record", output)
        self.assertNotIn("derefine_count", output)

    def test_amr_is_split_exactly_or_bounded_as_the_log_allows(self):
        for every, words in ((1, "those that do not from"), (5, "at most 50% is paid whether")):
            logs = [
                (n, weak(n, rebuild=10, gather=n / 8, rebuild_every=10, every=every))
                for n in (1, 8)
            ]
            self.assertIn(words, self.scale(logs))
            share = 0.9 if every == 1 else 1  # a cycle that changes the mesh gathers too
            self.assert_column(
                "amr_unchanged_node_ns", [share * 1e9 / CELLS * x for x in (1 / 8, 1)]
            )

    def test_one_mesh_is_strong_scaling_and_repeats_give_their_median(self):
        times = [(2, 8), (4, 4.4), (4, 90), (4, 4), (8, 2.1)]
        output = self.scale([(n, job_log(step, adaptive=False)) for n, step in times])
        self.assertIn("Strong scaling from 2 to 8 nodes", output)
        self.assertIn("It scales well", output)
        self.assertNotIn("srun", output)
        self.assert_column("speedup", [1, 8 / 4.4, 8 / 2.1])

    def test_uneven_work_for_a_node_does_not_pass_for_efficiency(self):
        output = self.scale([(1, weak(1)), (8, weak(4))])
        self.assertIn("not level", output)
        self.assert_column("efficiency", [1, 0.5])

    def test_a_cut_log_is_held_against_the_same_cycles_and_a_restart_completes_it(self):
        late = dict.fromkeys(range(21, 41), 1)
        whole, cut = weak(1, slow=late), weak(2, slow=late).partition("cycle=21")[0]
        self.assertIn("is cut off", self.scale([(1, whole), (2, cut)]))
        self.assert_column("efficiency", [1, 1])
        output = self.scale([(1, whole), (2, cut + weak(2, slow=late, start=16))])
        self.assertNotIn("cut off", output)
        self.assertEqual(self.column("cycles"), [40, 40])
        self.assert_column("efficiency", [1, 1])

    def test_no_part_is_blamed_where_stoas_ranks_shared_cores(self):
        table = "".join(f"# {rank}      vm      0-1      -      cpu\n" for rank in range(3))
        output = self.scale([(1, job_log()), (3, table + job_log())])
        self.assertIn("to blame: 3 ranks share 2 cores on vm", output)

    def test_logs_of_different_problems_are_refused_by_name(self):
        for other, cause in (
            (weak(4, package="advection"), "packages differ, burgers against advection"),
            (weak(4).replace("U   Cell", "B   Cell"), "variables differ, U against B"),
            (weak(4, adaptive=False), "adaptive against fixed"),
            (weak(4).replace("tlim=4", "tlim=9"), "tlim differs"),
            (weak(2, dt=2e-3), "the first dt"),
            (weak(1), "node counts mixed up"),
        ):
            self.assertIn(cause, self.scale([(2, weak(2)), (4, other)], expect=4))
        self.assertFalse(Path("scaling").exists())

    def test_what_is_no_log_or_has_no_node_count_is_named(self):
        Path("a.log").write_text(job_log())
        for word, cause in (
            ("a.log", "a.log=NODES"),
            ("a.log=two", "whole number"),
            ("absent.log=2", "No such file"),
            (f"{MOVING}=2", "neither a Stoa report nor a log"),
            (self.save("a.json", calm_report()) + "=2", "is a report"),
        ):
            self.assertIn(cause, self.perf("scale", "--logs", word, expect=2))

    def test_stoas_own_logs_give_the_figures_of_its_reports(self):
        runs = [self.stoa(MOVING, "parthenon/time/nlim=8", ranks=ranks) for ranks in (1, 2)]
        output = self.scale([(ranks, run.stdout) for ranks, run in enumerate(runs, 1)])
        self.assertIn("Strong scaling of hydro", output)
        self.assert_column("zone_cycles", [run.report["run"]["zone_cycles"] for run in runs])
        self.assert_column("rebuild", [run.report["run"]["wsec_amr"] for run in runs])


if __name__ == "__main__":
    unittest.main()
