"""A run's files alone give a stand-in its message sizes and its meshes."""

import unittest

from harness import DECKS, INPUTS, grid, overrides
from mimic_case import RESTARTS, TORUS, MimicTest, h5py, needs_files

EVERY_MESH = overrides("parthenon/output1", file_type="hdf5", dt=0, write_xdmf="false")


def changes(run):
    return [(r["cycle"], r["blocks_after"]) for r in run.report["rebuilds"]]


@needs_files
class Like(MimicTest):
    def setUp(self):
        keys = ["hydro/nscalars=3", "parthenon/time/nlim=8", "parthenon/job/problem_id=real"]
        keys += [*grid((16, 16), (4, 4)), "parthenon/mesh/derefine_count=1"]
        keys += overrides("refinement", type="sphere", radii="0.3,0.05", cycles_per_radius=3)
        self.real = self.stoa(DECKS / "moving.in", *keys, *EVERY_MESH, *RESTARTS)
        self.file = self.real.only("*.final.rhdf")

    def test_a_replay_like_a_run_has_its_rebuilds_and_its_messages(self):
        series = overrides("refinement", type="replay", files=self.real.folder / "*.phdf")
        settings = [INPUTS / "mimic.in", *series, "--strict"]
        run = self.mimic(*settings, "parthenon/time/nlim=8", like=self.file)
        self.assertIn("# Variables like cons (8)\n", run.stdout)
        self.assertNotIn("stoa: warning", run.stderr)
        self.assert_splits_and_merges(run)
        self.assertEqual(changes(run), changes(self.real))

        def sizes(*arguments):
            text = self.execute(*arguments, "-m", "2").stdout
            return [line for line in text.splitlines() if "ytes" in line or "essages" in line]

        final = ["refinement/type=replay", f"refinement/files={self.file}"]
        wanted = sizes("-r", self.file)
        self.assertTrue(wanted)
        self.assertEqual(sizes("-i", settings[0], *final, f"stoa/mimic/like={self.file}"), wanted)

    def test_a_replay_overrules_the_mesh_of_another_codes_deck(self):
        series = overrides("refinement", type="replay", files=self.file)
        run = self.mimic(TORUS, *series, "parthenon/time/nlim=1")
        self.assertEqual(run.report["run"]["blocks"], self.real.report["run"]["blocks"])

    def test_scalars_tensors_and_faces_count_by_their_shapes(self):
        with h5py.File(self.file, "r+") as file:
            blocks, _, *cells = file["cons"].shape
            shapes = {"rho": cells, "stress": [2, 3, *cells], "B": [3, *(n + 1 for n in cells)]}
            shapes["table"] = [7]
            for name, shape in shapes.items():
                file.create_dataset(name, (blocks, *shape), "f8")
            info = file["Info"].attrs
            for name in [name for name in info if name.startswith("Stoa")]:
                del info[name]
            info["OutputDatasetNames"] = ["cons", *shapes]
        deck = self.mimic(TORUS, "-n", like=self.file, ranks=2).stdout
        self.assertIn("\nvariables = 18\n", deck)
        self.assertIn("\ncomponents = 8, 1, 6, 3\n", deck)
        regrouped = self.mimic(TORUS, "-n", like=self.file, components="9,9").stdout
        self.assertIn("\ncomponents = 9, 9\n", regrouped)

    def test_a_restart_does_not_need_the_file(self):
        whole = self.mimic(TORUS, *RESTARTS, "parthenon/time/nlim=11", like=self.file)
        self.file.unlink()
        self.assertEqual(self.execute("-r", whole.only("*.00001.rhdf")).hash, whole.hash)

    def test_a_file_that_will_not_do_is_named_and_none_is_overwritten(self):
        for keys, words in (
            ({"like": self.real.only("*.final.phdf")}, "it has no fields"),
            ({"like": TORUS}, "not an HDF5 file"),
            ({"like": "absent.rhdf"}, "like = absent.rhdf: No such file"),
            ({"like": self.file, "variables": 5}, "variables = 5: but .* has 8"),
        ):
            self.assertRegex(self.mimic(TORUS, ranks=2, expect=2, **keys).stderr, words)
        same = [*RESTARTS, "parthenon/job/problem_id=real"]
        run = self.mimic(TORUS, *same, like=self.file, folder=self.real.folder, expect=2)
        self.assertIn("could overwrite", run.stderr)


if __name__ == "__main__":
    unittest.main()
