"""The parthenon preset sends what Parthenon sends, and the tuned one only what will be read."""

import json
import sys
import unittest
from collections import Counter

from harness import BUILD, DECKS, INPUTS, REFERENCES, ROOT, STOA, StoaTest, grid, overrides

sys.path.insert(0, str(ROOT / "tools"))
from stoa_perf.reading.recordings import read_recording

PARTHENON = "stoa/comm/preset=parthenon"
VIBE = REFERENCES / "vibe"
# Two blocks of 8 x 6 x 4 cells that share their two faces across x, and nothing else but edges.
PAIR = [*grid((16, 6, 4), (8, 6, 4)), "parthenon/mesh/refinement=none"]


class Traffic(StoaTest):
    def loop(self, *settings, ranks=2, cycles=(1, 2)):
        """What the cycles after the first of `cycles`, through the second, add to a recording."""
        counts = []
        for limit in cycles:
            words = [*settings, "parthenon/output0/dt=-1", f"parthenon/time/nlim={limit}"]
            self.last = self.execute(STOA, "-i", *words, program=BUILD / "stoa-record", ranks=ranks)
            counts.append(read_recording(self.last.folder / "traffic").counts())
        counts[1].subtract(counts[0])
        return Counter({name: count for name, count in counts[1].items() if count})

    def sizes(self, *settings, **options):
        """Of the messages from rank 0 to rank 1, in doubles."""
        counts = self.loop(*settings, **options).items()
        return {int(key.split()[3]) // 8: n for key, n in counts if key.startswith("0 send 1")}

    def test_vibes_messages_and_collective_calls_are_matched_exactly(self):
        for path in sorted((REFERENCES / "traffic").glob("*.json")):
            with self.subTest(path.stem):
                real, deck = json.loads(path.read_text()), VIBE / f"{path.stem}.in"
                cycles = real["after_cycle"], real["through_cycle"]
                counts = self.loop(deck, PARTHENON, ranks=real["ranks"], cycles=cycles)
                self.assertEqual(counts, Counter(real["counts"]))
                tuned = self.stoa(deck, f"parthenon/time/nlim={cycles[1]}")
                self.assertEqual(self.last.hash, tuned.hash)

    def test_coalescing_joins_the_same_bytes_into_one_message_for_each_peer(self):
        deck = [DECKS / "box.in", *PAIR, PARTHENON]
        apart = self.sizes(*deck)
        joined = self.sizes(*deck, "parthenon/mesh/do_coalesced_comms=true")
        self.assertEqual(joined, {sum(size * n for size, n in apart.items()) // 2: 2})

    def test_a_stand_in_sends_a_message_for_each_variable(self):
        deck = [INPUTS / "mimic.in", *PAIR, "stoa/mimic/variables=6", PARTHENON]
        face = 3 * (6 + 5) * (4 + 5)
        apart, grouped = self.sizes(*deck), self.sizes(*deck, "stoa/mimic/components=5,1")
        self.assertEqual(apart[face], 2 * 2 * 6)
        self.assertEqual((grouped[5 * face], grouped[face]), (2 * 2, 2 * 2))
        refused = self.stoa(*deck, "stoa/mimic/components=4.5,1.5", expect=2)
        self.assertIn("whole numbers that add up to variables = 6", refused.stderr)

    def test_legacy_gathers_twice_in_every_cycle(self):
        still = overrides("refinement", type="sphere", center="0,0,0", radii=0.1)
        counts = self.loop(DECKS / "box.in", *still, "stoa/comm/preset=legacy", cycles=(1, 4))
        self.assertEqual((counts["0 Allgather"], counts["0 Allreduce"]), (2 * 3, 3))

    def test_tuned_sends_the_layers_of_the_faces_that_the_scheme_reads(self):
        for reconstruction, layers in (("dc", 1), ("plm", 2), ("ppm", 3)):
            scheme = [f"hydro/reconstruction={reconstruction}", "parthenon/mesh/nghost=4"]
            sizes = self.sizes(DECKS / "box.in", *PAIR, *scheme)
            self.assertEqual(sizes, {2 * layers * 6 * 4 * 5: 2})

    def test_edges_travel_only_for_tagging_and_hold_only_its_variable(self):
        calm = overrides("parthenon/refinement0", refine_tol=1e9)
        sizes = self.sizes(VIBE / "amr_weno5.in", *grid((16, 8, 8), (8, 8, 8)), *calm)
        faces = 2 * 3 * 8 * 8 * 4
        self.assertEqual(sizes, {faces: 1, faces + 2 * (4 * 2 * 2 * 8 + 4 * 2 * 2 * 2): 1})

    def test_a_bad_cell_stops_the_run_in_the_same_cycle_under_every_preset(self):
        wild = [DECKS / "box.in", "parthenon/time/cfl=9"]
        tuned, late = (self.stoa(*wild, *more, ranks=2, expect=1) for more in ([], [PARTHENON]))
        self.assertRegex(tuned.report["run"]["status"], "in cycle")
        for name in ("status", "cycles"):
            self.assertEqual(late.report["run"][name], tuned.report["run"][name])


if __name__ == "__main__":
    unittest.main()
