"""HDF5 and XDMF files: their layout, their values, and the tools that open them."""

import importlib.util
import shutil
import sys
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import DECKS, ROOT, StoaTest, grid, preload
from hdf5_case import (
    BLAST,
    HAS_HDF5,
    NO_FIELDS,
    NO_RESTARTS,
    Hdf5Test,
    cycles,
    files,
    h5py,
    needs_h5py,
    np,
)

FIELDS = "parthenon/output1/"
BOTH = FIELDS + "variables=prim, cons"
ONLY_FINAL = [NO_RESTARTS, cycles(2), FIELDS + "dt=9", "parthenon/time/ncycle=1"]
ONLY_FINAL += [FIELDS + "next_time=9"]
LONG_XDMF = [*grid([2000], [4]), "parthenon/mesh/refinement=none"]
MOVING = [DECKS / "moving.in", "parthenon/mesh/numlevel=2", FIELDS + "file_type=hdf5"]


def datasets(file):
    found = {}
    file.visititems(lambda name, item: found.update({name: item} if hasattr(item, "shape") else {}))
    return found


def volumes(file):
    x, y, z = (np.diff(file["Locations"][axis]) for axis in "xyz")
    return z[:, :, None, None] * y[:, None, :, None] * x[:, None, None, :]


@needs_h5py
class Layout(Hdf5Test):
    def final(self, *arguments, deck=(BLAST,), ranks=1):
        run = self.stoa(*deck, BOTH, *ONLY_FINAL, *arguments, ranks=ranks)
        return run, run.only("*.final.phdf")

    def test_datasets_have_parthenons_shapes_and_types(self):
        run, path = self.final()
        file, n = self.open(path), run.report["run"]["blocks"]
        expected = {
            "Blocks/xmin": ((n, 2), "f8"),
            "Blocks/loc.lx123": ((n, 3), "i8"),
            "Blocks/loc.level-gid-lid-cnghost-gflag": ((n, 5), "i4"),
            "Blocks/derefinement_count": ((n, 1), "i4"),
            "Levels": ((n,), "i8"),
            "LogicalLocations": ((n, 3), "i8"),
            "cons": ((n, 6, 1, 4, 8), "f8"),
            "prim": ((n, 6, 1, 4, 8), "f8"),
        }
        for axis, cells in zip("xyz", (8, 4, 1), strict=True):
            expected[f"Locations/{axis}"] = ((n, cells + 1), "f8")
            expected[f"VolumeLocations/{axis}"] = ((n, cells), "f8")
        self.assertEqual({k: (v.shape, v.dtype) for k, v in datasets(file).items()}, expected)
        self.assertEqual((file["prim"].chunks, file["prim"].compression_opts), ((1, 1, 1, 4, 8), 5))
        info = file["Info"].attrs
        self.assertEqual((info["OutputFormatVersion"], info["StoaFormatVersion"]), (4, 1))
        self.assertEqual((info["BlocksPerPE"].shape, info["NumComponents"].dtype), ((), "u8"))
        names = list(info["ComponentNames"][5:7])
        self.assertEqual(names, ["cons_scalar_density_0", "prim_density"])

    def test_fields_add_up_to_the_history_and_primitives_follow_from_them(self):
        run, path = self.final()
        file = self.open(path)
        cons, prim = (np.moveaxis(file[name][...], 1, 0) for name in ("cons", "prim"))
        for column, values in (("mass", cons[0]), ("tot-E", cons[4])):
            self.assertAlmostEqual((values * volumes(file)).sum(), run.history[-1][column], 13)
        pressure = 0.4 * (cons[4] - 0.5 * (cons[1:4] ** 2).sum(0) / cons[0])
        np.testing.assert_allclose(prim[4], pressure, rtol=1e-14)
        np.testing.assert_allclose(prim[[1, 2, 5]] * cons[0], cons[[1, 2, 5]], rtol=1e-14)

    def test_ghosts_hold_the_neighbours_cells_in_single_precision(self):
        options = ["ghost_zones=true", "single_precision_output=true", "hdf5_compression_level=0"]
        uniform = "parthenon/mesh/numlevel=1"
        plain = self.open(self.final(uniform)[1])
        file = self.open(self.final(uniform, *(FIELDS + o for o in options), ranks=2)[1])
        prim = file["prim"]
        self.assertEqual((prim.shape[2:], prim.dtype, prim.compression), ((1, 8, 12), "f4", None))
        np.testing.assert_array_equal(prim[..., 2:-2, 2:-2], plain["prim"][...].astype("f4"))
        np.testing.assert_array_equal(file["Locations/x"][:, 2:-2], plain["Locations/x"])
        np.testing.assert_array_equal(prim[0, ..., -2:, -2:], prim[3, ..., 2:4, 2:4])  # a corner
        self.check_xdmf(file, "2DRectMesh")

    def test_empty_ranks_and_several_batches_change_nothing(self):
        # Two blocks of 17.3 MB: a batch holds one.
        big = ["hydro/nscalars=995", "stoa/problem/dye=false", "parthenon/mesh/refinement=none"]
        big += ["parthenon/mesh/nx1=72", "parthenon/mesh/nx2=60", "parthenon/meshblock/nx1=36"]
        big += ["parthenon/meshblock/nx2=60", FIELDS + "variables=cons", cycles(0)]
        big += [FIELDS + "hdf5_compression_level=1"]
        one, three = (self.open(self.final(*big, ranks=ranks)[1]) for ranks in (1, 3))
        self.assertEqual(list(three["Info"].attrs["BlocksPerPE"]), [0, 1, 1])
        np.testing.assert_array_equal(one["cons"][:, :6], three["cons"][:, :6])
        self.assertFalse(np.array_equal(one["cons"][0, 4], one["cons"][1, 4]))

    def test_blocks_share_chunks_that_would_be_many_and_the_values_stay(self):
        # 250 blocks of 160 components: chunks of 3 blocks straddle the ranks, and overhang the end.
        tiny = [*grid([1000], [4]), "parthenon/mesh/refinement=none", "hydro/nscalars=155"]
        tiny += [FIELDS + "write_xdmf=false", "problem/blast/radius_outer=0.4"]
        plain = self.open(self.final(*tiny, FIELDS + "hdf5_compression_level=0")[1])
        self.assertGreater(len(np.unique(plain["cons"][:, 4])), 2)
        for ranks in (1, 3):
            run, path = self.final(*tiny, ranks=ranks)
            file = self.open(path)
            self.assertEqual(file["cons"].chunks, (3, 1, 1, 1, 4))
            for name in ("cons", "prim"):
                np.testing.assert_array_equal(file[name], plain[name])
        saved = shutil.copy(path, run.folder / "saved.rhdf")
        self.assertEqual(self.restart(saved, FIELDS + "dt=-1", ranks=2).hash, run.hash)

    def test_a_chunk_that_several_batches_and_ranks_fill_is_whole(self):
        # 30 blocks of 2.6 MB: a batch holds 13, and a chunk 2.
        big = [*grid([9600], [320]), "parthenon/mesh/refinement=none", "hydro/nscalars=995"]
        big += [FIELDS + "write_xdmf=false", FIELDS + "variables=cons", cycles(0)]
        big += ["problem/blast/radius_outer=0.4", FIELDS + "hdf5_compression_level=1"]
        run, path = self.final(*big, ranks=2)
        self.assertEqual(self.open(path)["cons"].chunks, (2, 1, 1, 1, 320))
        saved = shutil.copy(path, run.folder / "saved.rhdf")
        self.assertEqual(self.restart(saved, FIELDS + "dt=-1").hash, run.hash)

    def check_xdmf(self, file, topology):
        """Follows each hyperslab into the HDF5 file, as a reader would."""
        blocks = ElementTree.parse(file.filename + ".xdmf").findall("Domain/Grid/Grid")
        self.assertEqual(len(blocks), len(file["Levels"]))
        names = list(file["Info"].attrs["ComponentNames"])
        for gid, block in enumerate(blocks):
            self.assertEqual(block.find("Topology").get("TopologyType"), topology)
            self.assertEqual([a.get("Name") for a in block.findall("Attribute")], names)
            for slab in block.findall("*/DataItem"):
                selection, source = slab
                name, _, dataset = source.text.rpartition(":")
                self.assertEqual(name, file.filename.rpartition("/")[2])
                data = file[dataset]
                self.assertEqual(source.get("Dimensions").split(), [str(n) for n in data.shape])
                self.assertEqual(int(source.get("Precision")), data.dtype.itemsize)
                start, _, count = np.array(selection.text.split(), int).reshape(3, -1)
                self.assertEqual(start[0], gid)
                self.assertEqual(count.prod(), np.array(slab.get("Dimensions").split(), int).prod())

    def check_yt(self, run, path, left, right):
        import yt

        yt.set_log_level("error")
        data = yt.load(path)
        np.testing.assert_array_equal(data.domain_left_edge.d[: len(left)], left)
        np.testing.assert_array_equal(data.domain_right_edge.d[: len(right)], right)
        file, cells = self.open(path), data.all_data()
        density, x = cells["parthenon", "prim_density"].d, cells["index", "x"].d
        mass = density * cells["index", "cell_volume"].d
        self.assertAlmostEqual(mass.sum(), run.history[-1]["mass"], 12)
        moment = file["prim"][:, 0] * volumes(file) * file["VolumeLocations/x"][...][:, None, None]
        self.assertAlmostEqual((mass * x).sum(), moment.sum(), 12)

    def test_files_from_three_ranks_open_in_2d_and_3d(self):
        name = "parthenon/job/problem_id=a b&c<d"
        cases = [
            ((BLAST,), "2DRectMesh", [-0.6, -0.5], [0.9, 0.5]),
            (MOVING, "3DRectMesh", [-0.5, -0.3, -0.2], [0.5, 0.45, 0.3]),
        ]
        for deck, topology, left, right in cases:
            run, path = self.final(name, deck=deck, ranks=3)
            self.check_xdmf(self.open(path), topology)
            with self.subTest("yt"):
                if not importlib.util.find_spec("yt"):
                    self.skipTest("needs yt")
                self.check_yt(run, path, left, right)

    def test_ranks_that_share_an_xdmf_file_give_the_text_of_one(self):
        one, three = (self.final(*LONG_XDMF, ranks=ranks)[1] for ranks in (1, 3))
        text = Path(f"{three}.xdmf").read_bytes()
        self.assertGreater(len(text), 2 << 20)  # into the third rank's stripe
        self.assertEqual(text, Path(f"{one}.xdmf").read_bytes())
        blocks = ElementTree.fromstring(text).findall("Domain/Grid/Grid")
        self.assertEqual([block.get("Name") for block in blocks], [str(n) for n in range(500)])

        folder = self.scratch()
        link = folder / f"{one.name}.xdmf"
        link.symlink_to("elsewhere")
        self.stoa(BLAST, BOTH, *ONLY_FINAL, *LONG_XDMF, ranks=2, folder=folder)
        self.assertEqual((folder / "elsewhere").read_bytes(), text)

    def test_a_full_disk_under_one_ranks_piece_leaves_no_xdmf_file(self):
        env = preload("hdf5", "file_server") | {"FULL_FOR_JOINERS": 1}
        run = self.stoa(BLAST, BOTH, *ONLY_FINAL, *LONG_XDMF, ranks=2, env=env, expect=1)
        self.assertEqual(run.stderr.count("final.phdf.xdmf: No space left on device"), 1)
        self.assertEqual(files(run.folder, "*.xdmf*"), [])

    def test_a_name_that_xdmf_cannot_link_to_gets_a_warning_and_no_xdmf(self):
        for key, name in (("parthenon/job/problem_id", "a:b"), (FIELDS + "id", "a|b")):
            run, _ = self.final(f"{key}={name}")
            self.assertIn(f"{key} = {name}: <parthenon/output1> gets no XDMF", run.stderr)
            self.assertEqual(files(run.folder, "*.xdmf"), [])

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_plot_shows_the_blast_where_it_is(self):
        from matplotlib.image import imread

        run, path = self.final()

        def plot(*arguments, **options):
            tool = ROOT / "tools" / "stoa-plot"
            return self.execute(tool, path, *arguments, program=sys.executable, **options)

        self.assertIn("prim_pressure", plot("--color", "nothing", expect=2).stderr)
        plot("--color", "pressure", "--no-blocks", "--bare", "-o", "p.png", folder=run.folder)
        image = imread(run.folder / "p.png")[..., :3].sum(2)
        rows, columns = np.nonzero(image > 0.5 * (image.min() + image.max()))
        self.assertAlmostEqual(-0.6 + 1.5 * columns.mean() / image.shape[1], 0.1, delta=0.02)
        self.assertAlmostEqual(0.5 - rows.mean() / image.shape[0], -0.07, delta=0.02)

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_plot_holds_its_colour_range_across_frames(self):
        from matplotlib import colormaps
        from matplotlib.image import imread

        folder, path = self.scratch(), self.final()[1]
        for name, value in (("a", 1), ("b", 2), ("c", 5)):
            shutil.copy(path, folder / f"{name}.phdf")
            with h5py.File(folder / f"{name}.phdf", "r+") as file:
                file["prim"][...] = value

        def plot(*arguments, expect=0):
            tool = [ROOT / "tools" / "stoa-plot", "--bare", "--no-blocks", "--dpi=20", "-o", "out"]
            tool += ["--color", "pressure"]
            self.execute(*tool, *arguments, program=sys.executable, folder=folder, expect=expect)

        for arguments, fraction in ((["a.phdf", "c.phdf"], 0.25), (["--vmin=0", "--vmax=4"], 0.5)):
            plot("b.phdf", *arguments)
            pixel = imread(folder / "out" / "b.png")[10, 10]
            np.testing.assert_allclose(pixel, colormaps["inferno"](fraction), atol=0.01)
        plot("b.phdf", "--vmin=3", expect=2)


class Schedule(Hdf5Test):
    def test_files_are_numbered_and_labelled_as_in_parthenon(self):
        options = ["dt=0", "file_number_width=2", "use_final_label=false", "write_xdmf=false"]
        folder = self.scratch()
        (folder / "output_now").touch()
        self.stoa(BLAST, cycles(2), *(FIELDS + option for option in options), folder=folder)
        expected = [f"run.prim.{label}.phdf" for label in ("00", "01", "02", "now")]
        expected += [f"run.restart.{label}.rhdf" for label in ("00000", "final", "now")]
        self.assertEqual(files(folder, "*"), sorted([*expected, "run.out0.hst", "run.report.json"]))

    def test_output_now_is_honoured_in_mid_run_and_looked_for_once_a_second(self):
        endless = [cycles(-1), "parthenon/time/tlim=1e9", "parthenon/time/ncycle_out=0"]
        endless += [NO_RESTARTS, FIELDS + "dt=1e9", "parthenon/mesh/refinement=none", "-t", "0:1:0"]
        started = time.monotonic()
        run = self.start("-i", BLAST, *endless, env=preload("hdf5", "file_server"))
        looks = run.folder / "looks"
        for awaited, request in ((looks, True), (run.folder / "run.prim.now.phdf", False)):
            while not awaited.exists():
                self.assertIsNone(run.process.poll())
                time.sleep(0.02)
            if request:
                (run.folder / "output_now").touch()
        run.process.terminate()
        self.assertEqual(run.wait().code, 0)
        self.assertFalse((run.folder / "output_now").exists())
        self.assertIn(looks.stat().st_size, range(2, 2 + int(time.monotonic() - started)))

    def test_writing_files_leaves_the_answer_alone(self):
        ghosts = [FIELDS + "ghost_zones=true", FIELDS + "dt=0.004"]
        self.assertEqual(self.stoa(BLAST, *ghosts).hash, self.stoa(BLAST, NO_FIELDS).hash)

    def test_two_outputs_cannot_share_their_names(self):
        clash = ["parthenon/output2/file_type=hdf5", "parthenon/output2/id=prim"]
        self.assert_refused(["-i", BLAST, *clash], "parthenon/output1", "same name")


@unittest.skipIf(HAS_HDF5, "needs a build without HDF5")
class WithoutHdf5(StoaTest):
    def test_restart_files_are_refused_and_a_decks_field_files_are_skipped(self):
        self.assertIn(
            f"no HDF5; to run without it, add {NO_RESTARTS}", self.stoa(BLAST, expect=2).stderr
        )
        self.stoa(BLAST, NO_RESTARTS, "parthenon/output3/file_type=hdf5", expect=2)
        run = self.stoa(BLAST, NO_RESTARTS, cycles(1), ranks=2)
        self.assertEqual(run.stderr.count("no HDF5"), 1)
        self.assertEqual(files(run.folder, "*"), ["run.out0.hst", "run.report.json"])
        self.assertEqual(run.history[-1]["cycle"], 1)

    def test_restart_and_replay_are_refused_for_want_of_hdf5(self):
        file = BLAST.with_name("version_1.rhdf")
        replay = ["-i", BLAST, "refinement/type=replay", f"refinement/files={file}"]
        for arguments in (["-r", file], replay):
            self.assertIn("no HDF5", self.execute(*arguments, expect=2).stderr)


if __name__ == "__main__":
    unittest.main()
