"""The switches of the rebuild change its cost, and never the state.

Unlike tests/transport/test_combinations.py, this lets the flow drive the mesh, so tagging reads
the ghosts. Each pair of values is tried together; STOA_TEST_ALL_SWITCHES=1 tries every
combination instead.
"""

import itertools
import os
import random
import unittest

from harness import DECKS, StoaTest, boundaries, comm_choices
from two_meshes import LEGACY

OF_THE_REBUILD = ["messages", "buffers", "blocks", "requests", "completion", "fences", "refill"]
OF_THE_REBUILD += ["flags", "sizes", "signals", "self"]
SWITCHES = {f"stoa/comm/{key}": comm_choices()[key] for key in OF_THE_REBUILD}
SWITCHES["parthenon/mesh/pack_size"] = [-1, 1, 5]
INVALID = [
    {"stoa/comm/messages=per_rank", "stoa/comm/buffers=per_block"},
    {"stoa/comm/messages=per_rank", "stoa/comm/buffers=per_size"},
    {"stoa/comm/sizes=whole", "stoa/comm/buffers=per_block"},
]
DECK = DECKS / "moving.in"
SHORT = ["parthenon/time/nlim=12", *boundaries("periodic", "outflow")]


def valid_combinations():
    choices = [[f"{key}={value}" for value in values] for key, values in SWITCHES.items()]
    return [
        row for row in itertools.product(*choices) if not any(map(set(row).issuperset, INVALID))
    ]


def cover_all_pairs(rows):
    pairs = {row: set(itertools.combinations(row, 2)) for row in rows}
    missing = set().union(*pairs.values())
    while missing:
        best = max(rows, key=lambda row: len(pairs[row] & missing))
        missing -= pairs[best]
        yield best


class Switches(StoaTest):
    def test_every_combination_gives_one_state(self):
        plain = self.stoa(DECK, *SHORT)
        self.assert_splits_and_merges(plain)
        rows = valid_combinations()
        if not os.environ.get("STOA_TEST_ALL_SWITCHES"):
            rows = cover_all_pairs(random.Random(1).sample(rows, 1000))
        for row in rows:
            with self.subTest(row):
                self.assertEqual(self.stoa(DECK, *SHORT, *row, ranks=3).hash, plain.hash)

    def test_a_switch_overrides_its_preset(self):
        run = self.stoa(DECK, LEGACY, "stoa/comm/requests=reuse", "parthenon/time/nlim=0")
        resolved = run.report["config"]["stoa/comm"]
        self.assertEqual((resolved["requests"], resolved["buffers"]), ("reuse", "per_block"))

    def test_a_preset_still_sets_the_keys_that_are_not_given(self):
        tuned = self.stoa(DECK, "parthenon/time/nlim=0").report["config"]["stoa/comm"]
        keys = ("messages", "buffers", "blocks", "requests", "completion", "fences", "refill")
        given = [f"stoa/comm/{key}={tuned[key]}" for key in keys]
        run = self.stoa(DECK, LEGACY, *given, "parthenon/time/nlim=0", "--strict")
        self.assertNotEqual(run.report["config"]["stoa/comm"]["flags"], tuned["flags"])

    def test_pack_size_sets_the_blocks_in_a_launch(self):
        def launches_in_a_cycle(pack_size):
            fixed = ["parthenon/mesh/refinement=none", f"parthenon/mesh/pack_size={pack_size}"]
            one, two = (self.stoa(DECK, *fixed, f"parthenon/time/nlim={n}").report for n in (1, 2))
            return two["counters"]["kernel_launches"] - one["counters"]["kernel_launches"]

        whole = launches_in_a_cycle(-1)
        self.assertGreater(whole, 0)
        self.assertEqual(launches_in_a_cycle(1), 24 * whole)  # the deck has 24 root blocks
        self.assertEqual(launches_in_a_cycle(5), 5 * whole)


if __name__ == "__main__":
    unittest.main()
