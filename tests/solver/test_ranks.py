"""The state does not depend on the number of ranks, down to the last bit."""

import unittest

from harness import DECKS, StoaTest, boundaries, grid, overrides

BOX = DECKS / "box.in"


class RankCounts(StoaTest):
    def assert_one_state(self, rank_counts, deck, *settings):
        """Returns the run on one rank."""
        alone = self.stoa(deck, *settings)
        blocks = [row["nbtotal"] for row in alone.history]
        for ranks in rank_counts:
            with self.subTest(ranks=ranks):
                run = self.stoa(deck, *settings, ranks=ranks)
                self.assertEqual(run.report["run"]["ranks"], ranks)
                self.assertEqual([row["nbtotal"] for row in run.history], blocks)
                self.assertEqual(run.hash, alone.hash)
        return alone

    def test_a_speed_ceiling_on_rows_shorter_than_a_vector_gives_one_hash(self):
        drift = [
            "job/problem_id=advection",
            "parthenon/mesh/numlevel=2",
            "refinement/type=maxdensity",
            *overrides("problem/advection", rho_ratio=1, p0=1, vx=1.7, vy=1.1, vz=0),
            *overrides("hydro", riemann="hllc", vceil=2),
        ]
        runs = (("needed", 1), ("needed", 3), ("all", 1))
        hashes = {
            self.stoa(DECKS / "box.in", *drift, f"stoa/comm/refill={refill}", ranks=ranks).hash
            for refill, ranks in runs
        }
        self.assertEqual(len(hashes), 1)

    def test_3d_blocks_that_split_merge_and_migrate(self):
        self.assert_splits_and_merges(self.assert_one_state((2, 3, 7), DECKS / "moving.in"))

    def test_2d_blast_with_walls_scalars_and_floors(self):
        run = self.assert_one_state(
            (2, 3, 7),
            BOX,
            *grid((24, 16), (8, 4)),
            *boundaries(("reflecting", "outflow"), "reflecting"),
            *overrides("problem/blast", x1_0=-0.35, x2_0=0.3),
            *overrides("hydro", nscalars=2, riemann="hllc", dfloor=0.5, pfloor=0.09),
            *overrides("parthenon/time", integrator="rk3", nlim=60),
            "parthenon/mesh/nghost=4",
            "stoa/problem/dye=true",
        )
        self.assert_splits_and_merges(run)

    def test_derefinement_counters_follow_their_blocks(self):
        run = self.assert_one_state(
            (3,),
            BOX,
            "job/problem_id=advection",
            "refinement/type=maxdensity",
            "parthenon/mesh/derefine_count=7",
        )
        self.assert_splits_and_merges(run)

    def test_ranks_that_gain_and_lose_all_their_blocks(self):
        run = self.assert_one_state(
            (2, 7),
            BOX,
            *grid((8, 8, 8), (8, 8, 8)),
            *overrides("refinement", type="sphere", center="0.6,0.6,0.6", radii="0,0.2"),
            "refinement/cycles_per_radius=3",
            "parthenon/mesh/derefine_count=1",
            "parthenon/time/nlim=9",
        )
        blocks = [row["nbtotal"] for row in run.history]
        self.assertEqual(blocks, [1, 1, 1, 8, 15, 15, 8, 1, 1, 8])

    def test_the_hash_sees_a_change_in_the_last_place(self):
        hashes = {
            self.stoa(BOX, "parthenon/time/nlim=0", f"problem/blast/density_ambient={rho}").hash
            for rho in ("1", "1.0000000000000002")
        }
        self.assertEqual(len(hashes), 2)


if __name__ == "__main__":
    unittest.main()
