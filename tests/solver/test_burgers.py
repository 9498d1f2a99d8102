"""The burgers package and the high-order schemes, beyond their reference histories."""

import unittest

from harness import DECKS, REFERENCES, StoaTest, boundaries, comm_choices, grid, overrides

LINEAR = REFERENCES / "vibe" / "amr_linear.in"
FLAT = REFERENCES / "vibe" / "amr_2d.in"
BOX = DECKS / "box.in"


class Burgers(StoaTest):
    def test_fresh_ghosts_give_the_answer_of_a_plain_solver(self):
        """VIBE cannot give it. It is from a separate solver, written from the same description."""
        last = self.stoa(LINEAR, "stoa/physics/coarse_ghosts=fresh", ranks=2).history[-1]
        self.assertEqual(last["nbtotal"], 204)
        self.assertAlmostEqual(last["time"], 0.114707970430406, delta=1e-12)
        self.assertAlmostEqual(last["MS Mass 1"], 0.378397613526747, delta=1e-12)

    def test_frozen_ghosts_give_one_hash_under_every_transport_and_preset(self):
        short = [LINEAR, "parthenon/time/nlim=20", "parthenon/time/integrator=rk1"]
        alone = self.stoa(*short)
        self.assertEqual(alone.report["run"]["package"], "burgers")
        self.assertTrue(alone.report["rebuilds"])
        switches = [f"transport={name}" for name in comm_choices()["transport"]]
        for switch in [*switches, "preset=legacy", "packing=datatype", "self=mpi"]:
            with self.subTest(switch):
                self.assertEqual(self.stoa(*short, f"stoa/comm/{switch}", ranks=2).hash, alone.hash)

    def test_tagging_between_frozen_ghosts_reads_fresh_ones_where_walls_meet(self):
        short = [FLAT, *overrides("parthenon/time", nlim=12, integrator="rk1")]
        walled = [*short, *boundaries("outflow", "outflow")]
        self.assertEqual(self.stoa(*walled).hash, self.stoa(*walled, "stoa/comm/refill=all").hash)

    def test_octants_share_a_block_that_lies_across_a_mid_plane(self):
        """One odd block, three that do not meet at the middle, and the same cells in thirds."""
        first = [FLAT, "parthenon/time/nlim=0", "parthenon/mesh/refinement=none"]
        rows = [self.stoa(*first, *grid((45, 45), (size, size))).history[0] for size in (45, 15, 5)]
        for row in rows[1:]:
            for octant in range(8):
                name = f"MS Mass {octant}"
                self.assertAlmostEqual(row[name], rows[0][name], delta=1e-13)

    def test_what_cannot_run_is_refused_with_its_cause(self):
        high = ["parthenon/mesh/nghost=4", "hydro/reconstruction=ppm"]
        cases = [
            ([FLAT, "parthenon/mesh/nghost=2"], "recon = weno5 needs at least 4"),
            ([FLAT, *grid((32, 32), (4, 4))], "blocks of at least 8 cells"),
            ([FLAT, "parthenon/time/integrator=vl2"], "use rk1, rk2 or rk3"),
            ([FLAT, "refinement/type=maxdensity"], "not for burgers"),
            ([FLAT, "parthenon/refinement0/field=derived"], "use U"),
            ([FLAT, "hydro/gamma=1.4"], "choose with stoa/physics/package"),
            ([BOX, "hydro/reconstruction=wenoz"], "wenoz needs at least 4 on a refined mesh"),
            ([BOX, high[1], "parthenon/mesh/refinement=none"], "ppm needs at least 3"),
            ([BOX, *high, *grid((16, 16), (8, 8)), "hydro/riemann=llf"], "needs hlle or hllc"),
        ]
        for arguments, cause in cases:
            with self.subTest(cause):
                self.assertIn(cause, self.stoa(*arguments, expect=2).stderr)

    def test_the_misspelt_key_of_vibes_own_deck_passes_and_has_no_effect(self):
        run = self.stoa(FLAT, "--strict", "-n", "parthenon/mesh/deref_count=1")
        self.assertEqual((run.stdout, run.stderr), (self.stoa(FLAT, "-n").stdout, ""))

    def test_an_unstable_run_names_a_cell(self):
        wild = overrides("parthenon/time", dt_force=1e3, tlim=1e300, nlim=400)
        run = self.stoa(FLAT, *wild, "parthenon/mesh/refinement=none", expect=1)
        self.assertRegex(run.stderr, r"NaN or infinite value in cycle \d+.* has U_\d = ")


if __name__ == "__main__":
    unittest.main()
