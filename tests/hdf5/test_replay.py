"""Replay visits the meshes of a series of files."""

import itertools
import unittest

from harness import DECKS
from hdf5_case import BLAST, NO_RESTARTS, Hdf5Test, as_athenapk, cycles, files, needs_h5py, np

MESH_ONLY = ["parthenon/output1/file_type=hdf5", "parthenon/output1/dt=0"]
MESH_ONLY += ["parthenon/output1/write_xdmf=false"]


def replay(pattern):
    """The deck is 3D and the series 2D, so all of the mesh must come from the files."""
    return [DECKS / "moving.in", "refinement/type=replay", f"refinement/files={pattern}"]


def block_counts(run):
    return [int(row["nbtotal"]) for row in run.history]


class Replay(Hdf5Test):
    def setUp(self):
        """Three meshes of three levels, each far from the last: a small disc, a large one, none."""
        self.series = self.scratch()
        self.sizes = []
        for time, name, radius in ((0, "9", 0.05), (1, "10", 0.3), (2, "11", 0)):
            sphere = ["refinement/type=sphere", f"refinement/radii={radius}"]
            timing = [cycles(0), "parthenon/time/ncycle=1", f"parthenon/time/start_time={time}"]
            names = [f"parthenon/output1/id={name}", "parthenon/output1/next_time=9"]
            run = self.stoa(BLAST, NO_RESTARTS, *sphere, *timing, *names, folder=self.series)
            self.sizes.append(run.report["run"]["blocks"])
        self.replay = replay(self.series / "*.phdf*")

    @needs_h5py
    def test_meshes_are_visited_in_order_of_time_one_level_a_cycle(self):
        run = self.stoa(*self.replay, *MESH_ONLY, cycles(7), "--strict")
        visited = [self.open(run.folder / name) for name in files(run.folder)]

        def leaves(file):
            return np.c_[file["Levels"], file["LogicalLocations"]].tolist()

        wanted = [leaves(self.open(self.series / f"run.{n}.final.phdf")) for n in (9, 10, 11)]
        order = [wanted.index(leaves(file)) for file in visited if leaves(file) in wanted]
        self.assertEqual([index for index, _ in itertools.groupby(order)], [0, 1, 2])
        depths = [file["Info"].attrs["MaxLevel"] for file in visited]
        self.assertEqual([depth for depth, _ in itertools.groupby(depths)], [2, 1, 0])

    def test_the_files_replace_a_decks_tiles_as_they_do_its_domain(self):
        deck = self.scratch() / "tiled.in"
        deck.write_text("<stoa/mesh>\ntiles = 2\n" + self.replay[0].read_text())
        run = self.stoa(deck, *self.replay[1:], cycles(0))
        self.assertEqual(run.report["run"]["blocks"], self.sizes[0])
        self.assert_refused(["-i", *self.replay, "stoa/mesh/tiles=2"], "tiles", "files decide")

    def test_the_series_is_never_overwritten(self):
        before = {path: path.read_bytes() for path in self.series.glob("*.phdf")}
        own_name = [
            *MESH_ONLY,
            "parthenon/job/problem_id=run",
            "parthenon/output1/id=10",
            cycles(1),
        ]
        run = self.stoa(*self.replay, *own_name, folder=self.series, ranks=2, expect=2)
        self.assertRegex(run.stderr, r"overwrite .*run\.10\.final\.phdf.*-d")
        self.stoa(*self.replay, *own_name, "-d", "elsewhere", folder=self.series)
        self.assertEqual({path: path.read_bytes() for path in self.series.glob("*.phdf")}, before)

    def test_ranks_and_a_restart_change_nothing(self):
        cyclic = [*self.replay, "refinement/repeat=true", "refinement/cycles_per_mesh=3"]
        whole = self.stoa(*cyclic)
        stays = [(size, len(list(rows))) for size, rows in itertools.groupby(block_counts(whole))]
        self.assertEqual([size for size, steps in stays if steps == 3][:4], (self.sizes * 2)[:4])
        part = self.stoa(*cyclic, "parthenon/output1/file_type=rst", cycles(6), ranks=3)
        run = self.restart(part.only("*.final.rhdf"), cycles(20))
        self.assertEqual((run.hash, block_counts(run)), (whole.hash, block_counts(whole)[7:]))

    @needs_h5py
    def test_another_codes_fields_and_boundaries_do_not_matter(self):
        def foreign(file):
            del file["prim"], file["Blocks"], file["Input"]
            file["c.c.bulk.rho"] = [1.0]
            file["Info"].attrs["BoundaryConditions"] = ["user"] * 6

        path = self.rewritten(self.series / "run.10.final.phdf", as_athenapk, foreign)
        run = self.stoa(*replay(path), cycles(2), "hydro/nscalars=3")
        self.assertEqual(block_counts(run), [self.sizes[1]] * 3)

    def test_m_shows_the_largest_mesh_and_a_bad_series_is_refused(self):
        survey = self.stoa(*self.replay, "-m", "4").stdout
        self.assertIn(f"Total number of MeshBlocks = {max(self.sizes)}\n", survey)
        self.assert_refused(["-i", *replay("nothing*")], "refinement/files", "no output file")
        self.stoa(BLAST, NO_RESTARTS, cycles(0), "parthenon/mesh/nx2=8", folder=self.series)
        self.assert_refused(["-i", *self.replay], "run.prim.00000.phdf", "nx2 = 8", ranks=2)


if __name__ == "__main__":
    unittest.main()
