"""The site scripts, with stand-ins for the sites' commands: what they ask for, not how it runs."""

import os
import unittest
from pathlib import Path

from harness import ROOT
from support import ToolTest

SITES = ROOT / "tools" / "sites"


class Sites(ToolTest):
    def site(self, script, *arguments, expect=0, **variables):
        for name in ("module", "srun", "meson", "ninja", "ldd", "sbcast", "lfs"):
            self.script(name, f'echo "{name} $* GPU=$MPICH_GPU_SUPPORT_ENABLED $LINKED"')
        variables |= {"PATH": f"{self.folder}:{os.environ['PATH']}", "STOA_SITES": SITES}
        command = ["-u", "BASH_FUNC_module%%", "bash", SITES / script, *arguments]
        run = self.execute(*command, program="env", env=variables, expect=expect)
        return run.stdout + run.stderr

    def test_jobs_pass_their_arguments_to_gpu_aware_ranks(self):
        job = {"SLURM_NNODES": 3, "SLURM_JOB_ID": 7}
        log = self.site("frontier.sbatch", "-i", "a.in", STOA_ROCM="7.2.0", **job)
        self.assertIn("rocm/7.2.0", log)
        self.assertRegex(log, r"srun -N 3 -n 24 .* /tmp/stoa-7 -i a.in GPU=1")
        self.assertIn("sbcast -pf build-frontier/stoa /tmp/stoa-7", log)
        log = self.site("perlmutter.sbatch", "-i", "a.in")
        self.assertRegex(log, r"srun .* stoa/device/map=3,2,1,0 -i a.in GPU=1")

    def test_jobs_end_with_a_failed_rank_stop_in_time_and_stripe_on_request(self):
        for site in ("frontier", "perlmutter"):
            out = self.folder / f"{site} out"
            log = self.site(f"{site}.sbatch", SLURM_NNODES=1, STOA_STRIPE=out)
            self.assertRegex(log, f"(?s)srun .*--kill-on-bad-exit build-{site}/stoa")
            self.assertRegex(log, f"lfs setstripe .* {out}")
            self.assertTrue(out.is_dir())
            self.assertIn("#SBATCH --signal=USR1@", (SITES / f"{site}.sbatch").read_text())

    def test_a_build_uses_real_options_and_insists_on_the_gpu_transport_library(self):
        log = self.site("build", "frontier", LINKED="libmpi_gtl_hsa.so")
        options = [word[2:].partition("=")[0] for word in log.split() if word.startswith("-D")]
        self.assertIn("gpu_arch", options)
        for option in options:
            self.assertIn(f"option('{option}'", Path(ROOT, "meson_options.txt").read_text())
        self.assertIn("not linked to libmpi_gtl_cuda", self.site("build", "perlmutter", expect=1))


if __name__ == "__main__":
    unittest.main()
