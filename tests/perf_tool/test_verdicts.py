"""explain names each fault that plant.c makes in a real run, and none in a clean one."""

import re
import unittest

from planted import FAULTS, verdicts
from support import ToolTest

CURED = ["first_start_legacy", "first_start_per_rank_fresh", "registration", "alltoallv"]


class Verdicts(ToolTest):
    def judge(self, fault, *keys):
        run = self.execute(*fault.arguments(), *keys, ranks=fault.ranks, env=fault.environment())
        # CPU time is real, and one core of a shared machine can really be slower than another.
        return run, [finding for finding in verdicts(run) if finding.cause != "A slow rank"]

    def check(self, name):
        fault = FAULTS[name]
        run, found = self.judge(fault)
        output = self.perf("explain", run.only("*.report.json"))
        self.assertEqual([f.cause for f in found[:1]], [fault.cause] * bool(fault.cause), output)
        if not fault.cause:
            return
        self.assertIn(fault.words, " ".join(output.split()))
        self.assertNotIn("Aftershock", output)
        self.assertGreater(found[0].cost, 3 * sum(finding.cost for finding in found[1:]), output)
        if name in CURED:
            _, left = self.judge(fault, *re.findall(r"stoa/comm/\w+=\w+", found[0].advice))
            self.assertLess(sum(finding.cost for finding in left), found[0].cost / 2)


for name in FAULTS:
    setattr(Verdicts, f"test_{name}", lambda self, name=name: self.check(name))

if __name__ == "__main__":
    unittest.main()
