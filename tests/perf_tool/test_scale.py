"""Scaling studies: the figures, resuming, and Slurm jobs."""

import csv
import importlib.util
import json
import unittest
from pathlib import Path

from harness import INPUTS, STOA
from support import LAUNCHER, ToolTest, calm_report

# isort: split
from stoa_perf.study import weak_overrides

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
        can_draw = importlib.util.find_spec("matplotlib") is not None
        self.assertEqual(Path("scaling/scaling.png").exists(), can_draw)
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

    def test_weak_scaling_grows_each_direction_in_turn(self):
        deck = {f"parthenon/mesh/nx{axis}": n for axis, n in enumerate(["32", "1.6e1", "1"], 1)}
        expected = ["parthenon/mesh/nx1=96", "parthenon/mesh/nx2=64"]
        self.assertEqual(weak_overrides(deck, 12), expected)

    def test_slurm_jobs_run_a_weak_study_and_are_collected_later(self):
        Path("site.sh").write_text("export UCX_SITE=here\n")
        flags = ["--slurm", "--sbatch=-A abc", "--prologue", "site.sh", "--ranks-per-node", "1"]
        study = ["scale", *DECK, "--weak", "-n", "1,2", "--repeats=1", "--launcher", LAUNCHER]
        self.perf(*study, *flags)
        self.assertIn("no run", self.perf("scale", "--collect", expect=2))
        jobs = sorted(Path("scaling/jobs").glob("*.sbatch"))
        self.assertRegex(jobs[1].read_text(), "#SBATCH --nodes=2\n.*\n#SBATCH -A abc\n")
        for job, has_work in ((jobs[0], True), (jobs[1], True), (jobs[1], False)):
            log = self.execute(job.resolve(), program="bash").stdout
            self.assertEqual("state_hash" in log, has_work)
        self.perf("scale", "--collect")
        one, two = read_table()
        self.assertEqual(two["blocks"], 2 * one["blocks"])
        report = json.loads(Path("scaling/runs/ranks2.1.json").read_text())
        self.assertEqual(report["environment"]["variables"]["UCX_SITE"], "here")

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
