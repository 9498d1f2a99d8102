"""What a CUDA or HIP build does where there is no GPU. Any that the machine has are hidden."""

import unittest

from harness import DECKS, StoaTest, build_info, preload

DECK = DECKS / "box.in"
HIDDEN = {"CUDA_VISIBLE_DEVICES": -1, "HIP_VISIBLE_DEVICES": -1}
CRAY = "MPI VERSION    : CRAY MPICH version 9.0.1.498 (ANL base 4.1.2)"


class WithoutGpu(StoaTest):
    def test_a_run_says_so_once_and_exits_1(self):
        for ranks in (1, 2):
            run = self.stoa(DECK, ranks=ranks, env=HIDDEN, expect=1)
            self.assertEqual(run.stderr.count("no GPU found"), 1, run.stderr)

    def test_what_needs_no_gpu_still_works(self):
        for arguments, text in (
            (["--help"], "-i DECK"),
            (["-c"], "back end: "),
            (["-i", DECK, "-n"], "<parthenon/mesh>"),
            (["-i", DECK, "-m", 4], "64"),
        ):
            self.assertIn(text, self.execute(*arguments, env=HIDDEN).stdout)

    def test_device_buffers_are_accepted_only_if_the_mpi_library_can(self):
        cuda = build_info()["back end"] == "cuda"
        for env, accepted in (
            ({"PRETEND_QUERY": "MPIX_Query_cuda_support"}, cuda),
            ({"PRETEND_QUERY": "MPIX_Query_rocm_support"}, not cuda),
            ({"PRETEND_QUERY": "MPIX_Query_hip_support"}, not cuda),
            ({"PRETEND_VERSION": CRAY, "MPICH_GPU_SUPPORT_ENABLED": 1}, True),
            ({"PRETEND_VERSION": CRAY, "MPICH_GPU_SUPPORT_ENABLED": 0}, False),
            (
                {"PRETEND_VERSION": "Open MPI v4.1.6", "PRETEND_QUERY": "MPIX_Query_cuda_support"},
                False,
            ),
            (
                {"PRETEND_VERSION": "Open MPI v5.0.7", "PRETEND_QUERY": "MPIX_Query_cuda_support"},
                cuda,
            ),
            ({"MPICH_GPU_SUPPORT_ENABLED": 1}, False),
            ({"STOA_GPU_AWARE_MPI": 1}, True),
        ):
            with self.subTest(**env):
                run = self.stoa(
                    DECK,
                    "-n",
                    "stoa/comm/memory=device",
                    env=env | preload("backend", "pretend_mpi"),
                    expect=0 if accepted else 2,
                )
                self.assertEqual("does not accept" in run.stderr, not accepted)


if __name__ == "__main__":
    unittest.main()
