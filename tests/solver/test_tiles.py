"""stoa/mesh/tiles: every copy of the domain does what the deck's own does."""

import unittest

from harness import DECKS, INPUTS, REFERENCES, StoaTest, history_deviations, read_history


def of_one_tile(history, tiles):
    shared = ("time", "dt", "cycle")
    return [{k: v if k in shared else v / tiles for k, v in row.items()} for row in history]


class Tiles(StoaTest):
    def assert_same_history(self, expected, run, tiles):
        history = of_one_tile(run.history, tiles)
        self.assertEqual([r["nbtotal"] for r in history], [r["nbtotal"] for r in expected])
        self.assertLess(max(history_deviations(expected, history))[0], 1e-9)

    def test_each_copy_gives_athenapks_history(self):
        for name, tiles, count, cycles in (
            ("blast_shear", "1,3", 3, 30),
            ("wave_static", "2,1,2", 4, 3),
            ("static_released", "1,1,2", 2, 12),
            ("kh_2d", "3,2", 6, 20),
        ):
            with self.subTest(name):
                keys = [f"stoa/mesh/tiles={tiles}", f"parthenon/time/nlim={cycles}"]
                run = self.stoa(REFERENCES / f"{name}.in", *keys, ranks=2)
                expected = read_history(REFERENCES / f"{name}.hst")[: cycles + 1]
                self.assert_same_history(expected, run, count)

    def test_each_copy_has_its_own_sphere(self):
        deck = DECKS / "two_meshes.in"
        one, two = (self.stoa(deck, f"stoa/mesh/tiles={n}").report for n in (1, 2))
        self.assertGreater(len(set(one["cycles"]["blocks"])), 1)
        self.assertEqual(two["cycles"]["blocks"], [2 * n for n in one["cycles"]["blocks"]])

    def test_counts_that_make_no_sense_are_refused(self):
        for tiles in ("0", "1.5", "1,2", "1,1,1,1", "1e10"):
            run = self.stoa(INPUTS / "sod.in", f"stoa/mesh/tiles={tiles}", "-n", expect=2)
            self.assertIn("stoa/mesh/tiles", run.stderr)


if __name__ == "__main__":
    unittest.main()
