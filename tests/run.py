"""Runs one file of end-to-end tests: `run.py FILE [UNITTEST_OPTION...]`.

unittest passes a file whose cases were all skipped, and a `-k` that matches nothing. Here the first
exits 77, which Meson counts as skipped, and the second fails. If STOA_TEST_SKIPS is set, it lists
the reasons for which a case may be skipped, with `|` between them, and any other skip fails.
"""

import fnmatch
import importlib
import os
import sys
import unittest
from pathlib import Path

SKIPPED = 77


class Result(unittest.TextTestResult):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.started = set()

    def startTest(self, test):
        super().startTest(test)
        self.started.add(test.id())


class Runner(unittest.TextTestRunner):
    resultclass = Result


def main(path, *options):
    sys.path.insert(0, str(Path(path).resolve().parent))
    module = importlib.import_module(Path(path).stem)
    program = unittest.main(module, argv=[path, *options], testRunner=Runner, exit=False)
    result = program.result
    skipped = {test.id(): reason for test, reason in result.skipped}
    for name, reason in skipped.items():
        print(f"skipped: {reason}: {name}")

    faults = [
        f"no test matches {pattern}"
        for pattern in program.testNamePatterns or ["*"]
        if not fnmatch.filter(result.started | skipped.keys(), pattern)
    ]
    if (expected := os.environ.get("STOA_TEST_SKIPS")) is not None:
        unexpected = set(skipped.values()) - set(expected.split("|"))
        faults += [f"a skip that STOA_TEST_SKIPS does not list: {why}" for why in unexpected]
    for fault in faults:
        print(f"{path}: {fault}", file=sys.stderr)
    if faults or not result.wasSuccessful():
        return 1
    return 0 if result.started - skipped.keys() else SKIPPED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
