"""What the HDF5 tests share."""

import shutil
import unittest
from pathlib import Path

from harness import StoaTest, build_info

try:
    import h5py
    import numpy as np
except ImportError:
    h5py = np = None

HERE = Path(__file__).resolve().parent
BLAST = HERE / "blast_2d.in"
DUMPS = HERE / "dumps.in"
NO_FIELDS = "parthenon/output1/dt=-1"
NO_RESTARTS = "parthenon/output2/dt=-1"
HAS_HDF5 = build_info()["HDF5"] != "none"
needs_h5py = unittest.skipUnless(h5py, "needs h5py")


def cycles(count):
    return f"parthenon/time/nlim={count}"


def files(folder, pattern="*hdf"):
    return sorted(path.name for path in folder.glob(pattern))


def cycle_of(path):
    with h5py.File(path) as file:
        return int(file["Info"].attrs["NCycle"])


def numbered(folder, name="prim"):
    """The cycle of each numbered file, by its number."""
    paths = folder.glob(f"d.{name}.[0-9]*hdf")
    return {int(path.name.split(".")[2]): cycle_of(path) for path in paths}


def as_athenapk(file):
    """Takes Stoa's own attributes out of an open file, and adds keys that only AthenaPK knows."""
    info = file["Info"].attrs
    for name in [name for name in info if name.startswith("Stoa")]:
        del info[name]
    deck = file["Input"].attrs["File"]
    added = "<hydro>\nlater_key   = 0 # Default value added at run time\n<tracers>\nenabled = 0\n"
    file["Input"].attrs["File"] = "#--- PAR_DUMP ---\n" + added + deck


@unittest.skipUnless(HAS_HDF5, "needs a build with HDF5")
class Hdf5Test(StoaTest):
    def restart(self, path, *arguments, **options):
        return self.execute("-r", path, "--strict", *arguments, **options)

    def rewritten(self, path, *changes):
        """A copy of a file, after each function has been applied to it."""
        copy = Path(shutil.copy(path, self.scratch()))
        with h5py.File(copy, "r+") as file:
            for change in changes:
                change(file)
        return copy

    def open(self, path):
        file = h5py.File(path, "r")
        self.addCleanup(file.close)
        return file

    def assert_refused(self, arguments, *words, **options):
        """Bad input: one line, that has each of the words."""
        run = self.execute(*arguments, expect=2, **options)
        ours = [line for line in run.stderr.splitlines() if "stoa:" in line or "HDF5-DIAG" in line]
        self.assertEqual(len(ours), 1, run.stderr)
        for word in words:
            self.assertIn(word, ours[0])
