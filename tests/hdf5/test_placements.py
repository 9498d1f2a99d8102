"""Files are in gid order under any balance policy, and a restart may change it."""

import unittest

from harness import DECKS, overrides
from hdf5_case import Hdf5Test, cycles, h5py, needs_h5py, np

MOVING = DECKS / "moving.in"
RESTARTS = overrides("parthenon/output1", file_type="rst", dt=1e9)
IDENTITY, LOCAL_INDEX = "Blocks/loc.level-gid-lid-cnghost-gflag", 2


def balanced(policy):
    return [f"stoa/balance/policy={policy}", "stoa/load/pattern=random", "stoa/load/ratio=2"]


def datasets(file):
    found = {}
    file.visititems(
        lambda name, item: found.update({name: item[()]} if isinstance(item, h5py.Dataset) else {})
    )
    found[IDENTITY] = np.delete(found[IDENTITY], LOCAL_INDEX, axis=1)
    return found


class Placements(Hdf5Test):
    @needs_h5py
    def test_scattered_blocks_are_written_in_gid_order(self):
        wanted = self.stoa(MOVING, cycles(5), *RESTARTS).only("*.final.rhdf")
        for policy, level in (("lpt", 0), ("hilbert", 1)):
            keys = [*balanced(policy), f"parthenon/output1/hdf5_compression_level={level}"]
            path = self.stoa(MOVING, cycles(5), *RESTARTS, *keys, ranks=3).only("*.final.rhdf")
            np.testing.assert_equal(datasets(self.open(path)), datasets(self.open(wanted)))

    def test_each_restart_may_have_another_policy(self):
        run = self.stoa(MOVING, cycles(3), *RESTARTS, *balanced("sticky"), ranks=3)
        for end, keys, ranks in (
            (6, balanced("lpt"), 7),
            (9, [*balanced("hilbert"), "stoa/balance/cost=measured"], 3),
            (12, ["stoa/balance/policy=even", "stoa/load/pattern=none"], 1),
        ):
            run = self.restart(run.only("*.final.rhdf"), cycles(end), *keys, ranks=ranks)
        self.assertEqual(run.hash, self.stoa(MOVING, cycles(12)).hash)


if __name__ == "__main__":
    unittest.main()
