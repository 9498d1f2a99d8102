"""Scaling studies: the figures, resuming, and Slurm jobs."""

import csv
import json
import os
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from harness import INPUTS, REFERENCES, STOA
from support import HOSTILE, LAUNCHER, Page, ToolTest, calm_report, spread

# isort: split
from stoa_perf.running.weak import weak_overrides

DECK = [INPUTS / "sod.in", "parthenon/time/nlim=3", "--stoa", STOA]


def read_table():
    with open("scaling/scaling.csv") as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


class Scale(ToolTest):
    def canned_launcher(self):
        """Logs its rank count, and leaves RANKS.json as the report."""
        return self.script("launch", 'echo "$2" >>calls; cp "$2.json" "$report"')

    def test_efficiency_is_the_rate_on_each_rank_and_an_interrupted_study_resumes(self):
        for ranks, seconds in ((2, 8), (4, 5), (8, 4)):
            report = calm_report(ranks)
            report["run"]["wsec_total"] = seconds
            self.save(f"{ranks}.json", report)
        study = ["scale", *DECK, "--launcher", self.canned_launcher(), "--repeats", "2"]
        Path("8.json").rename("later")
        self.assertIn("missing at 8 ranks", self.perf(*study, "--ranks", "2,4,8", expect=2))
        Path("later").rename("8.json")
        Path("scaling/runs/ranks4.1.json").write_text('{"schema": 1, "ru')
        Path("calls").unlink()
        self.assertIn("step/hydro", self.perf(*study, "--ranks", "2,4,8"))
        self.assertEqual(Path("calls").read_text().split(), ["4", "8", "8"])
        figures = [(row["ranks"], row["speedup"], row["efficiency"]) for row in read_table()]
        self.assertEqual(figures, [(2, 1, 1), (4, 1.6, 0.8), (8, 2, 0.5)])
        self.assertIn("measured, 8: 50%", Path("scaling/scaling.html").read_text())
        figure = list(ElementTree.parse("scaling/scaling.svg").getroot().itertext())
        for title, mark in (("Time", "4 s"), ("Speed-up", "2"), ("Parallel efficiency", "50%")):
            self.assertIn(f"measured, 8: {mark}", figure[figure.index(title) :])
        with mock.patch.dict("harness.ENVIRONMENT", OMPI_MCA_btl="tcp,self"):
            self.assertIn("another OMPI_MCA_btl", self.perf(*study, "--ranks", "2", expect=2))
        output = self.perf(*study, "hydro/riemann=llf", "--ranks", "2", expect=2)
        self.assertIn("other overrides", output)

    def test_another_hash_or_a_launcher_of_another_mpi_is_caught(self):
        study = ["scale", *DECK, "--launcher", self.canned_launcher(), "-n", "1,2", "--repeats=1"]
        self.save("1.json", calm_report())
        self.save("2.json", calm_report())
        self.assertIn("ran on 1 rank, not 2", self.perf(*study, expect=4))
        wrong = calm_report(2)
        wrong["run"]["state_hash"] = "0"
        self.save("2.json", wrong)
        self.assertIn("WRONG ANSWER", self.perf(*study, "--out", "other", expect=3))

    def variant_study(self, **seconds):
        """Each variant, chosen by a variable, takes these times on 2, 4 and 8 ranks."""
        for name, times in seconds.items():
            for ranks, time in zip((2, 4, 8), times, strict=True):
                report = calm_report(ranks)
                report["run"]["wsec_total"] = time
                report["phases"]["step/hydro"] = spread(8 / ranks)
                report["phases"]["step/wait"] = spread(time - 8 / ranks)
                self.save(f"{name}{ranks}.json", report)
        launcher = self.script("launch", 'cp "${4#*=}$2.json" "$report"')
        return ["scale", *DECK, "--launcher", launcher, "--repeats", "1", "--ranks", "2,4,8"]

    def test_variants_are_overlaid_and_their_crossing_is_named(self):
        study = self.variant_study(a=(4, 2.5, 2), b=(5, 2.52, 1.6), c=(8, 5, 4))
        variants = ["--variant", "p2p: CASE=a", "--variant", f"{HOSTILE}: CASE=b"]
        crossing = f"cross by 8 ranks: there {HOSTILE} is 25% faster, while at 2 p2p is 25% faster"
        self.assertIn(crossing, self.perf(*study, *variants))
        self.assertIn("c never overtakes p2p", self.perf(*study, *variants, "--variant=c:CASE=c"))
        page = Page("scaling/scaling.html")
        self.assertTrue(page.is_inert())
        opening = page.text[: page.text.index("Parallel efficiency")]
        machine = calm_report()["environment"]["hosts"][0]
        for words in (machine, "2.00x\np2p: speed-up on 8 ranks", crossing, "is in step/wait"):
            self.assertIn(words, opening)
        with open("scaling/scaling.csv") as file:
            names = [row["variant"] for row in csv.DictReader(file)]
        self.assertEqual(names[::3], ["p2p", HOSTILE, "c"])
        self.assertIn("called p2p", self.perf(*study, "--variant", "p2p: CASE=b", expect=2))
        for bad in ("no colon", ": a/b=1", "x: transport=rma", "x: a/b='"):
            self.assertIn("--variant", self.perf(*study, "--variant", bad, expect=2))

    def test_variants_whose_work_differs_are_ranked_by_time_to_solution(self):
        study = [*self.variant_study(a=(4, 2, 1), b=(12, 6, 3)), "--ranks=2"]
        study += ["--variant==1+1: CASE=a", "--variant=@large: CASE=b parthenon/meshblock/nx1=16"]
        large = json.loads(Path("b2.json").read_text())
        large["run"]["zone_cycles"] *= 5
        self.save("b2.json", large)
        output = self.perf(*study)
        self.assertIn("@large never overtakes =1+1, which is 3.0 times faster", output)
        self.assertIn("The work differs", output)
        with open("scaling/scaling.csv") as file:
            self.assertEqual([row["variant"] for row in csv.DictReader(file)], ["'=1+1", "'@large"])
        self.perf("report", "a2.json", "b2.json")
        self.assertIn("3.0 times slower than a2.json in time to solution", Page("a2.html").text)
        large["run"]["time"] *= 6  # as with longer time steps
        self.save("b2.json", large)
        self.assertIn("@large, which is 2.0 times faster", self.perf(*study, "--out", "further"))

    def test_no_phase_is_blamed_where_ranks_share_cores(self):
        study = ["scale", *DECK, "--launcher", self.canned_launcher(), "-n1,3", "--repeats=1"]
        self.save("1.json", calm_report())
        for out, (cores, shared) in enumerate(
            (
                (["0-1"] * 3, "3 ranks share 2 cores on n"),
                (["0", "0", "1-7"], "2 ranks share 1 core on n"),
                (["0,2-3"] * 3, None),
            )
        ):
            report = calm_report(3)
            seats = [{"rank": rank, "host": "n", "cores": own} for rank, own in enumerate(cores)]
            report["environment"]["devices"] = seats
            self.save("3.json", report)
            output = self.perf(*study, "--out", out)
            self.assertEqual("is in step/hydro" in output, not shared)
            self.assertIn(shared or "step/hydro", output)

    def test_variants_must_agree_unless_they_change_the_problem_and_must_share_a_clock(self):
        study = [*self.variant_study(a=(4, 2, 1), b=(4, 2, 1)), "--ranks=2", "--variant=a: CASE=a"]
        other = calm_report(2)
        other["run"]["state_hash"] = "0"
        self.save("b2.json", other)
        self.perf(*study, "--variant=b: CASE=b stoa/comm/transport=isend", "-o", "1", expect=3)
        self.perf(*study, "--variant=b: CASE=b hydro/riemann=llf", "-o", "2")
        other["run"]["simulated"] = True
        self.save("b2.json", other)
        self.assertIn("simulated", self.perf(*study, "--variant=b: CASE=b", "-o", "3", expect=4))
        self.perf(*study[:-1], "--variant=b: CASE=b", "-o", "4")
        self.assertIn("(simulated)", Page("4/scaling.html").text)

    def test_paths_and_names_stay_text_in_a_job_that_runs_another_build(self):
        out = "a b'$(touch x1)\" #; %j"
        build = self.script("other build", f'UCX_BUILD=other exec "{STOA}" "$@"')
        variant = f"$(touch x3)\ntouch x4: stoa='{build}' 'UCX_NOTE=`touch x5`'"
        study = ["scale", *DECK, "-n1", "--repeats=1", "--launcher", LAUNCHER, "--slurm"]
        printed = self.perf(*study, "--variant", variant, "--out", out)
        self.script("sbatch", 'bash "$1"')
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.execute("-ec", printed, program="bash", folder=self.folder, env=path)
        self.perf("scale", "--collect", "--out", out)
        self.assertEqual(list(self.folder.rglob("x?")), [])
        report = json.loads(Path(out, "runs", "variant1.ranks1.1.json").read_text())
        self.assertEqual(report["environment"]["variables"]["UCX_BUILD"], "other")
        self.perf(*study, "--out", "a\ntouch x2\n")
        self.execute("a\ntouch x2\n/jobs/ranks1.sbatch", program="bash", folder=".", expect=1)
        self.assertFalse(Path("x2").exists())
        self.perf(*study, "--out", "100%j")
        self.assertIn("100%%j/jobs/ranks1.%j.log", Path("100%j/jobs/ranks1.sbatch").read_text())

    def test_weak_scaling_grows_each_direction_in_turn(self):
        deck = {f"parthenon/mesh/nx{axis}": n for axis, n in enumerate(["32", "1.6e1", "1"], 1)}
        expected = ["parthenon/mesh/nx1=96", "parthenon/mesh/nx2=64"]
        self.assertEqual(weak_overrides(deck, 12), expected)

    def test_weak_scaling_keeps_the_load_level_on_an_adaptive_deck(self):
        deck = [REFERENCES / "blast_shear.in", "parthenon/time/nlim=12", "--stoa", STOA]
        output = self.perf("scale", *deck, "--weak", "-n1,3", "--repeats=1", "--launcher", LAUNCHER)
        one, three = read_table()
        self.assertEqual(three["blocks"], 3 * one["blocks"])
        self.assertEqual(three["blocks_per_rank"], one["blocks_per_rank"])
        self.assertNotIn("not level", output)

    def test_a_weak_study_whose_load_strays_says_so(self):
        for ranks in (1, 2):
            self.save(f"{ranks}.json", calm_report(ranks))
        study = ["scale", *DECK, "--launcher", self.canned_launcher(), "-n1,2", "--repeats=1"]
        self.assertIn("32 blocks at 2 ranks, against 64", self.perf(*study, "--weak"))

    def test_slurm_jobs_run_a_weak_study_and_are_collected_later(self):
        Path("site.sh").write_text("export UCX_SITE=here\n")
        flags = ["--slurm", "--sbatch=-A abc", "--prologue", "site.sh", "--ranks-per-node", "1"]
        study = ["scale", *DECK, "--weak", "-n", "1,2", "--repeats=1", "--launcher", LAUNCHER]
        self.perf(*study, *flags)
        self.assertIn("no run", self.perf("scale", "--collect", expect=2))
        jobs = sorted(Path("scaling/jobs").glob("*.sbatch"))
        self.assertRegex(
            jobs[1].read_text(),
            "=2\n.*--ntasks-per-node=1\n#SBATCH --nodes=2\n.*\n#SBATCH -A abc\n",
        )
        for job, has_work in ((jobs[0], True), (jobs[1], True), (jobs[1], False)):
            log = self.execute(job.resolve(), program="bash").stdout
            self.assertEqual("state_hash" in log, has_work)
        self.perf("scale", "--collect")
        one, two = read_table()
        self.assertEqual(two["blocks"], 2 * one["blocks"])
        report = json.loads(Path("scaling/runs/ranks2.1.json").read_text())
        self.assertEqual(report["environment"]["variables"]["UCX_SITE"], "here")

    def test_a_job_fails_if_a_signal_stopped_a_run_and_srun_keeps_to_its_nodes(self):
        stopped = calm_report(3)
        stopped["run"]["status"] = "stopped: User signal 1"
        self.script("srun", f'echo " $*" >call; cp {self.save("3.json", stopped)} "$report"')
        self.perf("scale", *DECK, "-n3", "--repeats=1", "--slurm", "--ranks-per-node=2")
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.execute("scaling/jobs/ranks3.sbatch", program="bash", folder=".", env=path, expect=1)
        self.assertRegex(Path("call").read_text(), "^ -n 3 -N 2 ")

    def test_device_buffers_are_not_refused_on_the_login_node(self):
        # As a GPU build on Cray MPICH decides: see tests/backend/test_without_gpu.py.
        aware = '[ "${STOA_GPU_AWARE_MPI:-$MPICH_GPU_SUPPORT_ENABLED}" = 1 ] || exit 2'
        stoa = self.script("stoa", f'{aware}; exec "{STOA}" "$@"')
        deck = [INPUTS / "sod.in", "stoa/comm/memory=device", "--stoa", stoa]
        self.perf("scale", *deck, "--ranks", "8", "--slurm")
        job = Path("scaling/jobs/ranks8.sbatch").read_text()
        self.assertIn("stoa/comm/memory=device", job)
        self.assertNotIn("STOA_GPU_AWARE_MPI", job)


if __name__ == "__main__":
    unittest.main()
