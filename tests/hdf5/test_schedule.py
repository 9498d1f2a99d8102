"""When outputs are written, and what a restart does to the schedule."""

import re
import shutil
import unittest

from harness import STOA
from hdf5_case import DUMPS, Hdf5Test, as_athenapk, cycles, files, needs_h5py, numbered

FIELDS = "parthenon/output1/"
FIRST, FINAL = "d.rst.00001.rhdf", "d.rst.final.rhdf"  # of cycles 5 and 20


def as_later_parthenon(prefix):
    """Moves each output's state from the deck to /Params, with the time of the last one written."""

    def change(file):
        as_athenapk(file)
        blocks = re.split(r"(?m)^(?=<)", file["Input"].attrs["File"])
        for index, block in enumerate(blocks):
            if not (header := re.match(r"<parthenon/output(\d)>", block)):
                continue
            keys = dict(re.findall(r"(?m)^(\w+) = (.*)", block))
            dt, dn = float(keys["dt"]), int(keys["dn"])
            state = {
                "file_number": int(keys["file_number"]),
                "last_time": float(keys["next_time"]) - dt if dt >= 0 else 0.0,
                "last_n": int(keys["next_n"]) - dn if dn >= 0 else 0,
            }
            for name, value in state.items():
                file["Params"].attrs[f"Outputs/{prefix}{header[1]}/{name}"] = value
            blocks[index] = re.sub(r"(?m)^(next_time|next_n|file_number) = .*\n", "", block)
        file["Input"].attrs["File"] = "".join(blocks)

    return change


@needs_h5py
class Intervals(Hdf5Test):
    def test_dn_counts_cycles_across_a_restart(self):
        by_cycle = ["parthenon/output3/file_type=hdf5", "parthenon/output3/dn=4", "--strict"]
        folder = self.stoa(DUMPS, *by_cycle, cycles(8)).folder
        self.restart(FINAL, cycles(14), folder=folder)
        self.assertEqual(numbered(folder, "out3"), {0: 0, 1: 4, 2: 8, 3: 12})

    def test_the_first_output_is_when_the_deck_says_whatever_the_start(self):
        late, negative = "parthenon/time/start_time=1", "parthenon/time/start_time=-1"
        for settings, expected in [
            ([FIELDS + "next_time=0.0069"], [0, 7, 12, 17]),
            ([late, "parthenon/time/tlim=2", FIELDS + "next_time=1.0069"], [0, 7, 12, 17]),
            ([FIELDS + "next_time=-0.4929"], [0, 2, 7, 12, 17]),
            ([negative, FIELDS + "next_time=-0.9931", "parthenon/time/ncycle=3"], [10, 15]),
            ([FIELDS + "dt=-1", FIELDS + "dn=6", FIELDS + "next_n=4"], [0, 4, 10, 16]),
        ]:
            with self.subTest(settings):
                whole = numbered(self.stoa(DUMPS, *settings).folder)
                self.assertEqual(whole, dict(enumerate(expected)))
                folder = self.stoa(DUMPS, *settings, cycles(13)).folder
                self.restart(FINAL, cycles(20), folder=folder)
                self.assertEqual(numbered(folder), whole)

    def test_a_first_time_that_is_given_again_on_restart_adds_no_file(self):
        first = FIELDS + "next_time=0.0069"
        folder = self.stoa(DUMPS, first, cycles(13)).folder
        self.restart(FINAL, first, cycles(20), folder=folder)
        self.assertEqual(numbered(folder), {0: 0, 1: 7, 2: 12, 3: 17})

    def test_a_negative_tlim_does_not_turn_an_output_off(self):
        times = ["parthenon/time/start_time=-2", "parthenon/time/tlim=-1", cycles(2)]
        run = self.stoa(DUMPS, *times, "parthenon/output3/file_type=rst")
        self.assertEqual(files(run.folder, "*out3*hdf"), ["d.out3.00000.rhdf", "d.out3.final.rhdf"])

    def test_include_in_final_leaves_out_the_last_file(self):
        run = self.stoa(DUMPS, cycles(2), FIELDS + "include_in_final=false")
        self.assertEqual(files(run.folder, "*final*hdf"), [FINAL])

    def test_dt_and_dn_together_are_refused(self):
        self.assert_refused(["-i", DUMPS, FIELDS + "dn=4"], "output1/dn", "dt is on too")

    def test_a_changed_interval_takes_effect_at_once_and_without_a_burst(self):
        for before, after, expected in [
            (["dt=1"], ["dt=0.0029"], {1: 18, 2: 21, 3: 24}),
            ([], ["dt=0.0079"], {4: 23}),
            (["dt=-1"], ["dt=0.0049"], {0: 15, 1: 20}),
            (["dt=-1", "dn=100"], ["dn=4"], {1: 16, 2: 20, 3: 24}),
            ([], ["dt=-1", "dn=5"], {4: 16, 5: 20}),
            (["dt=1"], ["dt=0.0049", "next_time=0.0215"], {1: 22}),
        ]:
            with self.subTest(before=before, after=after):
                first = self.stoa(DUMPS, cycles(16), *(FIELDS + key for key in before))
                keys = [FIELDS + key for key in after]
                run = self.restart(first.only("d.rst.00003.rhdf"), cycles(25), *keys)
                self.assertEqual(numbered(run.folder), expected)

    def test_an_output_that_was_off_for_a_while_does_not_make_up_for_it(self):
        paused = self.restart(self.stoa(DUMPS, cycles(6)).only(FIRST), FIELDS + "dt=-1", cycles(21))
        run = self.restart(paused.only(FINAL), FIELDS + "dt=0.0049", cycles(31))
        self.assertEqual(numbered(run.folder), {2: 21, 3: 25, 4: 30})

    def test_the_report_has_the_schedule_at_the_start_and_a_file_the_one_to_go_on_with(self):
        run = self.stoa(DUMPS, cycles(6), FIELDS + "file_type=HDF5")
        at_start = run.report["config"]["parthenon/output1"]
        later = self.restart(run.only(FIRST)).report["config"]["parthenon/output1"]
        for keys, expected in ((at_start, (0, 0)), (later, (2, 0.0098))):
            self.assertEqual((int(keys["file_number"]), float(keys["next_time"])), expected)
            self.assertEqual(keys["file_type"], "hdf5")

    def test_a_later_parthenons_file_goes_on_with_its_numbers_times_and_history(self):
        whole = self.stoa(DUMPS, "parthenon/output3/file_type=hdf5", "parthenon/output3/dn=4")
        for prefix, ranks in (("", 2), ("output", 1)):
            path = self.rewritten(whole.only("d.rst.00002.rhdf"), as_later_parthenon(prefix))
            shutil.copy(whole.only("*.hst"), path.parent)
            run = self.restart(path, folder=path.parent, ranks=ranks)
            self.assertEqual(numbered(run.folder), {3: 15})
            self.assertEqual(numbered(run.folder, "out3"), {3: 12, 4: 16})
            self.assertEqual([row["cycle"] for row in run.history], list(range(21)))
            self.assertEqual(run.hash, whole.hash)


class OtherTypes(Hdf5Test):
    def test_a_type_that_stoa_lacks_is_skipped_if_off_and_refused_if_on(self):
        for kind in ("ascent", "histogram", "openpmd"):
            block = ["-i", DUMPS, cycles(0), f"parthenon/output3/file_type={kind}", "--strict"]
            run = self.execute(*block, "parthenon/output3/dt=-1")
            self.assertEqual((run.stderr, files(run.folder, "*out3*")), ("", []))
            self.assert_refused(block, kind, "dt = -1")


@needs_h5py
class Failures(Hdf5Test):
    def test_the_restart_writes_the_output_that_failed(self):
        whole = self.stoa(DUMPS)
        for name in ("d.prim.00002.phdf", "d.prim.00002.phdf.xdmf", "d.rst.00002.rhdf"):
            with self.subTest(name):
                folder = self.scratch()
                (folder / name).mkdir()
                self.assertIn(name, self.stoa(DUMPS, folder=folder, expect=1).stderr)
                (folder / name).rmdir()
                run = self.restart(FINAL, folder=folder)
                self.assertEqual(files(folder, "*"), files(whole.folder, "*"))
                for kind in ("prim", "rst"):
                    self.assertEqual(numbered(folder, kind), numbered(whole.folder, kind))
                self.assertEqual(run.history, whole.history)

    @unittest.skipUnless(shutil.which("prlimit"), "needs prlimit")
    def test_a_history_that_cannot_grow_ends_in_a_whole_row(self):
        only_history = ["-i", DUMPS, FIELDS + "dt=-1", "parthenon/output2/dt=-1"]
        run = self.start("--fsize=1024", STOA, *only_history, program="prlimit").wait()
        if "Setup complete" not in run.stdout:
            self.skipTest("this MPI needs larger files to start")
        self.assertEqual(run.code, 1)
        self.assertIn("cannot write d.out0.hst", run.stderr)
        text = run.only("*.hst").read_text()
        self.assertRegex(text, r"\n\Z")
        self.assertTrue(self.execute(*only_history).only("*.hst").read_text().startswith(text))
        self.assertGreater(len(run.history), 3)


if __name__ == "__main__":
    unittest.main()
