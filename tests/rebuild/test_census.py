"""`-m RANKS` foretells what a real run holds and sends, without allocating it."""

import json
import re
import unittest

from harness import INPUTS, StoaTest
from two_meshes import DECK, LEGACY, STAGES, TwoMeshesTest

ONE_MESH = "refinement/radii=0.4"


class Census(TwoMeshesTest):
    def census(self, deck, ranks, *settings):
        run = self.stoa(deck, "-m", ranks, *settings)
        self.assertEqual(list(run.folder.iterdir()), [])
        rows = re.findall(r"^([a-z]+).*? +(\d+) +(\d+\.\d) +(\d+)$", run.stdout, re.MULTILINE)
        return {name: [float(figure) for figure in figures] for name, *figures in rows}

    def test_messages_and_bytes_are_those_of_a_run(self):
        for ranks, settings in (
            (3, []),
            (7, [LEGACY, "hydro/nscalars=1"]),
            (2, ["stoa/comm/self=mpi"]),
        ):
            with self.subTest(ranks=ranks):
                census = self.census(DECK, ranks, ONE_MESH, *settings)
                run = self.logged(ONE_MESH, *settings, "parthenon/time/nlim=1", ranks=ranks)
                sends = [self.sends_of_last_step(calls) for calls in run.calls]
                for name, own in (("messages", map(len, sends)), ("bytes", map(sum, sends))):
                    figures = [total / STAGES for total in own]
                    mean = round(sum(figures) / ranks, 1)
                    self.assertEqual(census[name], [min(figures), mean, max(figures)], name)
                self.assertEqual(census["blocks"][::2], [120 // ranks, -(-120 // ranks)])

    @staticmethod
    def sends_of_last_step(calls):
        """Their sizes. A step's exchanges have no collective call between them."""
        end = max(i for i, call in enumerate(calls) if call.name == "Start")
        first = max(i for i, call in enumerate(calls[:end]) if call.name == "Allreduce")
        return [call.bytes for call in calls[first : end + 1] if call.sends()]

    def test_the_summit_mesh_on_more_ranks_than_blocks(self):
        census = self.census(INPUTS / "summit_rebuild.in", 2592, LEGACY)
        self.assertEqual(census["blocks"], [0, 0.5, 1])
        # A coarse block can face 4 finer ones on a face, 2 on each of its edges, and 1 at a corner.
        self.assertTrue(census["peers"][0] == 0 and 26 < census["peers"][2] <= 56, census)


SPHERE = (INPUTS / "summit_rebuild_small.in", "refinement/center=0.2,0.15,-0.1")


def comm(*keys):
    return [f"stoa/comm/{key}" for key in keys]


class Outlook(StoaTest):
    def plan(self, ranks, *arguments, **options):
        run = self.stoa(*arguments, "-m", ranks, "stoa/report/file=plan.json", **options)
        run.outlook = json.loads((run.folder / "plan.json").read_text())["outlook"]
        return run

    def assert_foretold(self, ranks, *arguments):
        outlook = self.plan(ranks, *arguments).outlook
        report = self.stoa(*arguments, ranks=ranks).report
        self.assertEqual(outlook["requests_live_max"], report["counters"]["requests_live_max"])
        self.assertAlmostEqual(outlook["peak_bytes"] / report["run"]["peak_bytes"], 1, delta=0.1)

    def test_requests_and_peak_memory_are_a_runs_under_each_preset_and_transport(self):
        for preset in ("tuned", "legacy", "parthenon"):
            for transport in ("persistent", "isend", "alltoallv", "neighbor", "rma"):
                keys = comm(f"preset={preset}", f"transport={transport}")
                if transport not in ("persistent", "isend"):  # these need one buffer
                    keys += comm("messages=per_rank", "buffers=fresh")
                with self.subTest(keys):
                    self.assert_foretold(3, DECK, *keys)

    def test_they_are_so_with_other_keys_and_decks(self):
        for ranks, *arguments in (
            (3, DECK, *comm("packing=datatype"), "parthenon/time/integrator=rk3"),
            (3, DECK, *comm("discovery=allreduce", "self=mpi")),
            (3, DECK, *comm("preset=parthenon"), "parthenon/mesh/do_coalesced_comms=true"),
            (3, DECK, "stoa/balance/policy=lpt"),
            (3, *SPHERE, "parthenon/time/nlim=3"),
            (2, INPUTS / "mimic.in", "parthenon/time/nlim=6", *comm("preset=parthenon")),
        ):
            with self.subTest(arguments):
                self.assert_foretold(ranks, *arguments)

    def test_a_mesh_is_followed_to_its_largest_unasked(self):
        run = self.plan(2, DECK)
        self.assertEqual((run.outlook["blocks_max"], run.outlook["whole_run"]), (120 // 2, True))
        self.assertRegex(run.stdout, r"Peak memory = [\d.]+ GiB")

    def test_the_fewest_ranks_that_fit_do_and_one_fewer_does_not(self):
        for limit in ("stoa/limits/max_memory_mb=3", "stoa/limits/max_blocks=50"):
            with self.subTest(limit):
                refused = self.plan(1, DECK, limit, expect=2)
                self.assertIn("does not fit", refused.stdout)
                self.assertIn(limit.split("=")[0], refused.stderr)
                ranks = refused.outlook["fewest_ranks"]
                roomy = self.plan(64, DECK, limit).outlook
                self.assertEqual((roomy["fits"], roomy["fewest_ranks"]), (True, ranks))
                self.stoa(DECK, limit, ranks=ranks)
                self.stoa(DECK, limit, ranks=ranks - 1, expect=1)

    def test_a_block_too_large_fits_on_no_number_of_ranks(self):
        run = self.plan(8, INPUTS / "summit_rebuild.in", "stoa/limits/max_memory_mb=1", expect=2)
        self.assertIn("use smaller blocks", run.stdout)
        self.assertIsNone(run.outlook["fewest_ranks"])

    def test_idle_ranks_are_counted(self):
        self.assertIn("Idle ranks = 129 of 200", self.plan(200, DECK).stdout)

    def test_a_mesh_that_follows_the_flow_gets_a_bound_that_a_run_keeps(self):
        deck = (INPUTS / "blast.in", "parthenon/time/nlim=2")
        run = self.plan(2, *deck)
        self.assertFalse(run.outlook["whole_run"])
        self.assertIn("refinement/type=replay", run.stdout)
        bound = float(re.search(r"need about (\S+) GiB", run.stdout)[1]) * 2**30
        self.assertLess(self.stoa(*deck, ranks=2).report["run"]["peak_bytes"], bound)


if __name__ == "__main__":
    unittest.main()
