"""Faults that other AMR codes met. tests/README.md lists them all, with the tests elsewhere."""

import re
import unittest
from pathlib import Path

from harness import DECKS, INPUTS, StoaTest, build_info, grid, overrides
from sabotage import sabotage

MOVING = DECKS / "moving.in"
BOX = DECKS / "box.in"


def sphere(*radii, cycles=1):
    return overrides(
        "refinement", type="sphere", radii=",".join(map(str, radii)), cycles_per_radius=cycles
    ) + ["parthenon/mesh/derefine_count=1"]


def block_counts(run):
    return [int(row["nbtotal"]) for row in run.history]


class FieldReports(StoaTest):
    def test_parthenon_634_the_summit_meshes_in_every_buffer_mode(self):
        deck, short = INPUTS / "summit_rebuild_small.in", "parthenon/time/nlim=2"
        hashes = set()
        for ranks, buffers in ((2, "fresh"), (6, "pooled"), (6, "per_block")):
            settings = overrides("stoa/comm", messages="per_boundary", buffers=buffers)
            run = self.stoa(deck, short, *settings, ranks=ranks)
            counts = [int(n) for n in re.findall(r"\): (\d+) MeshBlocks", run.stdout)]
            self.assertEqual(counts, [456, 392, 448, 456, 416, 256, 456, 392, 448])
            last = run.report["rebuilds"][-1]
            self.assertGreater(last["phases"]["rebuild/first_start"]["mean"], 0)
            self.assertEqual(last["counters"]["comm_allocations"] == 0, buffers == "pooled")
            hashes.add(run.hash)
        self.assertEqual(len(hashes), 1)

    def test_parthenon_1150_the_footprint_levels_off(self):
        def memory_after(swings):
            cycles = f"parthenon/time/nlim={4 * swings}"
            run = self.stoa(BOX, *sphere(0, 0.9, cycles=2), cycles, ranks=2)
            self.assertEqual({min(block_counts(run)), max(block_counts(run))}, {64, 1024})
            return [run.report["run"][f"{kind}_bytes"] for kind in ("used", "reserved", "peak")]

        used, reserved, peak = memory_after(20)
        self.assertEqual([used, reserved, peak], memory_after(2))
        self.assertTrue(0 < used < reserved <= peak)

    def test_parthenon_1301_one_block_on_four_ranks_with_output(self):
        dumps = overrides("parthenon/output1", file_type="hdf5", dt=0, variables="prim")
        settings = [*grid([16] * 3, [16] * 3), *sphere(0, 0.1), "parthenon/time/nlim=2", *dumps]
        run = self.stoa(MOVING, *settings, ranks=4)
        self.assertEqual(block_counts(run), [1, 8, 1])
        self.assertEqual(run.hash, self.stoa(MOVING, *settings).hash)
        files = len(list(run.folder.glob("*.phdf")))
        self.assertEqual(files, 0 if build_info()["HDF5"] == "none" else 3)

    def test_parthenon_448_tags_never_wrap(self):
        mesh = [*grid([64] * 3, [4] * 3), "parthenon/mesh/refinement=none", "parthenon/time/nlim=1"]
        legacy = [*mesh, "stoa/comm/preset=legacy"]
        coalesced = self.stoa(MOVING, *mesh, "stoa/limits/max_tag=64", ranks=2)
        run = self.stoa(MOVING, *legacy, "stoa/limits/max_tag=32767", ranks=2)
        self.assertEqual(run.hash, coalesced.hash)
        refused = self.stoa(MOVING, *legacy, "stoa/limits/max_tag=64", ranks=2, expect=2)
        self.assertRegex(refused.stderr, r"4608 tags.* 64 .*messages = per_rank")
        self.assertEqual(refused.report["counters"]["messages_sent"], 0)

    def test_parthenon_1054_receives_are_posted_before_sends(self):
        late = sabotage(30, delay_ms=50)
        tuned = self.stoa(MOVING, ranks=4, env=late)
        legacy = self.stoa(MOVING, "stoa/comm/preset=legacy", ranks=4, env=late)
        self.assertEqual(tuned.hash, legacy.hash)
        # For each of three peers and each way: ghosts, fluxes, migrating cells and their counters.
        self.assertIn(tuned.report["run"]["peak_requests"], range(6, 25))
        self.assertGreater(legacy.report["run"]["peak_requests"], 500)

    def test_athena_133_counters_move_with_blocks_that_migrate_every_cycle(self):
        # The growing sphere shifts the partition while the blocks behind it count down.
        radii = [0.45, *(0.02 + 0.025 * i for i in range(11))]
        settings = [*sphere(*radii), "parthenon/mesh/derefine_count=5", "parthenon/time/nlim=11"]
        settings += ["refinement/center=-0.2,-0.25"]
        alone = self.stoa(BOX, *settings)
        self.assertLess(min(block_counts(alone)), block_counts(alone)[0])
        for ranks in (2, 3, 5):
            run = self.stoa(BOX, *settings, ranks=ranks)
            self.assertEqual((block_counts(run), run.hash), (block_counts(alone), alone.hash))
            self.assertTrue(all(r["counters"]["blocks_migrated"] for r in run.report["rebuilds"]))

    @unittest.skipIf(build_info()["HDF5"] == "none", "needs HDF5")
    def test_parthenon_1073_a_restart_keeps_the_counters(self):
        settings = [
            "parthenon/mesh/derefine_count=10",
            *overrides("parthenon/output1", file_type="rst"),
        ]
        whole = self.stoa(MOVING, *settings, "parthenon/time/nlim=40")
        self.assertRegex(whole.stdout, r"created, [1-9]\d* destroyed")
        first = self.stoa(MOVING, *settings, "parthenon/time/nlim=7")
        rest = self.execute("-r", first.only("*.final.rhdf"), "parthenon/time/nlim=40", "--strict")
        self.assertEqual(rest.hash, whole.hash)
        self.assertEqual(block_counts(rest)[-33:], block_counts(whole)[-33:])

    def test_a_start_up_that_never_settles_warns_and_runs(self):
        deck = Path(__file__).with_name("startup_never_settles.in")
        run = self.stoa(deck, "parthenon/time/nlim=2", ranks=2)
        self.assertEqual(run.stderr.count("did not settle in 23 passes"), 1)
        self.assertIn("Driver completed.", run.stdout)


if __name__ == "__main__":
    unittest.main()
