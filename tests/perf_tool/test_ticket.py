"""A ticket's program, built with plain mpicc, has the traffic and the fault of the run."""

import json
import re
import shlex
import unittest
from pathlib import Path

from harness import STOA, preload
from planted import FAULTS
from recorded import MPICC, RECORD, TALKER, RecordTest, build_program
from support import LAUNCHER, MOVING, calm_report

# isort: split
from stoa_perf.reading.recordings import MESSAGE

TOOLS = ["--stoa", STOA, "--launcher", LAUNCHER]


def sums(recording, field):
    return [sum(getattr(row, field) for row in rank.of(MESSAGE)) for rank in recording.ranks]


class Ticket(RecordTest):
    def ticket(self, *words, expect=0):
        return self.perf("ticket", *words, *TOOLS, "--mpicc=none", expect=expect)

    def assert_replay_is_the_same(self, *command):
        first = self.record("first", *command)
        self.ticket("first")
        again = self.record("again", build_program("ticket"))
        self.assertIn("SAME", self.perf("traffic", "first", "again"))
        for field in ("fresh", "gapped"):
            self.assertEqual(sums(again, field), sums(first, field), field)

    def test_the_replay_of_every_kind_of_call_has_the_same_traffic(self):
        self.assert_replay_is_the_same(TALKER)

    def test_the_replay_of_stoa_has_the_same_traffic_and_first_uses(self):
        for keys in ("preset=legacy", "transport=neighbor", "transport=isend packing=datatype"):
            with self.subTest(keys):
                switches = (f"stoa/comm/{key}" for key in keys.split())
                self.assert_replay_is_the_same(
                    STOA, "-i", MOVING, "parthenon/time/nlim=6", *switches
                )

    def test_a_killed_runs_recording_gives_a_program_that_ends(self):
        self.start(TALKER, "die", program=RECORD, ranks=3, folder=self.folder).wait()
        self.assertIn("rank 1 in MPI_Sendrecv", self.ticket("traffic"))
        self.execute(program=build_program("ticket"), ranks=3)

    def test_from_a_report_a_slow_first_start_is_repeated(self):
        fault = FAULTS["first_start_legacy"]
        run = self.execute(*fault.arguments(), ranks=2, env=fault.environment())
        self.assertIn("First use", self.ticket(run.only("*.report.json")))
        output = self.execute(program=build_program("ticket"), ranks=2, env=fault.environment())
        rows = [line.split() for line in output.stdout.splitlines() if line.startswith("MPI_Start")]
        each = {name: [float(r[3]) for r in rows if r[0] == name] for name, *_ in rows}
        self.assertGreater(min(each["MPI_Start,first_use"]), 900)  # a receive's start is not slow
        self.assertLess(sorted(each["MPI_Start"])[len(each["MPI_Start"]) // 2], 200)
        cured = self.execute(program=build_program("ticket", "-DREUSE=1"), ranks=2)
        self.assertNotIn("first_use", cured.stdout)

    def test_the_deck_reads_back_as_the_same_run_and_takes_a_preset(self):
        keys = 'parthenon/job/problem_id=run #3; "x"', "stoa/comm/completion=poll"
        run = self.stoa(MOVING, "parthenon/time/nlim=3", *keys)
        report = run.report
        report["config"]["stoa/comm"]["gone_since"] = "fused"
        self.ticket(self.save("run.json", report))
        deck = self.folder / "ticket/ticket.in"
        again = self.stoa(deck, "--strict")
        self.assertEqual((again.hash, again.report["config"]), (run.hash, run.report["config"]))
        switches = self.stoa(deck, "stoa/comm/preset=legacy").report["config"]["stoa/comm"]
        self.assertEqual(switches["messages"], "per_boundary")

    def test_a_good_and_a_bad_run_lead_with_what_grew_and_give_both_outputs(self):
        good = self.stoa(MOVING, "parthenon/time/nlim=3", ranks=2).report
        bad = json.loads(json.dumps(good))
        for report, start, wait in ((good, 0.035, 0.684), (bad, 0.646, 0.686)):
            for phase, time in (("step/start", start), ("step/wait", wait)):
                report["phases"][phase] |= dict.fromkeys(("min", "mean", "max"), time)
        bad["environment"]["variables"]["FI_MR_CACHE_MAX_COUNT"] = "0"
        files = self.save("good.json", good), self.save("bad.json", bad)
        self.perf("ticket", *files, *TOOLS, "--mpicc", MPICC)
        letter = Path("ticket/ticket.md").read_text()
        self.assertRegex(letter, "^# step/start takes 646 ms, against 35 ms")
        observed, expected = re.search("(?s)Observed:(.*)Expected(.*?)\n## ", letter).groups()
        self.assertRegex(observed, r"(?s)FI_MR_CACHE_MAX_COUNT=0 .*mpirun -n 2 .*\n +MPI_Start ")
        self.assertRegex(expected, r"(?s)mpirun -n 2 ./reproducer\n.*\n +MPI_Start ")
        self.assertNotIn("FI_MR", expected)
        self.assertRegex(letter, r"(?s)stoa -i ticket.in.*stoa -i ticket-good.in")

    def test_a_probes_file_gives_a_ticket_for_each_fault(self):
        env = preload("transport", "spy") | {"SPY_SLOW": "64-64"}
        flags = "--study sizes --pattern alltoall --layout contiguous --memory host --max 128"
        run = self.execute(*flags.split(), "--iterations=7", program=f"{STOA}-probe", env=env)
        self.assertIn("cliffs", self.ticket(run.only("stoa-probe.json")))
        rows = self.execute(program=build_program("ticket"), env=env).stdout.splitlines()
        each = {int(r.split()[1]): float(r.split()[3]) for r in rows if r.startswith("MPI_Allt")}
        self.assertGreater(each[64], 9e5)
        self.assertLess(each[128], 9e5)

    def test_a_run_that_cannot_be_repeated_here_says_how_and_its_text_stays_text(self):
        report, odd = calm_report(ranks=10**6), "a'b */ $(c) <d>\n# e"
        report["environment"] |= {"variables": {"UCX_TLS": odd}, "hosts": [odd]}
        output = self.perf("ticket", self.save("run.json", report), "--stoa", STOA)
        self.assertRegex(output, "(?s)too many for this host.*stoa-record stoa -i ticket.in")
        lines = Path("ticket/ticket.md").read_text().splitlines()
        self.assertTrue(all(x.startswith("    ") for x in lines if "<d>" in x or "# e" in x))
        (command,) = (line for line in lines if "mpirun -n 1000000" in line)
        self.assertEqual(shlex.split(command)[1], "UCX_TLS=" + odd.replace("\n", " "))

    def test_bad_input_writes_nothing(self):
        probe = self.save("probe.json", {"schema": 1, "sizes": []})
        Path("empty").mkdir()
        for words, cause in (
            ([probe], "shows no fault"),
            (["gone.json"], "gone.json"),
            (["empty"], "holds no recording"),
            (["empty", probe], "one folder"),
            ([self.save("run.json", calm_report()), "--against", probe], "same kind"),
        ):
            self.assertIn(cause, self.ticket(*words, expect=2))
        self.assertFalse(Path("ticket").exists())


if __name__ == "__main__":
    unittest.main()
