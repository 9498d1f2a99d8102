"""A damaged restart file is refused, or gives the run that the whole one gives.

STOA_FLIPS sets the number of seeded byte flips.
"""

import collections
import functools
import os
import random
import sys
import unittest

from hdf5_case import DUMPS, Hdf5Test, cycles, needs_h5py

FLIPS = int(os.environ.get("STOA_FLIPS", "24"))
FIRST = "d.rst.00001.rhdf"
PLAIN = "parthenon/output2/hdf5_compression_level=0"


class Damage(Hdf5Test):
    def written(self, *arguments, ranks=1):
        small = ["parthenon/mesh/nx1=16", "parthenon/mesh/nx2=16", "parthenon/output1/dt=-1"]
        return self.stoa(DUMPS, *small, cycles(7), *arguments, ranks=ranks).only(FIRST)

    def flipped(self, content, offset, mask):
        path = self.scratch() / FIRST
        path.write_bytes(content[:offset] + bytes([content[offset] ^ mask]) + content[offset + 1 :])
        return path

    def outcome(self, run):
        return run.hash, run.history, run.report["config"]

    def test_seeded_byte_flips_are_refused_or_harmless(self):
        paths = [self.written(), self.written(PLAIN), self.written(ranks=2)]
        # A history's round-off depends on the ranks, so each has its own to compare with.
        whole = functools.cache(lambda path, ranks: self.outcome(self.restart(path, ranks=ranks)))
        draw, codes = random.Random(13), collections.Counter()
        for flip in range(FLIPS):
            path, ranks = paths[flip % len(paths)], 2 if flip % 20 == 19 else 1
            content = path.read_bytes()
            offset, mask = draw.randrange(len(content)), draw.randrange(1, 256)
            with self.subTest(flip=flip, offset=offset, mask=mask):
                run = self.start("-r", self.flipped(content, offset, mask), ranks=ranks).wait(60)
                codes[run.code] += 1
                if run.code == 0:
                    self.assertEqual(self.outcome(run), whole(path, ranks))
                else:
                    self.assertEqual(run.code, 2, run.stderr)
                    self.assertIn(FIRST, run.stderr)
        print(f"flips by exit status: {dict(codes)}", file=sys.stderr)

    def test_flips_in_the_deck_and_in_hdf5s_own_structures_are_refused(self):
        content = self.written().read_bytes()
        for mark, shift in [
            (b"gamma = 1.4", 10),
            (b"GCOL", 16),  # the global heap: its first object's number, and its size
            (b"GCOL", 24),
            (b"GCOL", 31),
            (b"FADB", 20),  # the chunk index
            (b"\0Time\0", 30),
            (b"StoaChecksums", 2),
        ]:
            with self.subTest(mark=mark, shift=shift):
                path = self.flipped(content, content.index(mark) + shift, 2)
                self.assert_refused(["-r", path], FIRST, "damaged")

    @needs_h5py
    def test_a_changed_value_is_named_until_the_checksums_are_taken_out(self):
        def add(name, index, amount):
            return lambda file: file[name].__setitem__(index, file[name][index] + amount)

        def swap_blocks(file):
            file["cons"][...] = file["cons"][...][::-1]

        def later(file):
            file["Info"].attrs["Time"] += 1e-9

        path, denser = self.written(PLAIN), add("cons", (-1, 0, 0, 1, 1), 1e-12)
        for change, words, ranks in [
            (denser, "/cons", 2),
            (swap_blocks, "/cons", 1),
            (add("Blocks/derefinement_count", 0, 1), "derefinement_count", 1),
            (add("Levels", 0, 1), "/Levels", 1),
            (add("LogicalLocations", (0, 0), 1), "/LogicalLocations", 1),
            (later, "Time", 1),
        ]:
            changed = self.rewritten(path, change)
            self.assert_refused(["-r", changed], words, "StoaChecksums", ranks=ranks)
        self.restart(self.rewritten(path, denser, lambda f: f["Info"].attrs.pop("StoaChecksums")))

    @needs_h5py
    def test_a_later_format_is_not_called_damaged(self):
        path = self.rewritten(
            self.written(), lambda f: f["Info"].attrs.create("StoaFormatVersion", 2)
        )
        self.assert_refused(["-r", path], "newer Stoa")


if __name__ == "__main__":
    unittest.main()
