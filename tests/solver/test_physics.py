"""Accuracy, conservation and symmetry. tests/unit/physics checks the same solver cell by cell."""

import math
import unittest

from harness import DECKS, INPUTS, StoaTest, boundaries, grid, history_deviations, overrides

BOX = DECKS / "box.in"
SCHEMES = [
    ("rk1", "dc", "llf"),
    ("rk2", "plm", "hllc"),
    ("rk3", "dc", "hlle"),
    ("rk3", "plm", "llf"),
    ("vl2", "plm", "hlle"),
]


def scheme(integrator, reconstruction, riemann):
    return [
        f"parthenon/time/integrator={integrator}",
        *overrides("hydro", reconstruction=reconstruction, riemann=riemann),
    ]


class Convergence(StoaTest):
    def wave_error(self, cells, *settings):
        """The RMS error after one period, with a finer patch in the wave's way."""
        run = self.stoa(
            BOX,
            *grid(cells, [count // 4 for count in cells]),
            "job/problem_id=linear_wave",
            "parthenon/mesh/refinement=static",
            *overrides("parthenon/static_refinement0", level=1, x1min=0.1, x1max=0.2),
            *overrides("parthenon/static_refinement0", x2min=-0.2, x2max=-0.1, x3min=0, x3max=0.1),
            *overrides("problem/linear_wave", amp=1e-6, test="true", compute_error="true"),
            *overrides("parthenon/time", tlim=1, nlim=-1),
            *settings,
        )
        self.assertEqual(run.report["run"]["blocks"], 4 ** len(cells) + 2 ** len(cells) - 1)
        return float(run.only("linearwave-errors.dat").read_text().splitlines()[1].split()[4])

    def order(self, cells, *settings):
        coarse, fine = (self.wave_error([k * n for n in cells], *settings) for k in (1, 2))
        return math.log2(coarse / fine)

    def test_sound_converges_at_second_order_across_a_refinement_boundary(self):
        for cells, name in (((64,), "rk3"), ((64, 64), "rk2"), ((24, 24, 24), "vl2")):
            with self.subTest(cells=cells):
                along_x = ["problem/linear_wave/ang_3=0"] if len(cells) < 2 else []
                in_plane = ["problem/linear_wave/ang_2=0"] if len(cells) < 3 else []
                order = self.order(cells, f"parthenon/time/integrator={name}", *along_x, *in_plane)
                self.assertAlmostEqual(order, 2, delta=0.2)

    def test_donor_cell_converges_at_first_order(self):
        along_x = overrides("problem/linear_wave", ang_2=0, ang_3=0)
        order = self.order((256,), *scheme("rk1", "dc", "llf"), *along_x)
        self.assertAlmostEqual(order, 1, delta=0.1)


class Conservation(StoaTest):
    def assert_conserved(self, run, *momenta):
        self.assert_splits_and_merges(run)
        first, *later = run.history
        for name in ("mass", "tot-E", *momenta):
            scale = math.sqrt(first["mass"] * first["tot-E"]) if name in momenta else first[name]
            self.assertLessEqual(max(abs(row[name] - first[name]) for row in later), 1e-12 * scale)

    def test_periodic_flow_in_3d_on_three_ranks(self):
        self.assert_conserved(self.stoa(DECKS / "moving.in", ranks=3), "1-mom", "2-mom", "3-mom")

    def test_every_scheme_in_2d(self):
        for choice in SCHEMES:
            with self.subTest(choice):
                run = self.stoa(BOX, *scheme(*choice), "parthenon/time/nlim=80")
                self.assert_conserved(run, "1-mom", "2-mom")

    def test_walls_let_nothing_out(self):
        corner = overrides("problem/blast", x1_0=0.4, x2_0=-0.45)
        walls = boundaries("reflecting", "reflecting")
        run = self.stoa(BOX, *walls, *corner, "parthenon/time/nlim=120")
        self.assert_conserved(run)
        self.assertLess(run.history[-1]["1-mom"], -1e-3)  # the wall has pushed back

    def test_1d_mesh_follows_a_clump_round_the_box(self):
        run = self.stoa(
            BOX,
            *grid((32,), (4,)),
            "job/problem_id=advection",
            "refinement/type=maxdensity",
            "parthenon/time/nlim=400",
            ranks=2,
        )
        self.assert_conserved(run, "1-mom")

    def test_blocks_wider_than_a_tile(self):
        sphere = overrides("refinement", type="sphere", center="0.1,0.1,0", cycles_per_radius=3)
        for cells, block in (((140, 56), (70, 14)), ((132, 28, 4), (66, 14, 4)), ((3200,), (800,))):
            with self.subTest(block=block):
                run = self.stoa(
                    BOX,
                    *grid(cells, block),
                    *sphere,
                    *overrides("parthenon/mesh", numlevel=2, derefine_count=1),
                    "job/problem_id=linear_wave",
                    "parthenon/time/nlim=7",
                )
                self.assert_conserved(run, "1-mom", "2-mom", "3-mom")


class Invariance(StoaTest):
    def assert_same_history(self, wanted, got, ignored=()):
        self.assertEqual(len(got), len(wanted))
        for deviation, cycle, column in history_deviations(wanted, got):
            if column not in ignored:
                self.assertLessEqual(deviation, 1e-12, f"{column} in cycle {cycle}")

    def test_a_reflecting_octant_is_an_eighth_of_the_full_blast(self):
        centred = [*overrides("problem/blast", x1_0=0, x2_0=0), "parthenon/time/nlim=24"]
        centred.append("refinement/threshold_pressure_gradient=0.9")
        full = self.stoa(BOX, *centred, *grid((16, 16, 16), (4, 4, 4)))
        self.assertTrue(full.report["rebuilds"])
        # The wall is the lower boundary along x and z, and the upper one along y.
        octant = self.stoa(
            BOX,
            *centred,
            *grid((8, 8, 8), (4, 4, 4)),
            *overrides("parthenon/mesh", x1min=0, x2max=0, x3min=0),
            *boundaries("reflecting", "reflecting", "reflecting"),
            ranks=3,
        )
        eightfold = [
            row | {name: 8 * row[name] for name in ("nbtotal", "mass", "KE", "tot-E")}
            for row in octant.history
        ]
        self.assert_same_history(full.history, eightfold, ignored=("1-mom", "2-mom", "3-mom"))

    def test_the_block_shape_does_not_change_a_uniform_mesh(self):
        shapes = {
            (1610,): [(1610,), (805,), (5,)],
            (4097,): [(4097,), (17,)],  # one column more than 64 whole tiles
            (135, 35): [(135, 35), (45, 7), (9, 5), (5, 35)],
            (70, 15, 10): [(70, 15, 10), (7, 5, 5), (35, 15, 5)],
        }
        uniform = ["parthenon/mesh/refinement=none", "parthenon/time/nlim=8", "hydro/riemann=hllc"]
        for cells, blocks in shapes.items():
            whole, *others = (self.stoa(BOX, *uniform, *grid(cells, b)).history for b in blocks)
            for block, history in zip(blocks[1:], others, strict=True):
                with self.subTest(block=block):
                    self.assert_same_history(whole, history, ignored=("nbtotal",))

    def test_a_vote_sees_the_far_end_of_a_long_block_along_any_axis(self):
        def blast(d):
            centre = {f"x{e + 1}_0": 0.32 * (e == d) for e in range(3)}
            block = tuple(80 if e == d else 8 for e in range(3))
            settings = [*overrides("problem/blast", **centre), "parthenon/mesh/numlevel=2"]
            return self.stoa(BOX, *grid(block, block), *settings, "parthenon/time/nlim=2").history

        along_x = blast(0)
        self.assertEqual(along_x[0]["nbtotal"], 8)
        for d in (1, 2):
            self.assert_same_history(along_x, blast(d), ignored=("1-mom", "2-mom", "3-mom"))

    def test_four_ghost_layers_give_the_state_of_two(self):
        walls = boundaries(("reflecting", "outflow"), "periodic", "outflow")
        for settings in (
            [*grid((32, 32), (8, 8)), "problem/blast/x1_0=-0.4"],
            [*grid((16, 16, 16), (8, 8, 8)), "parthenon/time/nlim=6", "problem/blast/x2_0=0.3"],
        ):
            two = self.stoa(BOX, *walls, *settings)
            four = self.stoa(BOX, *walls, *settings, "parthenon/mesh/nghost=4", ranks=2)
            self.assertEqual(four.report["config"]["parthenon/mesh"]["nghost"], "4")
            self.assertEqual(four.hash, two.hash)

    def test_the_units_of_density_and_pressure_change_nothing(self):
        def sod(unit, *settings):
            states = {"rho_l": 1, "pres_l": 1, "rho_r": 0.125, "pres_r": 0.1}
            run = self.stoa(
                INPUTS / "sod.in",
                *settings,
                *overrides("problem/sod", **{key: unit * value for key, value in states.items()}),
                *overrides("parthenon/output0", data_format="%.16e"),
                "parthenon/mesh/nghost=3",
                "parthenon/time/tlim=0.05",
            )
            sums = ("mass", "1-mom", "KE", "tot-E")
            return [row | {name: row[name] / unit for name in sums} for row in run.history]

        # Powers of two, near 1e-100 and 1e90, so that no tie in a limiter goes the other way.
        for riemann, reconstruction in (("hlle", "plm"), ("hllc", "ppm"), ("llf", "plm")):
            settings = scheme("vl2", reconstruction, riemann)
            plain = sod(1, *settings)
            for unit in (2.0**-332, 2.0**298):
                with self.subTest(riemann=riemann, unit=unit):
                    self.assert_same_history(plain, sod(unit, *settings))

    def test_scalars_are_passive(self):
        dyed = self.stoa(BOX, "hydro/nscalars=3", "stoa/problem/dye=true")
        self.assert_same_history(self.stoa(BOX).history, dyed.history)

    def test_floors_that_are_never_reached_change_nothing(self):
        floored = self.stoa(BOX, *overrides("hydro", dfloor=1e-6, pfloor=1e-6, vceil=1e3))
        self.assert_same_history(self.stoa(BOX).history, floored.history)


if __name__ == "__main__":
    unittest.main()
