"""What a cycle costs when the mesh stays as it is, and the counters that show it."""

import unittest

from harness import DECKS, INPUTS, grid
from two_meshes import DECK, LEGACY, TwoMeshesTest

# On 5 ranks, some family that may not merge lies on two of them.
SPHERE = [INPUTS / "summit_rebuild_small.in", *grid((32, 32, 32), (4, 4, 4))]


def cycles(count):
    return f"parthenon/time/nlim={count}"


def gathers(run):
    return run.report["phases"]["rebuild/flags"]["calls"]


def growth(shorter, longer, counter):
    return longer.report["counters"][counter] - shorter.report["counters"][counter]


class Refusals(TwoMeshesTest):
    def test_a_refused_merge_is_gathered_again_only_by_the_legacy_preset(self):
        constant = [*SPHERE, "refinement/radii=0.1"]
        one, nine = (self.stoa(*constant, cycles(n), ranks=5) for n in (1, 9))
        self.assertLessEqual(gathers(nine), 1)
        self.assertEqual(growth(one, nine, "collectives"), 8 * 5)
        self.assertEqual(gathers(self.stoa(*constant, cycles(2), LEGACY, ranks=5)), 2)

    def test_a_merge_that_was_refused_happens_once_it_is_allowed(self):
        """The rim of the sphere passes families that lie on two ranks, a few children at a time."""
        creeping = [
            DECKS / "two_meshes.in",
            *grid((32, 32), (4, 4)),
            "parthenon/mesh/numlevel=3",
            "parthenon/mesh/derefine_count=2",
            "refinement/radii=0.3, 0.26, 0.22, 0.18, 0.14, 0.1",
            "refinement/cycles_per_radius=6",
            cycles(42),
        ]
        new, every = (self.stoa(*creeping, f"stoa/comm/flags={f}", ranks=7) for f in ("new", "any"))
        self.assert_splits_and_merges(new)
        self.assertEqual(new.report["cycles"]["blocks"], every.report["cycles"]["blocks"])
        self.assertEqual(new.hash, every.hash)
        self.assertLess(gathers(new), gathers(every))


class Counters(TwoMeshesTest):
    def test_collectives_are_the_calls_that_mpi_sees(self):
        names = {"Allreduce", "Allreduce_flags", "Allgather", "Allgatherv"}
        names |= {"Win_create", "Win_free", "Win_fence"}
        for switches in ([], ["stoa/comm/transport=rma", "stoa/comm/discovery=allreduce"]):
            with self.subTest(switches):
                runs = [self.logged(cycles(n), *switches) for n in (3, 5)]
                seen = [sum(c.name in names for own in run.calls for c in own) for run in runs]
                self.assertEqual(growth(*runs, "collectives"), seen[1] - seen[0])

    def test_a_quiet_cycle_uploads_only_the_messages_that_are_staged(self):
        fixed = [DECK, "parthenon/mesh/refinement=none", "parthenon/output0/dt=-1"]
        direct, staged = (
            [self.stoa(*fixed, cycles(n), f"stoa/comm/memory={memory}", ranks=2) for n in (1, 3)]
            for memory in ("device", "host")
        )
        self.assertEqual(growth(*direct, "bytes_uploaded"), 0)
        self.assertEqual(growth(*staged, "bytes_uploaded"), growth(*staged, "bytes_sent"))
        findings = growth(*direct, "bytes_downloaded")
        self.assertTrue(0 < findings <= 2 * 64 * 32, findings)  # 2 cycles of 64 blocks
        self.assertEqual(
            growth(*staged, "bytes_downloaded") - findings, growth(*staged, "bytes_sent")
        )

    def test_a_rebuild_records_its_own(self):
        for rebuild in self.stoa(DECK, ranks=2).report["rebuilds"]:
            self.assertEqual(rebuild["counters"]["collectives"], 3 * 2)
            self.assertGreater(rebuild["counters"]["bytes_uploaded"], 0)

    def test_a_change_uploads_what_it_touches_unless_the_preset_is_legacy(self):
        def uploaded(width, *switches):
            edges = [
                f"parthenon/mesh/x1{end}={x * width}" for end, x in (("min", -0.5), ("max", 0.5))
            ]
            run = self.stoa(
                *SPHERE, f"parthenon/mesh/nx1={32 * width}", *edges, cycles(1), *switches
            )
            return run.report["rebuilds"][0]["counters"]["bytes_uploaded"]

        narrow = uploaded(1)
        self.assertLess(uploaded(3), 1.1 * narrow)
        self.assertGreater(uploaded(3, LEGACY), 2 * narrow)


if __name__ == "__main__":
    unittest.main()
