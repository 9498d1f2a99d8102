"""accept: one real acceptance, then what its verdict makes of altered results."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path
from unittest import mock

from harness import BUILD, STOA, preload
from recorded import build_program
from support import HOSTILE, LAUNCHER, Page, ToolTest, spread

# isort: split
from stoa_perf.running.trials import Machine, trials

MEMORY = 128 * 2**20
SMALL = ["--ranks", "2", "--memory", "128M", "--stoa", STOA, "parthenon/time/nlim=2"]


def alter(path, change):
    document = json.loads(Path(path).read_text())
    change(document)
    Path(path).write_text(json.dumps(document))


class Accept(ToolTest):
    def quick_probe(self, fault=""):
        """Only the probe's runs have the fault of sick.c."""
        flags = "--max 8 --size 8 --live 16 --iterations 1 --requests 64 --gets 2"
        soon = 'case "$*" in *alltoallv*) SOON=--timeout=2; esac;' * bool(fault)
        sick = f'{soon} SICK="{fault}" LD_PRELOAD="{preload("transport", "sick")["LD_PRELOAD"]}"'
        return [
            "--probe",
            self.script("probe", f'{sick} exec "{BUILD}/stoa-probe" "$@" {flags} $SOON'),
        ]

    def verdict(self, folder, *flags, expect):
        output = self.perf("accept", "--collect", "--out", folder, *flags, expect=expect)
        page = Page(f"{folder}/accept.html")
        self.assertIn(output.splitlines()[-1], page.text)
        self.assertTrue(page.is_inert())
        return output

    def altered(self, name, change):
        shutil.copytree("real", "altered", dirs_exist_ok=True)
        alter(f"altered/runs/{name}.json", change)
        return "altered"

    def repeated(self, folder, slower):
        """The real acceptance, as if it had timed three steady repeats."""
        shutil.copytree("real", folder)
        plan = json.loads(Path(folder, "accept.json").read_text())
        for trial in [trial for trial in plan["trials"] if trial["name"].endswith(".1")]:
            report = json.loads(Path(folder, "runs", f"{trial['name']}.json").read_text())
            report["environment"]["compiler"] = f"{HOSTILE} {slower}"
            for repeat in (1, 2, 3):
                name = f"{trial['kind']}.{repeat}"
                report["run"]["wsec_total"] = slower * (100 + repeat)
                self.save(f"{folder}/runs/{name}.json", report)
                plan["trials"] += [trial | {"name": name}] * (repeat > 1)
        self.save(f"{folder}/accept.json", plan)
        return folder

    def waiting_on_a_gpu(self):
        report = json.loads(Path("real/runs/tuned.1.json").read_text())
        report["run"]["backend"] = "cuda"
        report["device"] = {"step/hydro": spread(0.3)}
        report["phases"] |= {"step/hydro": spread(0.001), "step/wait": spread(100)}
        return report

    def test_a_slurm_job_is_run_collected_and_judged(self):
        accept = ["accept", *SMALL, *self.quick_probe(), "--repeats=1", "--out", "real"]
        self.perf(*accept, "--slurm", "--sbatch=-A abc")
        job = Path("real/jobs/ranks2.sbatch")
        self.assertRegex(job.read_text(), "#SBATCH --ntasks=2\n.*\n#SBATCH -A abc\n")
        self.assertIn("has not run", self.verdict("real", expect=2))
        self.script("srun", f'shift 2; exec {LAUNCHER.replace("{ranks}", "2")} "$@"')
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.execute(job.resolve(), program="bash", env=path)
        Path("real/runs/kh_2d.json").unlink()
        output = self.perf(*accept, "--launcher", LAUNCHER)
        self.assertIn("are kept from before", output)
        self.assertRegex(output, r"OK +Answer: kh_2d. Against AthenaPK, over 2 cycles")
        self.assertRegex(output, r"OK +Answer: vibe/amr_weno5. Against VIBE")
        self.assertIn("so no rebuild was timed", output)
        self.assertRegex(output, r"OK +VIBE. \d.* zone-cycles a second.* Parthenon's messages, \d")
        self.assertRegex(self.verdict("real", expect=0), r"\nACCEPTED.*\n$")
        for path in Path("real/runs").glob("*.1.json"):
            self.assertLess(json.loads(path.read_text())["run"]["peak_bytes"], MEMORY)
        self.assertIn("another --out", self.perf(*accept, "hydro/gamma=2", expect=2))
        self.assertIn("itself", self.perf(*accept, "stoa/comm/preset=legacy", expect=2))
        self.assertRegex(output, r"UNSURE +Probe: leaks. None in 18 calls.* [\d,]+ bytes each")

        with self.subTest("a history off by a millionth"):
            history = Path(self.altered("blast_amr", dict), "runs/blast_amr/blast_amr.out0.hst")
            *rows, last = history.read_text().splitlines()
            values = last.split()
            values[-1] = str(float(values[-1]) * 1.000001)
            history.write_text("\n".join([*rows, " ".join(values)]))
            self.assertIn("tot-E at cycle 2", self.verdict("altered", expect=3))
        with self.subTest("another hash"):
            self.altered("legacy.1", lambda report: report["run"].update(state_hash="0"))
            self.assertRegex(self.verdict("altered", expect=3), "WRONG ANSWER.*the presets")
        with self.subTest("a launcher of another MPI"):
            self.altered("tuned.1", lambda report: report["run"].update(ranks=1))
            self.assertIn("1 rank, not 2", self.verdict("altered", expect=2))
        with self.subTest("a job that was resumed with other variables"):
            self.altered("tuned.1", lambda r: r["environment"]["variables"].update(UCX_TLS="tcp"))
            self.assertIn("UCX_TLS unset -> tcp", self.verdict("altered", expect=2))
        with self.subTest("a GPU that waits for messages, with default keys"):
            self.save("altered/runs/tuned.1.json", self.waiting_on_a_gpu())
            self.assertRegex(self.verdict("altered", expect=0), "LOOK +Tuned rebuilds. Communic")
        with self.subTest("a probe that failed"):
            self.altered("probe.halo", lambda probe: probe.update(status=f"failed: {HOSTILE}"))
            self.assertIn(HOSTILE, self.verdict("altered", expect=2))
        with self.subTest("a cliff that the earlier probe did not have"):

            def add_cliff(probe):
                row = probe["sizes"][0]
                row["steady"] |= dict.fromkeys(("p25_us", "median_us", "p75_us"), 1e9)
                probe["cliffs"] = [row | {"cliff": {"ratio": 11.5, "compared_with": 8}}]

            output = self.verdict(
                self.altered("probe.halo", add_cliff), "--against", "real", expect=1
            )
            self.assertRegex(output, "LOOK +Probe: cliffs.* 11.5 times")
            self.assertRegex(output, "REJECT +Probe against real. SLOWER")
            self.assertIn("earlier: halo", Page("altered/accept.html").text)
            self.perf("ticket", "altered", "--against", "real", "--mpicc=none")
            letter = Path("ticket/ticket.md").read_text()
            self.assertRegex(letter, "(?s)halo.*1 B takes 1,000 s, against.*Observed.*Expected")
        with self.subTest("an earlier result"):
            before, after = self.repeated("before", 1), self.repeated("after", 1.2)
            output = self.verdict(after, "--against", before, expect=1)
            self.assertRegex(output, r"REJECT +Tuned .* SLOWER: total \+20.0%")
            self.assertIn("REJECTED", output)
            self.assertRegex(self.verdict(before, "--against", after, expect=0), "OK +Tuned.*PASS")
            for path in Path("after/runs").glob("*.?.json"):
                alter(path, lambda report: report["run"].update(simulated=True))
            for path in Path("after/runs").glob("probe.*.json"):
                alter(path, lambda probe: probe.update(simulated=True))
            output = self.verdict(after, "--against", before, expect=0)
            self.assertIn("Acceptance (simulated)", output)
            self.assertNotIn("SLOWER", output)
            self.assertRegex(output, "Probe against before. NOT COMPARABLE.* simulated")

        with self.subTest("stored runs are not taken for those of another setting"):
            job_only = ["--slurm", "--out"]
            shutil.copytree("real", "over")
            self.assertIn("that acceptance is over", self.perf(*accept, *job_only, "over"))
            self.assertEqual(list(Path("over/runs").iterdir()), [])
            self.verdict("over/earlier", expect=0)
            Path("real/runs/kh_2d.json").unlink()
            refusing = self.script("refusing", "exit 2")
            with mock.patch.dict(os.environ, UCX_TLS="tcp"):
                output = self.perf(*accept, "--launcher", refusing, expect=2)
            self.assertIn("again, as --launcher, UCX_TLS changed", output)

    def test_a_leak_a_limit_and_a_hang_are_findings_with_tickets_and_the_rest_runs(self):
        probe = self.quick_probe(
            "leak Start 262144,limit abort 60,hang Alltoallv 1,refuse Win_create 1"
        )
        flags = [*SMALL, *probe, "--repeats=1", "--launcher", LAUNCHER]
        output = self.perf("accept", *flags, expect=1)
        for line in (
            r"REJECT +Probe: a hang or an abort. In sizes of alltoallv.* hangs. Ticket: tickets/1",
            r"REJECT +Probe: leaks. MPI_Start leaks 5\d\d,\d\d\d bytes each time",
            r"LOOK +Probe: a missing feature. One-sided calls are missing",
            r"LOOK +Probe: a limit on requests. A rank can hold 32 requests, but not 64",
            r"OK +VIBE",
        ):
            self.assertRegex(output, line)
        self.assertNotIn("Runs.", output)
        for number, fault, status, words in (
            (1, "hang Alltoallv 1", 1, "hangs in MPI_Alltoallv"),
            (2, "leak Start 262144", 0, r"each quarter.*: (\d\d)\.\d \S+ \S+ (?!\1)"),
            (4, "limit abort 60", 9, "^# 2 ranks; [^\n]*\n(?!# call)"),
        ):
            program = build_program(
                f"acceptance/tickets/{number}", *["-DPATIENCE=1"] * (number == 1)
            )
            env = preload("transport", "sick") | {"SICK": fault}
            run = self.execute(program=program, ranks=2, env=env, expect=status)
            self.assertRegex(run.stdout + run.stderr, words)
        shutil.copy("acceptance/runs/probe.alltoall.json", "acceptance/runs/probe.alltoallv.json")
        self.assertRegex(self.verdict("acceptance", expect=1), "REJECTED: see Probe: leaks.\n")
        shutil.copy("acceptance/runs/probe.alltoall.json", "acceptance/runs/probe.halo.json")
        self.assertIn("WITH FINDINGS", self.verdict("acceptance", expect=0))

    def test_a_run_of_stoa_that_aborts_is_recorded_for_a_ticket(self):
        sick = preload("transport", "sick")["LD_PRELOAD"]
        # Only the first deck meets the fault, and the others are not started at all.
        body = f'case "$*" in *blast_amr*) ;; *) exit 2 ;; esac; shift 2; exec {LAUNCHER} "$@"'
        body = body.replace("'{ranks}'", f"2 env LD_PRELOAD={sick} SICK='limit abort 1'")
        self.perf("accept", *SMALL, "--launcher", self.script("launch", body), expect=2)
        output = self.verdict("acceptance", expect=2)
        self.assertRegex(output, "REJECT +A hang or an abort. blast_amr: it aborts.* tickets/1")
        self.assertIn("MPI_Send_init", Path("acceptance/tickets/1/ticket.md").read_text())

    def test_runs_that_fail_give_a_page_that_says_why(self):
        launcher = self.script("launch", "echo 'stoa: error: no fabric'; exit 1")
        self.perf("accept", *SMALL, "--launcher", launcher, expect=2)
        self.assertRegex(Page("acceptance/accept.html").text, "(?s)FAILED.*tuned.1.*: no fabric")
        for flags in (["--against", "absent"], ["--memory", "1M"], ["--memory", "lots"]):
            self.perf("accept", *SMALL, "--out", "other", *flags, expect=2)
        self.assertFalse(Path("other").exists())

    def test_decks_grow_with_the_ranks_and_shrink_with_the_memory(self):
        def commands(*machine):
            found = trials(Machine(*machine), "stoa", "probe", ["stoa/device/map=1,0"], 1)
            return {trial.name.removesuffix(".1"): " ".join(trial.command) for trial in found}

        for ranks in (8, 100, 9408 * 8):
            tuned = commands(ranks, 8 * 2**30, True)["tuned"]
            tiles = re.search(r"tiles=(\d+),(\d+),(\d+)", tuned) or "-111"
            blocks = 1296 * int(tiles[1]) * int(tiles[2]) * int(tiles[3]) / ranks
            self.assertTrue(162 <= blocks < 200, tuned)
            self.assertIn("meshblock/nx1=32", tuned)
        self.assertIn("meshblock/nx1=16", commands(8, 2**30, True)["tuned"])
        self.assertIn("meshblock/nx1=8", commands(8, 2**40, False)["tuned"])
        for machine, cells in (((2, 2**40, False), 32), ((8, 2**33, True), 272)):
            self.assertIn(f"nx3={cells} parthenon/mesh/numlevel=3", commands(*machine)["vibe"])
        self.assertIn("nx3=144 ", commands(8, 3 * 2**28, True)["vibe"])
        self.assertRegex(commands(4096, 2**30, False)["probe.halo"], "--max 16384 .* --gpus 1,0")


if __name__ == "__main__":
    unittest.main()
