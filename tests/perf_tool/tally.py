"""Counts how often explain is right about each planted fault, with real delays on the real clock.

usage: PYTHONPATH=tests python3 tests/perf_tool/tally.py TRIES [FAULT...]
"""

import collections
import sys
import tempfile

from harness import STOA, Run
from planted import FAULTS, verdicts


def verdict(fault):
    with tempfile.TemporaryDirectory() as folder:
        environment = fault.environment(own_clock=False)
        run = Run([STOA, *fault.arguments()], folder, fault.ranks, environment).wait()
        found = verdicts(run)
    if not found:
        return None
    right = fault.words in found[0].evidence + found[0].advice
    return found[0].cause + ("" if right else f", without '{fault.words}'")


if __name__ == "__main__":
    tries = int(sys.argv[1])
    for name in sys.argv[2:] or FAULTS:
        seen = collections.Counter(verdict(FAULTS[name]) for _ in range(tries))
        right = seen.pop(FAULTS[name].cause, 0)
        print(f"{name:36} {right} of {tries}  {dict(seen) or ''}", flush=True)
