"""A key that a restart, a replay or an output is given is obeyed, or refused by name."""

import unittest

from harness import INPUTS, REFERENCES, ROOT, overrides
from hdf5_case import DUMPS, Hdf5Test, cycles, needs_h5py

FIELDS, RESTARTS = "parthenon/output1/", "parthenon/output2/"
REGION = overrides(
    "parthenon/static_refinement0", level=1, x1min=0.3, x1max=0.4, x2min=0.3, x2max=0.4
)
STATIC, UNIFORM = "parthenon/mesh/refinement=static", "parthenon/mesh/refinement=none"


class Keys(Hdf5Test):
    def assert_each_refused(self, start, refusals):
        for setting, cause in refusals:
            with self.subTest(setting):
                self.assert_refused([*start, setting], setting.replace("=", " = "), cause)


class Restarts(Keys):
    def final(self, *settings, deck=DUMPS):
        return self.stoa(deck, cycles(4), *settings).only("*.final.rhdf")

    def test_a_key_that_cannot_act_is_refused(self):
        self.assert_each_refused(
            ["-r", self.final()],
            [
                ("parthenon/time/start_time=1", "takes its time"),
                ("parthenon/time/ncycle=9", "takes its cycle"),
                ("parthenon/time/dt=1e-9", "next step"),
                ("parthenon/time/dt_init=1e-9", "next step"),
                ("parthenon/time/perf_cycle_offset=2", "has passed"),
                ("job/problem_id=sod", "takes its cells"),
                ("problem/blast/pressure_ratio=7", "takes its cells"),
                ("stoa/mesh/tiles=2", "cannot change"),
                ("refinement/cycles_per_mesh=2", "no effect"),
                ("stoa/load/seed=2", "no effect"),
            ],
        )

    def test_what_only_draws_a_warning_in_a_new_run_is_refused(self):
        run = self.execute("-r", self.final(), "parthenon/mesh/x1rat=2", expect=2)
        self.assertRegex(run.stderr, "error: .*x1rat = 2: would have no effect on this restart")

    def test_what_the_first_run_was_given_can_be_given_again(self):
        settings = [*REGION, "parthenon/time/start_time=0.01", "refinement/cycles_per_mesh=2"]
        whole = self.stoa(DUMPS, *settings, cycles(8))
        same = [*settings, "stoa/problem/dye=false", cycles(8)]
        self.assertEqual(self.restart(self.final(*settings), "-i", DUMPS, *same).hash, whole.hash)

    def test_a_region_that_is_new_changed_or_turned_on_is_refused(self):
        moved = "parthenon/static_refinement0/x1min=0.1"
        for first, then in (
            ([UNIFORM], [STATIC, *REGION]),
            ([STATIC, *REGION], [moved]),
            ([UNIFORM, *REGION], [STATIC]),
        ):
            self.assert_refused(["-r", self.final(*first), *then], "static_refinement0", "its mesh")

    def test_static_goes_on_with_the_files_mesh(self):
        first = self.stoa(DUMPS, cycles(4))
        run = self.restart(first.only("*.final.rhdf"), STATIC, cycles(40))
        again = self.restart(run.only("*.final.rhdf"), cycles(42))
        blocks = {row["nbtotal"] for row in run.history + again.history}
        self.assertEqual(blocks, {first.history[-1]["nbtotal"]})
        self.assertAlmostEqual(again.history[-1]["mass"], first.history[0]["mass"], 13)

    def test_frozen_ghosts_keep_their_width(self):
        linear = [
            "burgers/recon=linear",
            "parthenon/mesh/nghost=2",
            "parthenon/output9/file_type=rst",
        ]
        path = self.final(*linear, deck=REFERENCES / "vibe" / "amr_2d.in")
        self.assert_each_refused(["-r", path], [("parthenon/mesh/nghost=4", "frozen ghosts")])

    def test_a_released_file_opens_whole(self):
        """f553928 wrote it from flicker.in, with keys that are now refused or gone."""
        run = self.restart(ROOT / "tests" / "faults" / "f553928.rhdf")
        self.assertEqual((run.hash, run.stderr), ("5185ad742ac58704", ""))
        onward = self.restart(ROOT / "tests" / "faults" / "f553928.rhdf", cycles(9)).report["run"]
        self.assertEqual(onward["cycles"], 9)
        self.assertAlmostEqual(onward["sums"]["mass"], run.report["run"]["sums"]["mass"], 14)


class Replays(Keys):
    def test_the_command_line_cannot_contradict_the_files(self):
        folder = self.stoa(DUMPS, cycles(1)).folder
        replay = overrides("refinement", type="replay", files=folder / "*.phdf")
        start = ["-i", INPUTS / "mimic.in", *replay, cycles(1)]
        self.assert_each_refused(
            start,
            [
                ("parthenon/meshblock/nx1=16", "files decide"),
                ("parthenon/mesh/x1max=7", "files decide"),
                ("parthenon/mesh/numlevel=5", "files decide"),
                ("parthenon/mesh/derefine_count=5", "files decide"),
                (UNIFORM, "files decide"),
                (REGION[0], "whole mesh"),
                ("refinement/radii=0.1", "no effect"),
            ],
        )
        self.execute(*start, "parthenon/mesh/refinement=adaptive", "parthenon/mesh/nx3=1", ranks=2)


class Outputs(Keys):
    def test_what_an_output_cannot_do_is_refused(self):
        self.assert_each_refused(
            ["-i", DUMPS],
            [
                (FIELDS + "variables=vorticity", "the fields are cons and prim"),
                (FIELDS + "next_n=3", "goes by dt"),
                (FIELDS + "data_format=%g", "no effect"),
                ("parthenon/output0/ghost_zones=true", "no effect"),
                (RESTARTS + "single_precision_output=true", "double precision"),
            ],
        )
        unlinkable = ["-i", DUMPS, FIELDS + "id=a:b"]
        self.assert_each_refused(unlinkable, [(FIELDS + "write_xdmf=true", "cannot link")])

    def test_an_output_that_is_off_takes_any_key(self):
        self.stoa(DUMPS, "-n", FIELDS + "data_format=%g", FIELDS + "dt=-1", "--strict")

    @needs_h5py
    def test_a_restart_file_takes_further_variables(self):
        first = self.stoa(DUMPS, cycles(1), RESTARTS + "variables=prim")
        self.assertLessEqual({"cons", "prim"}, set(self.open(first.only("*.final.rhdf"))))
        self.assertEqual(self.restart(first.only("*.final.rhdf")).hash, first.hash)


if __name__ == "__main__":
    unittest.main()
