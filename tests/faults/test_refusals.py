"""Past a limit of docs/running.md, a deck is refused with the numbers, before any allocation."""

import re
import sys
import unittest

from harness import DECKS, STOA, StoaTest, grid, overrides

DECK = DECKS / "moving.in"
FINE_REGION = overrides(
    "parthenon/static_refinement0", x1min=-0.4, x1max=0.4, x2min=0, x2max=0.4, x3min=0, x3max=0.2
)
REFUSED = {
    "cells": (grid([1048576] * 3, [32] * 3), r"32768 x 32768 x 32768"),
    "cells in one direction": (["parthenon/mesh/nx1=1e18"], r"nx1 = 1e18.*\d{6}"),
    "levels": (["parthenon/mesh/numlevel=60"], r"numlevel = 60.*\b21\b|numlevel = 60.*\b20\b"),
    "memory": (grid([16384] * 3, [32] * 3), r"134217728.*MB"),
    "memory of one block": (grid([640] * 3, [640] * 3) + ["stoa/limits/max_memory_mb=1000"], "MB"),
    "cells in a block": (grid([4096] * 3, [4096] * 3), r"268435456"),
    "values in a block": (grid([256] * 3, [256] * 3) + ["hydro/nscalars=900"], r"1\.61e\+09"),
    "variables": (["hydro/nscalars=2147483647"], r"nscalars.*1000"),
    "static region": (
        [*FINE_REGION, "parthenon/static_refinement0/level=14", "parthenon/mesh/numlevel=15"],
        r"blocks.*\d{5}",
    ),
    "sphere": (
        ["refinement/type=sphere", "refinement/radii=0.1", "parthenon/mesh/numlevel=14"],
        r"sphere.*at least \d{9}",
    ),
    "the deck's own blocks": (["stoa/limits/max_blocks=23"], r"24.*max_blocks is 23"),
    "the deck's own memory": (["stoa/limits/max_memory_mb=0.5"], r"24.*MB"),
}
# Runs a program, and prints its peak resident memory in kB.
MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Limits(StoaTest):
    def test_each_is_refused_with_its_numbers_in_little_memory(self):
        for name, (arguments, numbers) in REFUSED.items():
            with self.subTest(name):
                command = ["-c", MEASURE, STOA, "-i", DECK, *arguments]
                run = self.execute(*command, program=sys.executable, expect=2)
                self.assertRegex(run.stderr, numbers)
                self.assertLess(int(run.stdout.split()[-1]), 200_000)

    def test_a_missing_boundary_is_refused_with_both_defaults_but_not_by_a_stand_in(self):
        deck = self.scratch() / "open.in"
        deck.write_text(re.sub(r"(?m)^[io]x2_bc.*", "", DECK.read_text()))
        self.assertRegex(self.stoa(deck, expect=2).stderr, "ix2_bc: not given.*reflecting.*outflow")
        self.stoa(deck, "-n", "stoa/physics/package=mimic")
        self.stoa(deck, "-n", *grid([32], [8]))

    def test_an_endless_deck_is_refused(self):
        self.assertIn("16 MiB", self.stoa("/dev/zero", expect=2).stderr)

    def test_the_deepest_mesh_that_keys_allow_runs(self):
        point = overrides("refinement", type="sphere", center="0.1, 0.1, 0.1", radii=1e-9)
        deepest = ["parthenon/mesh/numlevel=20", "parthenon/time/ncycle_out_mesh=1"]
        run = self.stoa(DECK, *point, *deepest, "parthenon/time/nlim=1")
        self.assertIn("Physical level = 19 (logical level = 21)", run.stdout)
        self.assertAlmostEqual(run.history[-1]["mass"] / run.history[0]["mass"], 1, delta=1e-12)

    def test_the_most_scalars_run(self):
        small = [*grid([8], [4]), "parthenon/time/nlim=2"]
        dyed = self.stoa(DECK, *small, "hydro/nscalars=1000", "stoa/problem/dye=on")
        self.assertEqual(dyed.history, self.stoa(DECK, *small).history)


if __name__ == "__main__":
    unittest.main()
