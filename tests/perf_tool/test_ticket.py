"""A ticket's program, built with plain mpicc, is slow under the wrapper that made Stoa slow."""

import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from planted import FAULTS, Fault
from support import ToolTest, calm_report

MPICC = shlex.split(os.environ.get("STOA_MPICC", "mpicc"))
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror"]


class Ticket(ToolTest):
    def ticket(self, fault):
        run = self.execute(*fault.arguments(), ranks=fault.ranks, env=fault.environment())
        self.perf("ticket", run.only("*.report.json"), "--out", "out")
        return run

    def reproduce(self, fault, *flags, planted=True):
        """Each timer's (slowest microseconds, rank), and the names of those that are marked."""
        if not shutil.which(MPICC[0]):
            self.skipTest("needs mpicc")
        subprocess.run([*MPICC, *STRICT, *flags, "out/reproducer.c", "-o", "program"], check=True)
        environment = fault.environment() if planted else {}
        run = self.execute(program=self.folder / "program", ranks=fault.ranks, env=environment)
        rows = [line.split() for line in run.stdout.splitlines() if not line.startswith("#")]
        self.heading = run.stdout.splitlines()[0]
        times = {row[0]: (float(row[2]), int(row[3])) for row in rows}
        return times, [row[0] for row in rows if "<--" in row]

    def test_a_slow_first_start_is_repeated_and_a_macro_cures_it(self):
        fault = FAULTS["first_start_legacy"]
        run = self.ticket(fault)
        times, marked = self.reproduce(fault)
        self.assertEqual(marked, ["first_start", "first_wait"])
        worst = max(r["phases"]["rebuild/first_start"]["mean"] for r in run.report["rebuilds"])
        self.assertAlmostEqual(times["first_start"][0] / (1e6 * worst), 1, delta=0.2)
        self.assertLess(times["start"][0], times["first_start"][0] / 20)
        cured, _ = self.reproduce(fault, "-DNEW_REQUESTS=0", "-DNEW_BUFFERS=0")
        self.assertLess(cured["first_start"][0], times["first_start"][0] / 20)

        text = Path("out/ticket.md").read_text()
        for words in ("# First use", run.report["environment"]["mpi_library"], "mpirun -n 2"):
            self.assertIn(words, text)
        self.assertEqual(self.stoa(self.folder / "out/ticket.in").hash, run.hash)

    def test_the_other_faults_show_in_the_marked_timers(self):
        for name, timer, delay in (
            ("one_rank_sends_slowly", "start", 10000),
            ("allreduce", "allreduce", 20000),
            ("alltoallv", "wait", 10000),
            ("fences", "wait", 5000),
        ):
            with self.subTest(name):
                fault = FAULTS[name]
                self.ticket(fault)
                times, marked = self.reproduce(fault)
                self.assertIn(timer, marked)
                self.assertGreaterEqual(times[timer][0], delay)
                self.assertEqual(times[timer][1], fault.plant.get("RANK", times[timer][1]))

    def test_each_transport_delivers_its_messages(self):
        self.perf("ticket", self.save("run.json", calm_report(ranks=3)), "--out", "out")
        sizes = ["-DPEERS=2", "-DMESSAGES=7", "-DDOUBLES=5", "-DBUFFERS=3", "-DNEW_BUFFERS=1"]
        for flags in ("ISEND -DINDEXED_RUN=2 -DPOLL=1", "NEIGHBOR", "RMA -DFENCE_EVERY=2"):
            with self.subTest(flags):
                words = f"-DROUNDS=1 -DTRANSPORT={flags}".split()
                self.reproduce(Fault({}, {}, None, ranks=3), *sizes, *words, planted=False)
                self.assertIn("7 messages of 40 bytes to 2 peer", self.heading)

    def test_the_slow_run_is_chosen_and_held_against_the_others(self):
        slow, cured = calm_report(ranks=4), calm_report(ranks=4)
        slow["phases"]["step/wait"] |= {"min": 1, "mean": 1, "max": 1}
        slow["environment"]["variables"] = {"FI_MR_CACHE_MAX_COUNT": "0"}
        files = self.save("a/run.json", cured), self.save("b/run.json", slow)
        self.assertIn("Communication, in step/wait (b/", self.perf("ticket", *files, "--out", "t"))
        self.assertIn("FI_MR_CACHE_MAX_COUNT 0 -> unset", Path("t/ticket.md").read_text())
        self.assertEqual(len(list(Path("t/reports").iterdir())), 2)
        self.assertIn("No fault", self.perf("ticket", files[0], "--out", "t"))

    def test_a_reports_text_stays_text(self):
        report, odd = calm_report(), "a'b */ $(c) <d>\n# e"
        report["environment"] |= {"variables": {"UCX_TLS": odd}, "hosts": [odd]}
        report["config"]["stoa/comm"] |= {"transport": odd, "rma_fence_every": odd}
        self.perf("ticket", self.save("run.json", report), "--out", "out")
        self.assertNotIn("$(c)", Path("out/reproducer.c").read_text())
        lines = Path("out/ticket.md").read_text().splitlines()
        self.assertTrue(all(x.startswith("    ") for x in lines if "<d>" in x or "# e" in x))
        (export,) = (line for line in lines if "export" in line)
        self.assertEqual(shlex.split(export), ["export", "UCX_TLS=" + odd.replace("\n", " ")])

    def test_bad_input_writes_nothing(self):
        probe = self.save("probe.json", {"schema": 1, "sizes": []})
        self.assertIn("needs a report", self.perf("ticket", probe, "--out", "out", expect=2))
        self.assertIn("gone.json", self.perf("ticket", "gone.json", "--out", "out", expect=2))
        self.assertFalse(Path("out").exists())


if __name__ == "__main__":
    unittest.main()
