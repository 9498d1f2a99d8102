"""What the tests of the stand-in share."""

import unittest
from pathlib import Path

from harness import StoaTest, build_info, overrides

try:
    import h5py
except ImportError:
    h5py = None

HERE = Path(__file__).resolve().parent
DISK = HERE / "disk.in"
TORUS = HERE / "torus.in"
MIMIC = "stoa/physics/package=mimic"
RESTARTS = overrides("parthenon/output3", file_type="rst", dn=10)
HAS_HDF5 = build_info()["HDF5"] != "none"
needs_files = unittest.skipUnless(h5py and HAS_HDF5, "needs h5py and a build with HDF5")


class MimicTest(StoaTest):
    def mimic(self, deck, *settings, ranks=1, folder=None, expect=0, **keys):
        settings = [MIMIC, *settings, *overrides("stoa/mimic", **keys)]
        return self.stoa(deck, *settings, ranks=ranks, folder=folder, expect=expect)
