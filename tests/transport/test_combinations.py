"""Every pair of `stoa/comm` values gives the default's state; the invalid ones are refused."""

import itertools
import random
import subprocess
import unittest

from harness import ENVIRONMENT, comm_choices, launcher, overrides
from spying import PULSE, SpyTest, mpi_takes_device_memory

SWITCHES = {
    **comm_choices(),
    "stage_below": [0, 1000, 20000],  # amid the sizes of per_boundary and of per_rank messages
    "rma_fence_every": [0, 2],
    "verify": ["false", "true"],
}
ONE_SIDED_OR_COLLECTIVE = ["alltoallv", "neighbor", "rma"]
# A value, and the values of another switch that it cannot be combined with.
REFUSED = [
    ("buffers", "per_block", "messages", ["per_rank"]),
    ("buffers", "per_block", "transport", ONE_SIDED_OR_COLLECTIVE),
    ("buffers", "per_block", "sizes", ["whole"]),
    ("buffers", "per_size", "messages", ["per_rank"]),
    ("buffers", "per_size", "transport", ONE_SIDED_OR_COLLECTIVE),
    ("transport", "alltoallv", "messages", ["per_boundary", "per_variable"]),
    ("transport", "neighbor", "messages", ["per_boundary", "per_variable"]),
    ("packing", "datatype", "sizes", ["whole"]),
    ("packing", "datatype", "transport", ONE_SIDED_OR_COLLECTIVE),
    ("packing", "datatype", "memory", ["host"]),
    ("packing", "datatype", "stage_below", [1000, 20000]),
    ("packing", "datatype", "verify", ["true"]),
]


def is_valid(row):
    on_device = row.get("memory") == "device" or row.get("packing") == "datatype"
    if on_device and not mpi_takes_device_memory():
        return False
    return not any(row.get(a) == value and row.get(b) in bad for a, value, b, bad in REFUSED)


def pairs_in(row):
    return set(itertools.combinations(sorted(row.items()), 2))


def covering_rows():
    """Few valid rows that hold every valid pair of values, chosen greedily from a fixed seed."""
    values = sorted((key, value) for key in SWITCHES for value in SWITCHES[key])
    pairs = [(a, b) for a, b in itertools.combinations(values, 2) if a[0] != b[0]]
    missing = {pair for pair in pairs if is_valid(dict(pair))}
    chance = random.Random(5)

    def complete(pair):
        row = dict(pair)
        for key in chance.sample(list(SWITCHES), len(SWITCHES)):
            allowed = [v for v in SWITCHES[key] if is_valid({**row, key: v})]
            if not allowed:
                return {}
            chance.shuffle(allowed)
            row.setdefault(
                key, max(allowed, key=lambda v: len(missing & pairs_in({**row, key: v})))
            )
        return row

    rows = []
    while missing:
        starts = chance.choices(sorted(missing), k=12)
        row = max(map(complete, starts), key=lambda row: len(missing & pairs_in(row)))
        missing -= pairs_in(row)
        rows.append(row)
    return rows


class Combinations(SpyTest):
    def test_every_pair_of_values_gives_the_default_state_and_honest_counters(self):
        default = self.pulse({}, ranks=1)
        blocks = default.report["cycles"]["blocks"]
        self.assertLess(min(blocks[blocks.index(max(blocks)) :]), 3, "no rank falls empty")
        # Pairs alone need not put many messages of both kinds of memory into one window.
        windows = {"messages": "per_boundary", "stage_below": 1000, "rma_fence_every": 3}
        rows = [{"preset": "legacy"}, {"preset": "parthenon"}, {"transport": "rma", **windows}]
        rows += covering_rows()
        for row, ranks in itertools.product(rows, [1, 3, 4]):
            with self.subTest(ranks=ranks, switches=" ".join(overrides("stoa/comm", **row))):
                run = self.pulse(row, ranks=ranks)
                self.assertEqual(run.hash, default.hash)
                self.assertEqual(run.report["run"]["ranks"], ranks)
                self.check_counters(run, row)

    def check_counters(self, run, row):
        self.assert_counters_are_mpis(run)
        seen = run.seen
        whole = row.get("sizes") == "whole" or row.get("preset") == "parthenon"  # splits and merges
        self.assertEqual(seen["to_self"] > 0, row.get("self") == "mpi" or whole)
        self.assertEqual(seen["Win_create"], seen["Win_free"])

    def test_the_library_is_the_launchers(self):
        command = [launcher(2)[0], "--version"]
        version = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True).stdout
        names = {"Open MPI": "Open MPI", "OpenRTE": "Open MPI", "HYDRA": "MPICH"}
        expected = [library for word, library in names.items() if word in version]
        if not expected:
            self.skipTest("neither Open MPI's launcher nor MPICH's")
        self.assertIn(expected[0], self.pulse({}).report["environment"]["mpi_library"])

    def test_invalid_combinations_are_refused_by_name(self):
        for key, value, other, bad in REFUSED:
            for choice in bad:
                row = {key: value, other: choice}
                with self.subTest(**row):
                    run = self.stoa(PULSE, *overrides("stoa/comm", **row), expect=2)
                    self.assertIn(f"{key} = {value} needs {other} = ", run.stderr)

    def test_a_refusal_says_what_the_preset_set(self):
        run = self.pulse({"preset": "legacy", "transport": "neighbor"}, expect=2)
        self.assertEqual(run.stderr.count("needs messages = per_rank (preset = legacy sets"), 1)

    def test_a_preset_whose_keys_are_mostly_overridden_draws_no_warning(self):
        tuned = {
            "buffers": "pooled",
            "blocks": "pooled",
            "requests": "reuse",
            "messages": "per_rank",
            "completion": "wait",
            "fences": "needed",
            "refill": "needed",
        }
        self.assertEqual(self.pulse({"preset": "legacy"} | tuned).stderr, "")

    def test_too_few_tags_are_refused_before_the_first_send_unless_none_is_used(self):
        limit = "stoa/limits/max_tag=0"
        run = self.pulse({"messages": "per_boundary"}, limit, expect=2)
        self.assertIn("messages = per_rank", run.stderr)
        self.assertEqual((len(run.by_rank), run.seen["messages"]), (2, 0))
        self.pulse({"messages": "per_boundary", "transport": "rma"}, limit)


if __name__ == "__main__":
    unittest.main()
