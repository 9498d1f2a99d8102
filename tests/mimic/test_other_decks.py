"""Other codes' decks run unchanged as stand-ins, and nothing passes for their physics."""

import unittest

from harness import DECKS, INPUTS, overrides
from mimic_case import DISK, MIMIC, TORUS, MimicTest, h5py, needs_files

BLAST = DECKS / "box.in"
ONE_CYCLE = "parthenon/time/nlim=1"


def notices(run):
    return [line for line in run.stderr.splitlines() if line.startswith("stoa: warning: mimic")]


class OtherDecks(MimicTest):
    def resolved(self, deck, *settings, **keys):
        return self.mimic(deck, "-n", *settings, **keys).stdout

    def test_what_is_left_out_or_replaced_is_said_once(self):
        run = self.mimic(DISK, "--strict", ranks=2)
        said = "\n".join(notices(run))
        for words in (
            "<parthenon/refinement0>, <gas>, <hydro>, <parthenon/solver>, <cooling>",
            "parthenon/mesh/bc_vars, parthenon/time/dt_min",
            "particles: <parthenon/swarm>, parthenon/output1/swarms",
            "<parthenon/output2> (histogram)",
            "output variables: <parthenon/output1>",
            "ix1_bc = inner_sink by outflow, ox1_bc = user by outflow, ix3_bc = reflect by refl",
            "rk4 by 5 stages",
            "a moving spot",
        ):
            self.assertEqual(said.count(words), 1, f"{words}\n{said}")
        self.assertEqual(run.report["run"]["cycles"], 24)

    def test_the_resolved_deck_needs_no_more_changes(self):
        for deck in (DISK, TORUS):
            saved = self.scratch() / "saved.in"
            saved.write_text(self.resolved(deck))
            again = self.stoa(saved, "-n", "--strict")
            self.assertEqual((again.stdout, notices(again)), (saved.read_text(), []))

    def test_a_deck_without_extents_or_an_end_keeps_its_mesh_and_stops(self):
        run = self.mimic(TORUS, variables=1, stages=1)
        self.assertRegex(run.stderr, "supplies .*x1min = 0, x1max = 1, .*nlim = 100\n")
        self.assertEqual((run.report["run"]["blocks"], run.report["run"]["cycles"]), (11, 100))
        self.assertIn("\nnghost = 4\n", self.resolved(TORUS))
        self.assertIn("\nnlim = -1\n", self.resolved(TORUS, "parthenon/time/tlim=inf"))

    def test_stages_are_the_integrators_unless_given(self):
        for name, stages in (("rk1", 1), ("vl2", 2), ("rk3", 3), ("rk34", 4), ("imex", 2)):
            deck = self.resolved(TORUS, f"parthenon/time/integrator={name}")
            self.assertIn(f"\nstages = {stages}\n", deck)
        self.assertIn("\nstages = 9\n", self.resolved(DISK, stages=9))

    def test_a_criterion_that_stoa_can_follow_is_kept(self):
        self.assertIn("\ntype = moving\n", self.resolved(BLAST))
        sphere = overrides("refinement", type="sphere", radii=1)
        self.assertIn("\ntype = sphere\n", self.resolved(DISK, *sphere))
        own = overrides("parthenon/refinement0", field="mimic", method="derivative_order_1")
        run = self.mimic(DISK, *own, "parthenon/refinement0/refine_tol=0", ONE_CYCLE)
        self.assertEqual(run.report["run"]["blocks"], 16 * 16)

    def test_slips_are_still_caught(self):
        for deck, settings, words in (
            (DISK, ["--strict", "parthenon/mesh/nlim=1"], "nearest known one is parthenon/time/"),
            (DISK, ["--strict", "stoa/mimic/varables=3"], "nearest known one is stoa/mimic/vari"),
            (DISK, ["refinement/type=spere"], "spere: not a valid choice"),
            (DISK, ["stoa/mimic/variables=0"], "variables = 0: must be in [1, 1000]"),
            (TORUS, ["parthenon/meshblock/nx1=5"], "nx1 = 5: must divide"),
        ):
            self.assertIn(words, self.mimic(deck, *settings, expect=2).stderr)

    def test_a_deck_without_a_mesh_is_refused_by_name(self):
        deck = self.scratch() / "forest.in"
        deck.write_text(TORUS.read_text().replace("nx1 = 16\n", ""))
        run = self.mimic(deck, ranks=2, expect=2)
        self.assertRegex(run.stderr, "error: .*parthenon/mesh/nx1: required")

    def test_a_template_of_one_cell_is_refused_for_that_and_not_for_its_boundaries(self):
        deck = self.scratch() / "template.in"
        deck.write_text("<parthenon/mesh>\nnx1 = 1\nnx2 = 1\nnx3 = 1\n")
        self.assertRegex(self.mimic(deck, expect=2).stderr, "error: .*parthenon/mesh/nx1 = 1")

    def test_without_the_key_the_error_names_it(self):
        for deck, *settings in ([DISK], [TORUS], [BLAST, "hydro/fluid=glmmhd"]):
            self.assertRegex(self.stoa(deck, *settings, expect=2).stderr, f"error: .*{MIMIC}\n")
        self.assertNotIn("mimic", self.stoa(BLAST, "hydro/gamma=0", expect=2).stderr)

    def test_its_keys_alone_do_not_choose_it(self):
        run = self.stoa(INPUTS / "sod.in", ONE_CYCLE, "stoa/mimic/work=9")
        self.assertEqual(run.report["run"]["package"], "euler")
        self.assertIn("<stoa/mimic>: has no effect without", run.stderr)

    @needs_files
    def test_log_report_and_files_say_mimic(self):
        run = self.mimic(DISK, ONE_CYCLE, variables=2)
        self.assertIn("# Stand-in: mimic", run.stdout)
        self.assertEqual(run.report["run"]["package"], "mimic")
        self.assertIn("[5]=mimic_total", run.only("*.hst").read_text())
        with h5py.File(run.only("*.final.phdf")) as file:
            self.assertEqual(list(file["Info"].attrs["ComponentNames"]), ["mimic_0", "mimic_1"])
            self.assertIsNone(file["mimic"].compression)
            self.assertEqual(file["Params"].attrs["mimic/stages"], 5)


if __name__ == "__main__":
    unittest.main()
