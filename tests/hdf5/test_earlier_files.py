"""No run loses a state that an earlier one left in its folder, and none piles up copies."""

import unittest

from hdf5_case import (
    BLAST,
    DUMPS,
    Hdf5Test,
    as_athenapk,
    cycle_of,
    cycles,
    files,
    needs_h5py,
    numbered,
)

FIELDS = "parthenon/output1/"
FIRST, FINAL = "d.rst.00001.rhdf", "d.rst.final.rhdf"  # of cycles 5 and 20
NUMBERED_END = [f"parthenon/output{n}/use_final_label=false" for n in (1, 2)]
MIMIC = "stoa/physics/package=mimic"


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@needs_h5py
class Restarts(Hdf5Test):
    def test_a_restart_sets_aside_every_later_file_that_it_would_replace(self):
        folder = self.stoa(DUMPS).folder
        before = {path.read_bytes() for path in folder.glob("*hdf")}
        run = self.restart(FIRST, cycles(7), folder=folder)
        self.assertIn(f"kept as {FINAL}.1", run.stderr)
        self.assertEqual([cycle_of(folder / name) for name in (FINAL, FINAL + ".1")], [7, 20])
        self.restart(FIRST, "hydro/riemann=hlle", folder=folder, ranks=2)
        self.assertLessEqual(before, {path.read_bytes() for path in folder.glob("*hdf*")})

    def test_going_on_from_the_last_file_sets_nothing_aside(self):
        for label in ("true", "false"):
            folder = self.stoa(DUMPS, cycles(7), f"{FIELDS}use_final_label={label}").folder
            run = self.restart(FINAL, cycles(12), folder=folder)
            self.assertEqual((run.stderr, files(folder, "*.1")), ("", []))

    def test_a_numbered_end_file_keeps_its_name_and_the_next_follows_it(self):
        for stop, expected in ((7, [0, 5, 7, 10, 12]), (10, [0, 5, 10, 12])):
            folder = self.stoa(DUMPS, *NUMBERED_END, cycles(stop)).folder
            before = contents(folder, "*hdf")
            self.restart("d.rst.00002.rhdf", cycles(12), folder=folder)
            self.assertLessEqual(before.items(), contents(folder).items())
            for kind in ("prim", "rst"):
                self.assertEqual(numbered(folder, kind), dict(enumerate(expected)))

    def test_another_codes_final_file_outlasts_the_restart_from_it(self):
        path = self.rewritten(self.stoa(DUMPS, cycles(3)).only(FINAL), as_athenapk)
        before = path.read_bytes()
        self.restart(FINAL, cycles(4), folder=path.parent)
        self.assertEqual((path.parent / f"{FINAL}.1").read_bytes(), before)


@needs_h5py
class JobsSubmittedAgain(Hdf5Test):
    def test_a_later_state_is_kept_once_and_can_be_restarted_from(self):
        whole = self.stoa(DUMPS)
        for steps in (1, 20, 1, 20, 1):
            self.stoa(DUMPS, cycles(steps), folder=whole.folder)
        self.assertEqual(files(whole.folder, "*hdf.?"), ["d.prim.final.phdf.1", FINAL + ".1"])
        self.assertEqual(self.restart(whole.only(FINAL + ".1")).hash, whole.hash)

    def test_repeating_a_run_or_taking_it_further_makes_no_copy(self):
        folder = self.stoa(DUMPS, cycles(6)).folder
        for ranks, steps in ((1, 6), (2, 6), (1, 9)):
            run = self.stoa(DUMPS, cycles(steps), folder=folder, ranks=ranks)
            self.assertEqual((run.stderr, files(folder, "*hdf.?")), ("", []))

    def test_a_longer_run_of_another_problem_keeps_all_the_files(self):
        folder = self.stoa(DUMPS, cycles(6)).folder
        before = set(contents(folder, "*hdf").values())
        self.stoa(DUMPS, "hydro/gamma=1.3", cycles(9), folder=folder)
        self.assertLessEqual(before, set(contents(folder).values()))


class StandIns(Hdf5Test):
    def test_one_leaves_a_real_runs_folder_as_it_is(self):
        off = [f"parthenon/output{n}/dt=-1" for n in range(3)]
        for kept in range(3):
            settings = [
                DUMPS,
                cycles(2),
                *off[:kept],
                *off[kept + 1 :],
                "parthenon/job/problem_id=[a]*",
            ]
            folder = self.stoa(*settings).folder
            before = contents(folder)
            run = self.stoa(*settings, MIMIC, folder=folder, ranks=2 - kept % 2, expect=2)
            self.assertRegex(run.stderr, r"overwrite \[a\]\*\..*not a stand-in's.* -d")
            self.assertEqual(contents(folder), before)

    def test_one_can_be_repeated_and_restarted_in_its_own_folder(self):
        folder = self.stoa(DUMPS, MIMIC, cycles(2)).folder
        self.stoa(DUMPS, MIMIC, cycles(2), folder=folder)
        self.restart(FINAL, cycles(3), folder=folder)
        self.assertEqual(files(folder, "*hdf.?"), [])


class CollectiveWrites(Hdf5Test):
    def test_several_aggregators_damage_no_file(self):
        """With data sieving, Open MPI 4.1.4 damages about a third of these."""
        env = {"OMPI_MCA_io_ompio_num_aggregators": 4}
        every_cycle = [FIELDS + "dt=-1", "parthenon/output2/dt=0", cycles(12)]
        run = self.stoa(BLAST, *every_cycle, ranks=8, env=env)
        paths = list(run.folder.glob("*.rhdf"))
        self.assertEqual(len(paths), 13)
        for path in paths:
            self.restart(path, cycles(0), "parthenon/output2/dt=-1")


if __name__ == "__main__":
    unittest.main()
