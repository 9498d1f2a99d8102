"""A run that stops and goes on is the run that never stopped."""

import signal
import time
import unittest

from harness import DECKS, REFERENCES, read_history
from hdf5_case import (
    BLAST,
    HERE,
    NO_FIELDS,
    NO_RESTARTS,
    Hdf5Test,
    as_athenapk,
    cycles,
    files,
    needs_h5py,
)

FINAL = "run.restart.final.rhdf"
FIRST = "run.restart.00001.rhdf"
RESTARTS = ["parthenon/output2/file_type=rst", "parthenon/output2/id=restart"]


def block_counts(run):
    return [line for line in run.stdout.splitlines() if line.startswith("Number of MeshBlocks")]


class RestartTest(Hdf5Test):
    def assert_same_history(self, actual, expected):
        for column in ("cycle", "time", "dt", "nbtotal"):
            self.assertEqual([row[column] for row in actual], [row[column] for row in expected])
        for row, other in zip(actual, expected, strict=True):
            for column, value in row.items():
                self.assertAlmostEqual(value, other[column], delta=1e-13)


class Exactness(RestartTest):
    def test_stopping_on_three_ranks_and_going_on_with_one_two_and_five(self):
        whole = self.stoa(BLAST, NO_FIELDS)
        # The first stop falls on a cycle whose numbered file is due.
        due = next(int(row["cycle"]) for row in whole.history if row["time"] >= 0.05)
        folder = self.stoa(BLAST, NO_FIELDS, cycles(due), ranks=3).folder
        tuning = ["stoa/comm/preset=legacy", "stoa/limits/max_blocks=500"]
        for ranks, stop, more in ((1, 45, []), (2, 55, tuning), (5, 60, [])):
            run = self.restart(FINAL, cycles(stop), *more, folder=folder, ranks=ranks)
            self.assertNotIn("stoa: warning", run.stderr)
        self.assertEqual((run.hash, block_counts(run)), (whole.hash, block_counts(whole)))
        self.assertEqual(files(folder, "*"), files(whole.folder, "*"))
        self.assert_same_history(run.history, whole.history)
        self.assertEqual(run.only("*.hst").read_text().count("History data"), 1)

    def test_an_older_file_cuts_the_history_back_and_keeps_a_copy(self):
        whole = self.stoa(BLAST, "parthenon/output2/ghost_zones=true", "hydro/pfloor=0.11")
        before, names = whole.only("*.hst").read_text(), files(whole.folder)
        run = self.restart(FIRST, folder=whole.folder)
        self.assertIn("kept whole as run.out0.hst.1", run.stderr)
        self.assertEqual([run.only(name).read_text() for name in ("*.hst", "*.1")], [before] * 2)
        self.assertEqual((run.hash, files(run.folder)), (whole.hash, names))

    def test_a_new_folder_gets_a_header_and_only_what_follows(self):
        whole = self.stoa(BLAST)
        run = self.restart(FIRST, "-d", "next", "-i", BLAST, folder=whole.folder)
        history = run.folder / "next" / "run.out0.hst"
        rows = read_history(history)
        self.assertTrue(history.read_text().startswith("#  History data"))
        self.assertEqual(rows, [row for row in whole.history if row["time"] >= 0.05][1:])
        self.assertEqual(files(run.folder / "next", "*.phdf"), files(run.folder, "*.phdf")[2:])

    def test_a_step_that_tlim_clipped_grows_back_when_tlim_is_raised(self):
        whole = self.stoa(BLAST, NO_FIELDS, NO_RESTARTS, cycles(8))
        fifth = whole.history[5]
        limit = f"parthenon/time/tlim={fifth['time'] + 0.1 * fifth['dt']}"
        part = self.stoa(BLAST, NO_FIELDS, cycles(5), limit)
        run = self.restart(part.only(FINAL), "parthenon/time/tlim=1", cycles(8))
        self.assertEqual(run.hash, whole.hash)

    def test_a_sphere_keeps_its_place(self):
        sphere = [BLAST, NO_FIELDS, "refinement/type=sphere", "refinement/radii=0.1, 0.4, 0"]
        sphere += ["refinement/cycles_per_radius=5"]
        whole = self.stoa(*sphere, cycles(18))
        run = self.restart(self.stoa(*sphere, cycles(7)).only(FINAL), cycles(18))
        self.assertEqual((run.hash, block_counts(run)), (whole.hash, block_counts(whole)))

    def test_a_version_1_file_goes_on(self):
        """Release c871d1e wrote it: blast_2d.in at cycle 12, with numlevel = 2 and no fields."""
        self.assertEqual(self.restart(HERE / "version_1.rhdf").hash, "78c588d18f99ca2e")
        whole = self.stoa(BLAST, NO_FIELDS, "parthenon/mesh/numlevel=2")
        run = self.restart(HERE / "version_1.rhdf", cycles(60))
        self.assertEqual(block_counts(run), block_counts(whole))
        for row, other in zip(run.history, whole.history[13:], strict=True):
            for column, value in row.items():
                self.assertAlmostEqual(value, other[column], delta=1e-11)


@needs_h5py
class AthenaPkFiles(RestartTest):
    def test_one_goes_on_without_a_warning(self):
        whole = self.stoa(BLAST, NO_FIELDS)
        run = self.restart(self.rewritten(whole.only(FIRST), as_athenapk))
        self.assertEqual((run.hash, run.stderr), (whole.hash, ""))

    def test_tlim_is_scaled_once_whoever_wrote_the_file(self):
        moving = [DECKS / "moving.in", *RESTARTS, "parthenon/mesh/numlevel=1"]
        moving += ["parthenon/time/tlim=0.1"]
        whole = self.stoa(*moving)
        end = whole.history[-1]["time"]
        self.assertLess(whole.history[-1]["cycle"], 20)

        def scale(file):
            attributes = file["Input"].attrs
            attributes["File"] = attributes["File"].replace("tlim = 0.1\n", f"tlim = {end!r}\n")

        ours = self.stoa(*moving, cycles(2)).only("*.final.rhdf")
        theirs = self.rewritten(ours, as_athenapk, scale)
        onward = self.restart(theirs, cycles(3)).only("*.final.rhdf")
        for path in (ours, theirs, onward):
            self.assertAlmostEqual(self.restart(path, cycles(20)).history[-1]["time"], end, 15)


class Stopping(RestartTest):
    def test_signals_and_the_wall_limit_leave_a_file_to_go_on_from(self):
        endless = ["-i", BLAST, NO_FIELDS, cycles(-1), "parthenon/time/tlim=1e9"]
        endless += ["parthenon/output2/dt=1e9", "parthenon/time/ncycle_out=0"]
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, None):
            with self.subTest(number):
                run = self.start(*endless, *([] if number else ["-t", "00:00:00"]))
                while run.process.poll() is None and not files(run.folder):
                    time.sleep(0.005)
                if number:
                    run.process.send_signal(number)
                self.assertEqual(run.wait().code, 0, run.stderr)
                stopped = run.report["run"]
                self.assertRegex(stopped["status"], r"^stopped: [^,]*$")
                again = self.restart(run.only(FINAL), cycles(0))
                self.assertEqual(again.hash, stopped["state_hash"])

    def test_a_failed_rebuild_leaves_a_restart_of_the_mesh_before_it(self):
        growing = [BLAST, NO_FIELDS, NO_RESTARTS, "refinement/type=sphere"]
        growing += ["refinement/radii=0.1, 0.6", "refinement/cycles_per_radius=3"]
        run = self.stoa(*growing, "stoa/limits/max_blocks=25", ranks=3, expect=1)
        self.assertRegex(run.stderr, f"max_blocks is 25; .* saved in {FINAL}")
        failed = run.report["run"]
        self.assertEqual(len(run.report["cycles"]["cycle"]), failed["cycles"])
        self.assert_refused(["-r", run.only(FINAL)], "max_blocks is 25")
        roomy = "stoa/limits/max_blocks=999"
        self.assertEqual(self.restart(run.only(FINAL), cycles(0), roomy).hash, failed["state_hash"])
        onward = self.restart(FINAL, cycles(6), roomy, folder=run.folder)
        self.assertEqual([row["cycle"] for row in onward.history], list(range(7)))
        self.assertGreater(max(row["nbtotal"] for row in onward.history), 75)

    def test_a_restart_makes_the_rebuild_that_was_abandoned(self):
        blast = [BLAST, NO_FIELDS, "parthenon/mesh/derefine_count=4"]
        vibe = [REFERENCES / "vibe" / "amr_2d.in", *RESTARTS]
        for deck in (blast, [*blast, "stoa/comm/preset=legacy"], vibe):
            with self.subTest(deck[-1]):
                whole = self.stoa(*deck, cycles(30))
                limit = max(whole.report["cycles"]["blocks"]) - 1
                failed = self.stoa(*deck, cycles(30), f"stoa/limits/max_blocks={limit}", expect=1)
                saved = failed.only("*.final.rhdf")
                self.assertIn("max_blocks", self.restart(saved, expect=1).stderr)
                # A restart that takes no step leaves the rebuild to the next.
                passed_on = self.restart(saved, cycles(0)).only("*.final.rhdf")
                for path in (saved, passed_on):
                    onward = self.restart(path, cycles(30), "stoa/limits/max_blocks=999", ranks=2)
                    self.assertEqual(onward.hash, whole.hash)
                    self.assertEqual(block_counts(onward), block_counts(whole))

    def test_running_out_of_memory_saves_the_state_and_its_history_row(self):
        growing = [BLAST, NO_FIELDS, "refinement/type=sphere", "refinement/radii=0, 0.6"]
        growing += ["refinement/cycles_per_radius=3", "parthenon/mesh/numlevel=6"]
        run = self.stoa(*growing, "stoa/limits/max_memory_mb=2", ranks=3, expect=1)
        self.assertRegex(run.stderr, f"max_memory_mb.* saved in {FINAL}")
        failed = run.report["run"]
        again = self.restart(run.only(FINAL), cycles(0), "stoa/limits/max_memory_mb=99")
        self.assertEqual(again.hash, failed["state_hash"])
        self.assertAlmostEqual(run.history[-1]["tot-E"], run.history[0]["tot-E"], 13)

    def test_an_unphysical_cell_writes_no_final_file(self):
        run = self.stoa(BLAST, "parthenon/time/dt_force=0.1", expect=1)
        self.assertEqual(files(run.folder, "*final*"), [])


class Changes(RestartTest):
    def test_what_cannot_change_is_named_with_the_files_value(self):
        for override, *words in [
            ("parthenon/mesh/nx1=48", "parthenon/mesh/nx1", "has 24"),
            ("parthenon/meshblock/nx2=8", "parthenon/meshblock/nx2", "has 4"),
            ("parthenon/mesh/x1max=1", "x1max", "has 0.9"),
            ("parthenon/mesh/ox1_bc=outflow", "ox1_bc", "has reflecting"),
            ("parthenon/mesh/numlevel=1", "numlevel", "has 2"),
            ("parthenon/mesh/refinement=none", "refinement", "has 2"),
            ("hydro/nscalars=0", "nscalars", "has 6"),
        ]:
            self.assert_refused(["-r", HERE / "version_1.rhdf", override], *words)

    def test_a_dump_in_single_precision_goes_on_with_a_warning(self):
        dump = [BLAST, cycles(2), "parthenon/output1/variables=cons"]
        for single in (True, False):
            first = self.stoa(*dump, f"parthenon/output1/single_precision_output={single}")
            run = self.restart(first.only("*.final.phdf").rename(first.folder / "dump.rhdf"))
            self.assertEqual("single precision" in run.stderr, single)
            self.assertEqual(run.hash == first.hash, not single)

    def test_n_and_m_show_the_files_deck_and_mesh_and_write_nothing(self):
        path = HERE / "version_1.rhdf"
        blocks = self.restart(path, cycles(0)).report["run"]["blocks"]
        deck, mesh = self.restart(path, "-n", cycles(77)), self.restart(path, "-m", "2")
        self.assertIn("nlim = 77\n", deck.stdout)
        self.assertIn(f"Total number of MeshBlocks = {blocks}\n", mesh.stdout)
        self.assertEqual(files(deck.folder, "*") + files(mesh.folder, "*"), [])


if __name__ == "__main__":
    unittest.main()
