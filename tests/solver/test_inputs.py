"""The decks in inputs/ run, and a large block takes little more memory than its cells."""

import unittest

from harness import DECKS, INPUTS, StoaTest, grid

# These need gigabytes. With smaller blocks the first two have the same mesh.
SHRUNK = {
    "summit_rebuild.in": grid((32, 32, 32), (4, 4, 4)),
    "strong_scaling.in": grid((32, 32, 32), (4, 4, 4)),
    "vibe.in": grid((16, 16, 16), (8, 8, 8)),
}


class Inputs(StoaTest):
    def test_every_deck_runs_without_a_warning(self):
        decks = sorted(INPUTS.glob("*.in"))
        self.assertTrue(decks)
        for deck in decks:
            with self.subTest(deck.name):
                self.stoa(deck, "--strict", "-n")
                run = self.stoa(
                    deck, "--strict", "parthenon/time/nlim=2", *SHRUNK.get(deck.name, [])
                )
                self.assertEqual(run.report["run"]["cycles"], 2)
                self.assertEqual(
                    [line for line in run.stderr.splitlines() if "HDF5" not in line], []
                )

    def test_blocks_of_32_cubed_take_at_most_160_bytes_a_cell(self):
        settings = [*grid((64, 64, 64), (32, 32, 32)), "parthenon/time/nlim=1"]
        run = self.stoa(DECKS / "box.in", *settings, "parthenon/mesh/refinement=none", ranks=2)
        self.assertLessEqual(2 * run.report["run"]["peak_bytes"] / 64**3, 160)


if __name__ == "__main__":
    unittest.main()
