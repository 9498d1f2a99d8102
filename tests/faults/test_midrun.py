"""A run that fails stops all its ranks, says why once, and still leaves its report."""

import json
import os
import signal
import unittest

from harness import DECKS, StoaTest, build_info
from sabotage import sabotage

DECK = DECKS / "moving.in"


def errors(run):
    return [line for line in run.stderr.splitlines() if line.startswith("stoa: error")]


class Caps(StoaTest):
    def check_stops_with_a_restart(self, cap, cause):
        run = self.stoa(DECK, cap, ranks=3, expect=1)
        (message,) = errors(run)
        self.assertRegex(message, cause)
        report = run.report["run"]
        self.assertRegex(report["status"], "^failed: .*" + cause)
        cycle = report["cycles"]
        self.assertGreater(cycle, 0)
        whole = self.stoa(DECK).history
        self.assertEqual(report["blocks"], whole[cycle - 1]["nbtotal"])
        self.assertGreater(whole[cycle]["nbtotal"], report["blocks"])
        if build_info()["HDF5"] == "none":
            return
        restart = run.only("*.rhdf")
        same = self.execute(
            "-r",
            restart,
            "stoa/limits/max_blocks=1000",
            "stoa/limits/max_memory_mb=1000",
            f"parthenon/time/nlim={cycle}",
            ranks=2,
        )
        self.assertEqual(same.hash, report["state_hash"])

    def test_blocks_past_the_cap_on_one_rank(self):
        # 178 blocks are 59, 59 and 60.
        self.check_stops_with_a_restart(
            "stoa/limits/max_blocks=59", r"178 blocks.*60 on rank 2.*59"
        )

    def test_memory_past_the_cap_on_one_rank(self):
        before_growth = self.stoa(DECK, "parthenon/time/nlim=3", ranks=3).report["run"][
            "peak_bytes"
        ]
        cap = f"stoa/limits/max_memory_mb={before_growth / 2**20 + 0.01}"
        self.check_stops_with_a_restart(cap, r"out of memory.*MB needed.*MB free.*max_memory_mb")


class Timeouts(StoaTest):
    def test_a_lost_message_names_rank_phase_peer_and_tag(self):
        for preset, send in (("tuned", 30), ("legacy", 9000)):
            with self.subTest(preset):
                settings = [f"stoa/comm/preset={preset}", "stoa/comm/timeout=2"]
                run = self.stoa(DECK, *settings, ranks=2, env=sabotage(send), expect=1)
                awaited = (
                    r"rank 0 .* in phase (step|rebuild)/\w+, waiting for peer rank 1 \(tag \d+"
                )
                self.assertRegex(run.stderr, awaited)
                report = run.report
                self.assertRegex(report["run"]["status"], "^timeout: ")
                self.assertIsNone(report["run"]["state_hash"])
                hydro = report["phases"]["step/hydro"]
                self.assertTrue(0 < hydro["min"] == hydro["max"], "one rank's figures")

    def test_a_stalled_file_system_ends_the_run_even_if_the_report_stalls_too(self):
        folder = self.scratch()
        for name in ("moving.out0.hst", "moving.report.json"):
            os.mkfifo(folder / name)
        run = self.stoa(DECK, "stoa/comm/timeout=1", folder=folder, expect=1)
        self.assertIn("in phase step/output", run.stderr)

    def test_the_rank_whose_file_stalls_is_told_from_those_that_wait_for_it(self):
        for stalled, phase in (("deck.in", "setup/deck"), ("moving.out0.hst", "step/output")):
            with self.subTest(stalled):
                folder = self.scratch()
                os.mkfifo(folder / stalled)
                deck = stalled if stalled == "deck.in" else DECK
                run = self.stoa(deck, "stoa/comm/timeout=2", folder=folder, ranks=2, expect=1)
                (own,) = [line for line in errors(run) if "waiting for the other ranks" not in line]
                self.assertRegex(own, f"rank 0 made no progress .* in phase {phase}(; it is not|$)")

    def hang(self, sabotaged):
        """The one message of a hang on 5 ranks, and the lines of its roll call."""
        folder = self.scratch()
        (folder / "moving.hang.txt").write_text("from an earlier run")
        deck = folder / "deck.in"  # so that the timeout does not cover reading it
        deck.write_text(DECK.read_text() + "<stoa/comm>\ntimeout = 3\n")
        run = self.stoa(deck, ranks=5, env=sabotaged, folder=folder, expect=1)
        (message,) = errors(run)
        self.assertEqual("stoa: error: " + run.report["run"]["status"], message)
        lines = run.only("moving.hang.txt").read_text().splitlines()
        self.assertEqual([line.split()[1] for line in lines], list("01234"))
        return message, lines

    def test_one_rank_reports_a_hang_and_names_the_rank_that_waits_for_no_one(self):
        message, lines = self.hang(sabotage(100, delay_ms=100000))
        self.assertRegex(message, r"rank 1 made .* phase [\w/]+; it is not waiting for another")
        self.assertEqual([" 0 pending" in line for line in lines], [0, 1, 0, 0, 0])

    def test_a_rank_that_has_stopped_is_named_for_its_silence(self):
        message, lines = self.hang(sabotage(100) | {"SABOTAGE_STOP": 1})
        self.assertIn("; rank 1 did not answer", message)
        self.assertEqual(lines[1].strip(), "rank 1 did not answer")

    def test_of_ranks_that_all_wait_the_one_whose_message_was_lost_is_named(self):
        message, _ = self.hang(sabotage(100))
        self.assertRegex(message, r"waiting for peer rank 1 \(tag.*; every rank is waiting")

    def test_a_rank_that_is_late_by_less_is_waited_for(self):
        for completion in ("wait", "poll"):
            with self.subTest(completion):
                settings = [f"stoa/comm/completion={completion}", "stoa/comm/timeout=8"]
                run = self.stoa(DECK, *settings, ranks=2, env=sabotage(30, delay_ms=1500))
                self.assertEqual(run.hash, self.stoa(DECK).hash)
                self.assertGreater(run.report["run"]["wsec_total"], 1.5)


class Reports(StoaTest):
    def test_sigterm_leaves_a_report_that_says_so(self):
        run = self.start("-i", DECK, "parthenon/time/nlim=-1")
        while "cycle=2 " not in run.process.stdout.readline():
            self.assertIsNone(run.process.poll())
        run.process.send_signal(signal.SIGTERM)
        self.assertEqual(run.wait().code, 0)
        self.assertEqual(run.report["run"]["status"], "stopped: Terminate signal")
        self.assertEqual(run.report["run"]["cycles"], run.history[-1]["cycle"])

    def test_each_kind_of_failure_leaves_one(self):
        failures = {
            "density|pressure|NaN": ["parthenon/time/cfl=5"],
            "dt_min": ["parthenon/time/dt_min=1"],
            "max_blocks": ["stoa/limits/max_blocks=30"],  # during start-up
        }
        for cause, settings in failures.items():
            with self.subTest(cause):
                run = self.stoa(DECK, *settings, ranks=2, expect=1)
                self.assertEqual(len(errors(run)), 1)
                self.assertRegex(run.report["run"]["status"], f"^failed: .*({cause})")
                self.assertIsNone(run.report["run"]["zone_cycles_per_wsec"])

    def test_a_history_that_cannot_be_written_stops_all_ranks(self):
        folder = self.scratch()
        (folder / "moving.out0.hst").symlink_to("/dev/full")
        run = self.stoa(DECK, folder=folder, ranks=2, expect=1)
        self.assertRegex(errors(run)[0], "moving.out0.hst: No space left")
        status = json.loads((folder / "moving.report.json").read_text())["run"]["status"]
        self.assertIn("No space left", status)

    @unittest.skipIf(build_info()["HDF5"] == "none", "needs HDF5")
    def test_a_failed_output_saves_the_state(self):
        folder = self.scratch()
        (folder / "moving.out1.00002.phdf").mkdir()
        dumps = ["parthenon/output1/file_type=hdf5", "parthenon/output1/dt=0"]
        self.stoa(DECK, *dumps, "parthenon/output2/file_type=rst", folder=folder, ranks=2, expect=1)
        rest = self.execute("-r", folder / "moving.out2.final.rhdf", "parthenon/output1/dt=-1")
        self.assertEqual(rest.hash, self.stoa(DECK).hash)

    def test_an_unwritable_folder_is_found_before_the_first_cycle(self):
        a_file = self.scratch() / "file"
        a_file.touch()
        # Not even root can create a file in /proc.
        for folder in ("/proc", "/proc/stoa", a_file, a_file / "below"):
            with self.subTest(folder):
                run = self.stoa(DECK, "-d", folder, ranks=2, expect=2)
                (message,) = errors(run)
                self.assertIn(str(folder), message)
                self.assertNotIn("cycle=", run.stdout)


if __name__ == "__main__":
    unittest.main()
