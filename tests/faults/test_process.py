"""Signals, closed pipes, stalls and failing MPI windows do not lose a run, or hide why it ended."""

import os
import signal
import unittest
from pathlib import Path

from harness import STOA, StoaTest, build_info, preload

HERE = Path(__file__).resolve().parent
DUMPS, FLICKER = HERE / "dumps.in", HERE / "flicker.in"


class Signals(StoaTest):
    def await_loop(self, run):
        while "cycle=1 " not in run.process.stdout.readline():
            self.assertIsNone(run.process.poll())

    def assert_has_final_files(self, run):
        self.assertEqual(run.report["run"]["cycles"], run.history[-1]["cycle"])
        if build_info()["HDF5"] != "none":
            self.assertTrue((run.folder / "d.rst.final.rhdf").exists())

    def test_each_signal_that_would_end_the_process_stops_the_run_cleanly(self):
        # Not SIGHUP, which UCX claims where MPI is linked to it.
        for name in ("ALRM", "USR2", "XCPU", "QUIT", "VTALRM", "PWR", "RTMAX"):
            with self.subTest(name):
                run = self.start("-i", DUMPS, "parthenon/time/nlim=-1")
                self.await_loop(run)
                run.process.send_signal(getattr(signal, f"SIG{name}"))
                self.assertEqual(run.wait(60).code, 0)
                self.assertRegex(run.report["run"]["status"], "^stopped: [A-Za-z]")
                self.assert_has_final_files(run)

    def test_a_hangup_never_loses_the_run_and_under_nohup_does_not_stop_it(self):
        for program, status in (("env", "^(stopped: Hangup|completed)"), ("nohup", "^completed")):
            with self.subTest(program):
                # The log outgrows the pipe, so the run cannot end before the signal.
                run = self.start(STOA, "-i", FLICKER, "parthenon/time/nlim=1000", program=program)
                self.await_loop(run)
                run.process.send_signal(signal.SIGHUP)
                self.assertEqual(run.wait().code, 0)
                self.assertRegex(run.report["run"]["status"], status)

    def test_a_run_whose_pipes_are_closed_goes_on_to_its_end(self):
        run = self.start("-i", DUMPS, "hydro/unknown=1")
        run.process.stdout.close()
        run.process.stderr.close()
        self.assertEqual(run.process.wait(300), 0)
        run.session.cleanup()
        self.assertEqual(run.report["run"]["status"], "completed")
        self.assert_has_final_files(run)


class Stalls(StoaTest):
    def test_a_timeout_before_the_grid_exists_names_the_rank_and_leaves_a_report(self):
        folder = self.scratch()
        os.mkfifo(folder / "parthinput.archive")
        deck = folder / "deck.in"  # so that the timeout does not cover reading it
        deck.write_text(DUMPS.read_text() + "<stoa/comm>\ntimeout = 2\n")
        archive = "parthenon/job/archive_parameters=true"
        run = self.stoa(deck, archive, folder=folder, ranks=2, expect=1)
        self.assertIn("timeout: rank 0 made no progress", run.stderr)
        self.assertRegex(run.report["run"]["status"], "^timeout: ")


class Windows(StoaTest):
    def test_a_window_call_that_fails_is_named_with_a_way_out(self):
        rma = ["stoa/comm/transport=rma", "stoa/comm/requests=recreate"]
        cases = [("Win_create", 1), ("Win_create", 20), ("Win_fence", 30), ("Get", 30)]
        for call, first in cases:
            with self.subTest(call=call, first=first):
                env = {"BAD_CALL": f"MPI_{call}", "BAD_FROM": first}
                env |= preload("faults", "bad_window")
                run = self.stoa(FLICKER, *rma, ranks=2, env=env, expect=1)
                message = f"transport = rma: MPI_{call} failed .* such as persistent"
                self.assertRegex(run.stderr, message)
                self.assertRegex(run.report["run"]["status"], message)


class IdleRanks(StoaTest):
    def test_ranks_without_a_block_get_one_warning(self):
        one_block = ["parthenon/mesh/refinement=none", "parthenon/meshblock/nx1=32"]
        run = self.stoa(FLICKER, *one_block, "parthenon/time/nlim=1", ranks=3)
        self.assertEqual(run.stderr.count("warning: 2 of 3 ranks are idle"), 1)
        self.assertNotIn("idle", self.stoa(FLICKER, *one_block).stderr)


class Threads(StoaTest):
    def test_an_mpi_without_thread_support_gets_one_warning_and_no_thread(self):
        short = [FLICKER, "parthenon/time/nlim=2"]
        run = self.stoa(*short, ranks=2, env=preload("faults", "no_threads"))
        self.assertEqual(run.stderr.count("does not provide MPI_THREAD_FUNNELED"), 1)
        self.assertEqual(run.report["run"]["status"], "completed")
        self.assertNotIn("MPI_THREAD_FUNNELED", self.stoa(*short).stderr)


if __name__ == "__main__":
    unittest.main()
