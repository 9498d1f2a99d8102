"""The stand-in's state is real: it moves, it is conserved, and it has the same bits anywhere."""

import itertools
import re
import unittest

from harness import INPUTS, boundaries, comm_choices, grid, overrides
from mimic_case import DISK, RESTARTS, TORUS, MimicTest, h5py, needs_files

HISTORY = overrides("parthenon/output0", file_type="hst", dt=0, data_format="%.16e")
SHORT = "parthenon/time/nlim=4"
SUMS = ("mimic_total", "mimic_first", "mimic_last")


def drift(run):
    first = run.history[0]
    return max(abs(row[name] / first[name] - 1) for row in run.history for name in SUMS)


def sent(run):
    return run.report["counters"]["bytes_sent"]


class State(MimicTest):
    def test_every_variable_is_conserved_on_any_mesh_and_with_any_stages(self):
        line = [*grid((32,), (4,)), *boundaries(("reflecting", "outflow"))]
        for deck, settings, variables, stages in (
            (DISK, [], 1, 1),
            (DISK, line, 3, 7),
            (TORUS, [SHORT], 9, 4),
            (INPUTS / "mimic.in", [*grid((12, 8, 8), (4, 4, 4)), "parthenon/time/nlim=20"], 2, 2),
        ):
            with self.subTest(deck=deck.name, stages=stages):
                run = self.mimic(deck, *HISTORY, *settings, variables=variables, stages=stages)
                self.assertLess(drift(run), 1e-14)

    def test_without_flux_correction_less_is_sent_and_the_sums_drift(self):
        corrected, plain = (self.mimic(DISK, ranks=2, fluxes=on) for on in ("true", "false"))
        self.assertGreater(drift(plain), 1e-9)
        self.assertLess(sent(plain), sent(corrected))

    def test_fluxes_that_are_not_corrected_take_no_memory(self):
        def saved(variables):
            peaks = [
                self.mimic(TORUS, "parthenon/time/nlim=0", variables=variables, fluxes=on).report
                for on in ("true", "false")
            ]
            return peaks[0]["run"]["peak_bytes"] - peaks[1]["run"]["peak_bytes"]

        self.assertGreater(saved(100), 2 * saved(1))  # the tables alone do not follow the variables

    def test_bytes_follow_the_variables_and_the_stages(self):
        def per_cycle(**keys):
            runs = [self.mimic(TORUS, f"parthenon/time/nlim={n}", ranks=2, **keys) for n in (1, 2)]
            return sent(runs[1]) - sent(runs[0])

        self.assertEqual(per_cycle(variables=3, stages=5), 15 * per_cycle(variables=1, stages=1))

    def test_m_foresees_the_first_mesh_and_the_bytes_of_a_stage(self):
        blocks = self.mimic(DISK, "parthenon/time/nlim=0").report["run"]["blocks"]
        self.assertIn(f"number of MeshBlocks = {blocks}\n", self.mimic(DISK, "-m", "2").stdout)
        for fluxes in ("true", "false"):
            keys = {"fluxes": fluxes, "stages": 1}
            runs = [self.mimic(TORUS, f"parthenon/time/nlim={n}", ranks=2, **keys) for n in (1, 2)]
            table = self.mimic(TORUS, "-m", "2", **keys).stdout
            (mean,) = re.findall(r"^bytes\D*\d+ +(\S+)", table, re.MULTILINE)
            self.assertEqual(2 * float(mean), sent(runs[1]) - sent(runs[0]))

    def test_one_hash_on_any_ranks_and_transport_and_with_any_work(self):
        alone = self.mimic(DISK)
        self.assert_splits_and_merges(alone)
        for ranks, transport in zip(itertools.cycle((3, 2, 7)), comm_choices()["transport"]):
            with self.subTest(transport):
                run = self.mimic(DISK, f"stoa/comm/transport={transport}", ranks=ranks, work=ranks)
                self.assertEqual(run.hash, alone.hash)

    def test_no_time_step_is_too_long(self):
        run = self.mimic(TORUS, *HISTORY, "parthenon/time/nlim=20", "parthenon/time/dt_force=1e12")
        self.assertLess(drift(run), 1e-14)

    @needs_files
    def test_a_restart_on_other_ranks_gives_the_same_hash_and_says_nothing_twice(self):
        whole = self.mimic(DISK, *RESTARTS, variables=3, ranks=2)
        rest = self.execute("-r", whole.only("*.00001.rhdf"), "--strict", ranks=3)
        self.assertEqual(rest.hash, whole.hash)
        self.assertIn("# Stand-in: mimic, with 5 stage", rest.stdout)
        self.assertNotIn("stoa: warning", rest.stderr)

    @needs_files
    def test_no_two_variables_or_blocks_are_alike_and_all_change(self):
        run = self.mimic(TORUS, SHORT, *RESTARTS, variables=4)
        with h5py.File(run.only("*.00000.rhdf")) as a, h5py.File(run.only("*.final.rhdf")) as b:
            first, last = a["mimic"][...], b["mimic"][...]
        change = (last - first).reshape(-1, 8**3)
        self.assertEqual(len({row.round(12).tobytes() for row in change}), len(change))
        self.assertGreater(abs(change).max(axis=1).min(), 1e-6)
        for v in range(4):
            self.assertTrue(v + 1 < last[:, v].min() < last[:, v].max() < v + 2)


if __name__ == "__main__":
    unittest.main()
