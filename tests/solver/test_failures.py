"""A run that cannot go on says why, once, and every rank exits."""

import re
import unittest

from harness import DECKS, StoaTest, boundaries, grid, overrides

BOX = DECKS / "box.in"
# Two streams part at x = 0.25, in the last rank's blocks, faster than the step can follow.
VACUUM = [
    *grid((64,), (8,)),
    *boundaries("outflow"),
    "job/problem_id=sod",
    "parthenon/mesh/refinement=none",
    *overrides("problem/sod", x_discont=0.25, rho_r=1, pres_r=1, u_l=-1, u_r=4),
]


class Failures(StoaTest):
    def error_of(self, deck, *arguments, expect, ranks=3):
        self.failed = self.stoa(deck, *arguments, expect=expect, ranks=ranks)
        errors = re.findall(r"^stoa: error: (.*)", self.failed.stderr, re.MULTILINE)
        self.assertEqual(len(errors), 1, self.failed.stderr)
        self.assertNotIn("zone-cycles/wallsecond", self.failed.stdout)
        return errors[0]

    def test_a_bad_deck_names_file_line_and_cause(self):
        lines = BOX.read_text().splitlines()
        for good, bad, cause, ranks in (
            ("nx1 = 32", "nx1 = 32abc", "not an integer", 3),
            ("riemann = hlle", "riemann = roe", "hlle, hllc, llf", 2),
            ("gamma = 1.4", "gamma 1.4", "key = value", 1),
            ("nx2 = 4", "nx2 = 6", "divide", 1),
            ("reconstruction = plm", "reconstruction = mp5", "dc, plm", 1),
            ("derefine_count = 2", "deref_count = 2", "derefine_count", 2),
        ):
            with self.subTest(bad):
                deck = self.scratch() / "bad.in"
                deck.write_text("\n".join(bad if line == good else line for line in lines))
                error = self.error_of(deck, "--strict", expect=2, ranks=ranks)
                self.assertIn(f"bad.in:{lines.index(good) + 1}: ", error)
                self.assertIn(cause, error)
                self.assertEqual(list(self.failed.folder.iterdir()), [])

    def test_a_missing_deck_is_named(self):
        self.assertRegex(self.error_of("absent.in", expect=2), "absent.in.*No such file")

    def test_an_unknown_key_is_one_warning(self):
        run = self.stoa(BOX, "parthenon/mesh/nlim=1", "parthenon/time/nlim=1", ranks=3)
        self.assertRegex(run.stderr, r"\Astoa: warning: .*parthenon/time/nlim\n\Z")

    def test_a_report_that_cannot_be_written_is_refused_before_the_run(self):
        error = self.error_of(BOX, "stoa/report/file=absent/report.json", expect=2)
        self.assertIn("absent/report.json", error)
        self.assertNotIn("cycle=", self.failed.stdout)

    def test_negative_density_names_cycle_block_and_cell(self):
        for integrator, stage in (("rk1", ""), ("rk2", " after stage 1")):
            with self.subTest(integrator):
                step = overrides("parthenon/time", integrator=integrator, dt_force=0.006)
                self.assertIn(
                    f"negative or zero density in cycle 0{stage}: block 6 (level 0, rank 2), "
                    "cell (0, 0, 0) at (0.257812, 0, 0)",
                    self.error_of(BOX, *VACUUM, *step, expect=1),
                )
                self.assertRegex(self.failed.report["run"]["status"], "^failed: negative")
                self.assertIsNone(self.failed.report["run"]["state_hash"])

    def test_floors_carry_the_same_run_through(self):
        floors = overrides("hydro", dfloor=0.1, pfloor=0.01, vceil=5)
        step = overrides("parthenon/time", dt_init=0.006, dt_init_force="true")
        self.assertEqual(self.stoa(BOX, *VACUUM, *floors, *step).history[-1]["cycle"], 40)

    def test_a_nan_names_cycle_block_and_cell_even_with_floors(self):
        overflow = ["problem/sod/pres_r=1e305", "problem/sod/rho_r=1e-10"]
        for floors in ([], overrides("hydro", dfloor=1e-12, pfloor=1e-12)):
            with self.subTest(floors):
                self.assertRegex(
                    self.error_of(BOX, *VACUUM, *overflow, *floors, expect=1),
                    r"NaN or infinite value in cycle 0.*: block [56] .* cell \(\d, 0, 0\)",
                )

    def test_a_scalar_that_overflows_is_named_though_the_gas_is_sound(self):
        drift = [
            *grid((32,), (8,)),
            "job/problem_id=advection",
            "parthenon/mesh/refinement=none",
            *overrides("problem/advection", rho_radius=0, p0=1, vx=1, vy=0, vz=0),
            *overrides("parthenon/time", dt_force=1, nlim=300, tlim=1e9),
            *overrides("hydro", riemann="hllc", nscalars=2),
            "stoa/problem/dye=on",
        ]
        self.assertRegex(
            self.error_of(BOX, *drift, expect=1),
            r"^NaN or infinite scalar in cycle \d+: block \d .* has scalar 1 = -?(inf|nan)",
        )

    def test_an_unstable_adaptive_run_fails_in_one_cell_on_any_rank_count(self):
        errors = {
            re.sub(r"rank \d", "", self.error_of(BOX, "parthenon/time/cfl=1.2", expect=1, ranks=n))
            for n in (1, 4)
        }
        self.assertEqual(len(errors), 1, errors)
        self.assertRegex(errors.pop(), r"in cycle [1-9]\d*.*: block \d+ .* cell \(")

    def test_a_step_that_stays_out_of_bounds_ends_the_run(self):
        bound = overrides("parthenon/time", dt_min=0.5, dt_min_cycle_limit=3)
        self.assertRegex(self.error_of(BOX, *bound, expect=1, ranks=2), "cycle 2: .*dt_min")
        self.assertIn("dt_max", self.error_of(BOX, "parthenon/time/dt_max=1e-9", expect=1, ranks=1))


if __name__ == "__main__":
    unittest.main()
