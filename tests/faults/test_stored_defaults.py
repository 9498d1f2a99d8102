"""A default that was derived from another key follows that key, wherever the deck was stored."""

import unittest
from pathlib import Path

from harness import StoaTest, build_info, overrides

HERE = Path(__file__).resolve().parent
DUMPS = HERE / "dumps.in"
# Written by release c871d1e from flicker.in, with CRITERION, refinement/type=unset and nlim=0.
RELEASED = HERE / "c871d1e.rhdf"
CRITERION = overrides(
    "parthenon/refinement0", method="derivative_order_1", field="prim", vector_i=4, refine_tol=0.01
)
needs_hdf5 = unittest.skipIf(build_info()["HDF5"] == "none", "needs HDF5")


class ResolvedDecks(StoaTest):
    def resolve(self, text, *arguments):
        deck = self.scratch() / "resolved.in"
        deck.write_text(text)
        return self.stoa(deck, "-n", *arguments)

    def test_changing_a_key_of_the_resolved_deck_is_the_same_as_changing_it_in_the_first(self):
        settings = [*CRITERION, "parthenon/output5/file_type=hst"]
        changes = [
            "stoa/comm/preset=legacy",
            "parthenon/job/problem_id=other",
            "parthenon/mesh/numlevel=4",
            "parthenon/time/tlim=3",
            "parthenon/time/start_time=1",
            "problem/blast/radius_outer=0.3",
            "hydro/riemann=none",
        ]
        again = self.resolve(self.stoa(DUMPS, "-n", *settings).stdout, *changes).stdout
        direct = self.stoa(DUMPS, "-n", *settings, *changes).stdout
        self.assertCountEqual(again.splitlines(), direct.splitlines())
        for line in ("messages = per_boundary", "file = other.report.json", "max_level = 4"):
            self.assertIn(f"\n{line}\n", again)

    def test_the_archive_follows_too(self):
        first = self.stoa(DUMPS, "parthenon/job/archive_parameters=true", "parthenon/time/nlim=0")
        run = self.stoa(first.only("*.archive"), "stoa/comm/preset=legacy")
        self.assertIn("per_boundary messages", run.stdout)

    def test_a_default_that_is_edited_under_its_comment_is_given(self):
        text = self.stoa(DUMPS, "-n").stdout.replace("buffers = pooled", "buffers = fresh")
        self.assertIn("\nbuffers = fresh\n", self.resolve(text, "stoa/comm/preset=legacy").stdout)


@needs_hdf5
class Restarts(StoaTest):
    def levels_after_restart(self, *settings):
        first = self.stoa(DUMPS, "refinement/type=unset", *settings, "parthenon/time/nlim=1")
        more = ["parthenon/mesh/numlevel=4", "parthenon/time/nlim=6"]
        restart = first.only("*.final.rhdf")
        run = self.execute("-r", restart, *more, "parthenon/time/ncycle_out_mesh=6")
        self.assertNotIn("default", run.stderr)
        return run.stdout.count("Physical level = 3")

    def test_the_default_of_max_level_follows_numlevel(self):
        self.assertEqual(self.levels_after_restart(*CRITERION), 1)

    def test_a_given_max_level_stays_though_it_equals_the_default(self):
        given = ["parthenon/refinement0/max_level=2", "hydro/calc_dt_hyp=true"]
        settings = [*CRITERION, *given, "problem/blast/radius_inner=0.1"]
        self.assertEqual(self.levels_after_restart(*settings), 0)

    def test_a_released_file_without_marks_opens_with_every_key_as_it_was_stored(self):
        run = self.execute("-r", RELEASED, "--strict", "parthenon/time/nlim=2")
        self.assertEqual((run.report["run"]["cycles"], run.stderr), (2, ""))
        self.assertEqual(run.report["config"]["parthenon/refinement0"]["max_level"], "2")


if __name__ == "__main__":
    unittest.main()
