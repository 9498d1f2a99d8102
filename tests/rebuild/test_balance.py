"""Uneven work and the balance policies: the same bits, an even load, and `-m` foretells it."""

import json
import random
import statistics
import unittest

from harness import DECKS, INPUTS, REFERENCES, StoaTest, comm_choices, grid, overrides

POLICIES = ["even", "weighted", "hilbert", "lpt", "sticky"]
PATTERNS = ["none", "level", "sphere", "random"]
MOVING, TWO_MESHES = DECKS / "moving.in", DECKS / "two_meshes.in"
VIBE = REFERENCES / "vibe" / "amr_2d.in"
LOPSIDED = ["stoa/load/pattern=sphere", "stoa/load/ratio=6"]
OFTEN = "parthenon/loadbalancing/interval=2"
AUTOMATIC = "parthenon/loadbalancing/balancer=automatic"
# A flat mesh that never changes, with all the dear blocks in its first half.
FIXED = [
    *grid((32, 32), (4, 4)),
    "refinement/center=1.2,1",
    "refinement/radii=0.4",
    "stoa/load/pattern=sphere",
    "stoa/load/ratio=50",
]


def policy(name):
    return f"stoa/balance/policy={name}"


def migrated(report):
    return [(r["cycle"], r["counters"]["blocks_migrated"]) for r in report["rebuilds"]]


class SameBits(StoaTest):
    def test_under_every_policy_with_each_cost_pattern_transport_and_rank_count(self):
        draw = random.Random(17)
        cases = [(name, cost) for name in POLICIES for cost in ("model", "measured")]

        def covering(values):
            return draw.sample((values * len(cases))[: len(cases)], len(cases))

        common = ["parthenon/time/nlim=12", OFTEN, "stoa/load/ratio=2.5"]
        wanted = self.stoa(MOVING, *common)
        self.assert_splits_and_merges(wanted)
        transports = covering(comm_choices()["transport"])
        presets = covering(["tuned", "tuned", "legacy"])
        columns = cases, covering(PATTERNS), transports, presets, covering([3, 7, 3, 7, 1])
        for (name, cost), pattern, transport, preset, ranks in zip(*columns, strict=True):
            keys = [policy(name), f"stoa/balance/cost={cost}", f"stoa/load/pattern={pattern}"]
            keys += overrides("stoa/comm", transport=transport, verify="true")
            keys += ["stoa/comm/preset=legacy"] * (preset == "legacy" and transport == "persistent")
            with self.subTest(keys=keys, ranks=ranks):
                self.assertEqual(self.stoa(MOVING, *common, *keys, ranks=ranks).hash, wanted.hash)

    def test_the_extra_work_is_done_and_leaves_the_state_alone_under_each_integrator(self):
        for integrator, stages in (("rk1", 1), ("rk2", 2), ("rk3", 3)):
            keys = overrides("parthenon/time", integrator=integrator, nlim=3)
            plain = self.stoa(TWO_MESHES, *keys)
            loaded = self.stoa(TWO_MESHES, *keys, *LOPSIDED)
            self.assertEqual(loaded.hash, plain.hash)
            before, after = (run.report["counters"]["kernel_launches"] for run in (plain, loaded))
            self.assertEqual(after - before, 3 * stages * 5)

    def test_frozen_ghosts_move_with_their_block(self):
        keys = [
            *overrides("parthenon/time", nlim=8),
            *overrides("stoa/load", pattern="level", ratio=20),
        ]
        wanted = self.stoa(VIBE, keys[0])
        for name, switch in (("weighted", "overlap=true"), ("lpt", "preset=legacy")):
            chosen = [AUTOMATIC, OFTEN, policy(name), f"stoa/comm/{switch}"]
            run = self.stoa(VIBE, *keys, *chosen, "stoa/balance/tolerance=0", ranks=3)
            self.assertEqual(run.hash, wanted.hash)
            if name == "weighted":
                self.assertGreater(len(run.report["rebuilds"]), len(wanted.report["rebuilds"]))


class Measured(StoaTest):
    def test_automatic_rebalances_an_unchanged_mesh_and_says_nothing_of_a_new_one(self):
        keys = [*FIXED, OFTEN, "parthenon/time/ncycle_out_mesh=-100"]
        even = self.stoa(TWO_MESHES, *keys, ranks=2)
        self.assertEqual(even.report["rebuilds"], [])
        run = self.stoa(TWO_MESHES, *keys, AUTOMATIC, ranks=2)
        self.assertEqual(run.hash, even.hash)
        balance = run.report["config"]["stoa/balance"]
        self.assertEqual((balance["policy"], balance["cost"]), ("weighted", "measured"))
        first = run.report["rebuilds"][0]
        self.assertEqual((first["cycle"], first["blocks_before"]), (2, first["blocks_after"]))
        self.assertGreater(first["counters"]["blocks_migrated"], 0)
        self.assertEqual(run.stdout.count("Mesh"), even.stdout.count("Mesh"))

    def test_a_rebalance_that_would_break_the_block_limit_is_left_out(self):
        most = -(
            -self.stoa(TWO_MESHES, *FIXED, "parthenon/time/nlim=0").report["run"]["blocks"] // 2
        )
        limit = f"stoa/limits/max_blocks={most}"
        run = self.stoa(TWO_MESHES, *FIXED, OFTEN, AUTOMATIC, limit, ranks=2)
        self.assertEqual(run.report["rebuilds"], [])

    def test_the_decks_own_keys_outrank_automatic(self):
        keys = [AUTOMATIC, policy("sticky"), "parthenon/loadbalancing/tolerance=0.25"]
        deck = self.stoa(TWO_MESHES, "-n", "--strict", *keys).stdout
        balance = deck[deck.index("<stoa/balance>") :]
        for line in ("policy = sticky", "cost = measured", "tolerance = 0.25"):
            self.assertIn(line, balance)

    def test_a_ratio_without_a_pattern_gets_a_warning(self):
        self.assertIn("stoa/load/pattern", self.stoa(TWO_MESHES, "-n", LOPSIDED[1]).stderr)
        self.assertEqual(self.stoa(TWO_MESHES, "-n", *LOPSIDED).stderr, "")

    def test_an_interval_matters_only_to_measured_costs(self):
        never = "parthenon/loadbalancing/interval=0"
        self.stoa(TWO_MESHES, "-n", never)
        self.assertIn("interval", self.stoa(TWO_MESHES, "-n", never, AUTOMATIC, expect=2).stderr)


class Plan(StoaTest):
    def plan(self, deck, ranks, cycles, *keys):
        keys = [f"stoa/plan/cycles={cycles}", "stoa/report/file=plan.json", "-d", "out", *keys]
        run = self.stoa(deck, "-m", ranks, *keys)
        return json.loads(run.only("out/plan.json").read_text())["plan"]

    def test_it_foretells_a_run_under_every_policy(self):
        common = [*grid((32, 32), (4, 4)), "refinement/radii=0.1,0.9,0.9,0.9,0.3,0.1,0.1,0.1"]
        common += overrides("parthenon/mesh", numlevel=3, derefine_count=2)
        common += [*LOPSIDED, "parthenon/time/nlim=9"]
        for name in POLICIES:
            with self.subTest(name):
                rows = self.plan(TWO_MESHES, 3, 9, *common, policy(name))
                run = self.stoa(TWO_MESHES, *common, policy(name), ranks=3)
                self.assert_splits_and_merges(run)
                foretold = [(row["cycle"], row["blocks_migrated"]) for row in rows[1:]]
                self.assertEqual(foretold, migrated(run.report))
                steps = [[row for row in rows if row["cycle"] <= n][-1] for n in range(9)]
                self.assertEqual([row["blocks"] for row in steps], run.report["cycles"]["blocks"])
                mean = statistics.fmean(row["imbalance"] for row in steps)
                self.assertAlmostEqual(run.report["run"]["imbalance"], mean)

    def test_every_policy_but_even_levels_a_sphere_off_centre(self):
        deck, centre = INPUTS / "summit_rebuild_small.in", "refinement/center=0.2,0.15,-0.1"
        for name in POLICIES:
            rows = self.plan(deck, 7, 4, centre, *LOPSIDED, policy(name))
            worst = max(row["imbalance"] for row in rows)
            self.assertEqual(worst <= 1.1, name != "even", f"{name}: {worst}")

    def test_sticky_moves_little_where_even_moves_most(self):
        deck = INPUTS / "summit_rebuild.in"
        keys = [
            "parthenon/mesh/numlevel=5",
            *overrides("refinement", radii="0.15,0.151", cycles_per_radius=1),
        ]
        (first, even), (_, sticky) = (
            self.plan(deck, 256, 1, *keys, policy(name)) for name in ("even", "sticky")
        )
        self.assertLess(abs(even["blocks"] / first["blocks"] - 1), 0.01)
        self.assertGreater(even["blocks_migrated"], 0.1 * first["blocks"])
        self.assertLess(sticky["blocks_migrated"], 0.01 * first["blocks"])
        self.assertLessEqual(sticky["imbalance"], 1.05)

    def test_peers_and_equal_blocks_are_counted_as_by_hand(self):
        keys = [*grid((32,), (4,)), "parthenon/mesh/refinement=none"]
        for name, peers in (("even", 2), ("lpt", 3)):
            (row,) = self.plan(TWO_MESHES, 5, 3, *keys, policy(name))
            self.assertEqual((row["blocks"], row["peers_max"], row["imbalance"]), (8, peers, 1.25))
        self.assertEqual(self.stoa(TWO_MESHES, *keys, ranks=3).report["run"]["imbalance"], 9 / 8)

    def test_a_mesh_that_follows_the_flow_is_refused(self):
        run = self.stoa(MOVING, "-m", 4, "stoa/plan/cycles=3", expect=2)
        self.assertIn("stoa/plan/cycles", run.stderr)


if __name__ == "__main__":
    unittest.main()
