"""The site scripts, with stand-ins for the sites' commands: what they ask for, not how it runs."""

import os
import unittest
from pathlib import Path

from harness import ROOT
from support import ToolTest

SITES = ROOT / "tools" / "sites"


class Sites(ToolTest):
    def site(self, script, *arguments, expect=0, **variables):
        for name in ("module", "meson", "ninja", "ldd", "sbcast", "lfs"):
            self.script(name, f'echo "{name} $* GPU=$MPICH_GPU_SUPPORT_ENABLED $LINKED"')
        self.script("srun", 'echo "srun $* GPU=$MPICH_GPU_SUPPORT_ENABLED"; env | grep ^FI_; true')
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
            self.assertEqual("-p capacity" in log, site == "frontier")
            self.assertTrue(out.is_dir())
            self.assertNotIn("lfs", self.site(f"{site}.sbatch", SLURM_NNODES=1))
            self.assertIn("#SBATCH --signal=USR1@", (SITES / f"{site}.sbatch").read_text())

    def test_rocm_jobs_never_run_with_the_settings_that_lose_data_on_slingshot(self):
        unsafe = {"FI_MR_CACHE_MAX_COUNT": "0", "FI_MR_ROCR_CACHE_MONITOR_ENABLED": "Off"}
        for site in ("frontier", "mi300a"):
            log = self.site(f"{site}.sbatch", SLURM_NNODES=1, **unsafe)
            settings = [line for line in log.splitlines() if line.startswith("FI_")]
            self.assertEqual(settings, ["FI_HMEM_ROCR_USE_DMABUF=0"])
            self.assertEqual(log.count("unsetting FI_MR_"), 2)
        log = self.site("frontier.sbatch", SLURM_NNODES=1, FI_MR_CACHE_MAX_COUNT=4096)
        self.assertIn("\nFI_MR_CACHE_MAX_COUNT=4096\n", log)

    def test_the_newer_gpus_have_their_architectures_and_a_rank_each(self):
        for site, arch, ranks in (("mi300a", "gfx942", 8), ("b200", "sm_100", 16)):
            self.assertIn(f"-Dgpu_arch={arch}", self.site("build", site, LINKED="libmpi_gtl_hsa"))
            log = self.site(f"{site}.sbatch", "-i", "a.in", SLURM_NNODES=2, SLURM_JOB_ID=7)
            self.assertRegex(log, rf"srun -N 2 -n {ranks} .* /tmp/stoa-7 -i a.in")

    def test_a_build_uses_real_options_and_insists_on_the_gpu_transport_library(self):
        log = self.site("build", "frontier", LINKED="libmpi_gtl_hsa.so")
        options = [word[2:].partition("=")[0] for word in log.split() if word.startswith("-D")]
        self.assertIn("gpu_arch", options)
        for option in options:
            self.assertIn(f"option('{option}'", Path(ROOT, "meson_options.txt").read_text())
        self.assertIn("not linked to libmpi_gtl_cuda", self.site("build", "perlmutter", expect=1))


if __name__ == "__main__":
    unittest.main()
