"""A bad file gets one line, and a bad disk damages no file."""

import shutil
import unittest

from harness import STOA, preload
from hdf5_case import BLAST, HERE, NO_FIELDS, Hdf5Test, cycles, files, h5py, needs_h5py

GOOD = HERE / "version_1.rhdf"
FINAL = "run.restart.final.rhdf"


def set_info(name, value):
    return lambda file: file["Info"].attrs.create(name, value)


def set_entry(name, index, value):
    return lambda file: file[name].__setitem__(index, value)


class Reading(Hdf5Test):
    def holding(self, content):
        path = self.scratch() / "bad.rhdf"
        path.write_bytes(content)
        return path

    def test_missing_truncated_and_foreign_files(self):
        whole = GOOD.read_bytes()
        self.assert_refused(["-r", "absent.rhdf"], "absent.rhdf", "No such file")
        self.assert_refused(["-r", self.holding(b"<job>\n" * 99)], "not an HDF5 file")
        for size in (0, 20, len(whole) - 1):
            self.assert_refused(["-r", self.holding(whole[:size])], "bad.rhdf", "truncated")
        self.assert_refused(["-r", self.holding(whole[:9000])], "truncated", ranks=3)

    @needs_h5py
    def test_wrong_metadata_is_named(self):
        for change, words in [
            (set_info("StoaFormatVersion", 2), "newer Stoa"),
            (set_info("OutputFormatVersion", 5), "newer Parthenon"),
            (lambda file: file.__delitem__("Info"), "not a Parthenon one"),
            (lambda file: file.move("cons", "U"), "no /cons"),
            (set_info("NumMeshBlocks", 2**30), "NumMeshBlocks"),
            (set_info("MeshBlockSize", [0, 4, 1]), "MeshBlockSize is 0"),
            (set_info("RootGridSize", [24, 16]), "RootGridSize"),
            (set_info("Time", "noon"), "/Info/Time"),
            (set_info("dt", float("nan")), "time step"),
            (set_entry("Levels", 3, 2**40), "block 3 is on level"),
            (set_entry("LogicalLocations", 1, 0), "overlap"),
            (set_entry("Blocks/derefinement_count", 2, -5), "derefinement count of -5"),
            (set_entry("cons", (4, 0), -1), "negative or zero density"),
        ]:
            self.assert_refused(["-r", self.rewritten(GOOD, change)], "version_1.rhdf", words)

    @needs_h5py
    def test_cells_damaged_on_one_rank_stop_all(self):
        with h5py.File(GOOD) as file:
            cons = file["cons"]
            chunk = cons.id.get_chunk_info_by_coord((len(cons) - 1, 4, 0, 0, 0))
        content = bytearray(GOOD.read_bytes())
        content[chunk.byte_offset + chunk.size - 1] ^= 1
        self.assert_refused(["-r", self.holding(content)], "/cons is damaged", ranks=2)


class Writing(Hdf5Test):
    def setUp(self):
        """Each test fails to replace this file, and must leave it as it was."""
        self.folder = self.stoa(BLAST, NO_FIELDS, cycles(1)).folder
        self.earlier = (self.folder / FINAL).read_bytes()
        self.onward = ["-r", FINAL, cycles(2)]

    def assert_failed_cleanly(self, run):
        self.assertEqual(run.code, 1, run.stderr)
        self.assertIn(f"stoa: error: cannot write {FINAL}", run.stderr)
        self.assertNotIn("HDF5-DIAG", run.stderr)
        self.assertIn(f"failed: cannot write {FINAL}", run.report["run"]["status"])
        self.assertEqual((self.folder / FINAL).read_bytes(), self.earlier)
        self.assertEqual(files(self.folder, "*.rhdf.*.part"), [])
        run.only("*.report.json").unlink()

    def on_bad_disk(self, plan, ranks, *arguments):
        env = preload("hdf5", "bad_disk") | {"BAD_DISK": plan}
        return self.start(*self.onward, *arguments, folder=self.folder, ranks=ranks, env=env).wait()

    @unittest.skipUnless(shutil.which("prlimit"), "needs prlimit")
    def test_a_file_size_limit_is_met_before_hdf5_writes(self):
        limited = [f"--fsize={len(self.earlier) // 2}", STOA, *self.onward]
        run = self.start(*limited, program="prlimit", folder=self.folder).wait()
        if "Setup complete" not in run.stdout:
            self.skipTest("this MPI needs larger files to start")
        self.assertIn("File too large", run.stderr)
        self.assert_failed_cleanly(run)

    def test_a_full_disk_stops_three_ranks_with_one_line(self):
        run = self.on_bad_disk("0 0 full", 3)
        self.assertEqual(run.stderr.count("No space left on device"), 1)
        self.assert_failed_cleanly(run)

    def test_a_failing_disk_on_one_rank_stops_all(self):
        for plan, ranks in (("0 3 fail", 1), ("0 20 once", 1), ("1 0 fail", 2)):
            with self.subTest(plan=plan, ranks=ranks):
                self.assert_failed_cleanly(self.on_bad_disk(plan, ranks))

    def test_a_kill_leaves_nothing_half_written_under_a_final_name(self):
        names = files(self.folder)
        for ranks in (1, 2):
            self.assertNotEqual(self.on_bad_disk("0 5 kill", ranks).code, 0)
            self.assertEqual(files(self.folder), names)
            self.assertEqual((self.folder / FINAL).read_bytes(), self.earlier)
        self.execute(*self.onward, folder=self.folder)


if __name__ == "__main__":
    unittest.main()
