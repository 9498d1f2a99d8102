"""Ranks choose among the checked back end's pretend GPUs as they would among real ones."""

import unittest

from harness import DECKS, StoaTest

SHARING = "leave the rest idle"


class Binding(StoaTest):
    def seat(self, ranks, gpus, *settings, expect=0):
        deck = [DECKS / "box.in", "parthenon/time/nlim=0", "parthenon/mesh/refinement=none"]
        env = {"STOA_CHECKED_GPUS": gpus}
        return self.stoa(*deck, *settings, ranks=ranks, env=env, expect=expect)

    def assert_gpus(self, run, ordinals):
        ids = [f"ffff:{ordinal:02x}:00.0" for ordinal in ordinals]
        self.assertEqual([seat["pci_id"] for seat in run.report["environment"]["devices"]], ids)
        for rank, pci_id in enumerate(ids):
            self.assertRegex(run.stdout, rf"(?m)^# {rank} +\S+ +[\d,-]+ +{pci_id} ")

    def test_ranks_take_the_gpus_in_turn_and_may_share_them_all(self):
        run = self.seat(3, 2)
        self.assert_gpus(run, [0, 1, 0])
        self.assertNotIn(SHARING, run.stderr)

    def test_the_map_overrides_the_order_and_spare_gpus_are_no_fault(self):
        run = self.seat(2, 4, "stoa/device/map=3,2,1,0")
        self.assert_gpus(run, [3, 2])
        self.assertNotIn(SHARING, run.stderr)

    def test_sharing_a_gpu_beside_an_idle_one_warns_once(self):
        run = self.seat(2, 2, "stoa/device/map=1")
        self.assert_gpus(run, [1, 1])
        self.assertEqual(run.stderr.count(SHARING), 1)

    def test_one_rank_mapped_to_a_missing_gpu_stops_all(self):
        run = self.seat(2, 2, "stoa/device/map=0,2", expect=2)
        self.assertIn("gives GPU 2 to the host's rank 1, which sees 2 GPU(s)", run.stderr)


if __name__ == "__main__":
    unittest.main()
