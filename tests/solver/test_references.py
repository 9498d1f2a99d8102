"""Stoa gives its peer's history on every deck in tests/reference.

For a slow build, STOA_TEST_CYCLES stops each deck after that many cycles.
"""

import os
import unittest

from harness import REFERENCES, StoaTest, history_deviations, read_history

TOLERANCE = 1e-9
MOST_CYCLES = int(os.environ.get("STOA_TEST_CYCLES", 10**9))


class References(StoaTest):
    def check(self, deck, rank_counts):
        reference = read_history(deck.with_suffix(".hst"))
        shortened = reference[-1]["cycle"] > MOST_CYCLES
        limit = [f"parthenon/time/nlim={MOST_CYCLES}"] if shortened else []
        runs = [self.stoa(deck, "--strict", *limit, ranks=count) for count in rank_counts]
        self.assertEqual(len({run.hash for run in runs}), 1)
        history = runs[-1].history
        wanted = [row for row in reference if row["cycle"] <= MOST_CYCLES]
        self.assertEqual(
            [(row["cycle"], row["nbtotal"]) for row in history],
            [(row["cycle"], row["nbtotal"]) for row in wanted],
        )
        for deviation, cycle, column in history_deviations(reference, history):
            self.assertLessEqual(deviation, TOLERANCE, f"{column} in cycle {cycle}")


def add_test(deck, peer, rank_counts):
    name = f"test_{deck.stem}_matches_{peer}_on_{'_and_'.join(map(str, rank_counts))}_ranks"
    setattr(References, name, lambda self: self.check(deck, rank_counts))


FOLDERS = [(".", "athenapk", [2]), ("high-order", "athenapk", [1, 3]), ("vibe", "vibe", [1, 3])]
for folder, code, counts in FOLDERS:
    assert any((REFERENCES / folder).glob("*.in")), "the reference decks are missing"
    for path in (REFERENCES / folder).glob("*.in"):
        add_test(path, code, counts)

if __name__ == "__main__":
    unittest.main()
