"""A whole run frees all that it allocates. Needs a build with -Db_sanitize=address.

Open MPI leaks from plug-ins that it has unloaded, which no suppression can name. So the sanitizer
lists every leak, and those count whose allocator was called by stoa itself. Frames are left as
offsets, for addr2line: to name them it would map a copy of stoa, at times where a plug-in was.
"""

import re
import unittest

from harness import DECKS, STOA, StoaTest, build_info, comm_choices, grid, overrides

DECK = ["-i", DECKS / "two_meshes.in", *grid((16, 16), (4, 4)), "parthenon/time/nlim=2"]
OPTIONS = "detect_leaks=1:exitcode=0:log_path=asan:symbolize=0:stack_trace_format='#%n %m %o'"


@unittest.skipUnless(b"__asan_init" in STOA.read_bytes(), "needs a build with ASan")
class Leaks(StoaTest):
    def assert_no_leak(self, *arguments, **options):
        run = self.execute(*arguments, ranks=2, env={"ASAN_OPTIONS": OPTIONS}, **options)
        log = "".join(path.read_text() for path in run.folder.glob("asan.*"))
        self.assertNotIn("ERROR: AddressSanitizer", log)
        self.assertTrue(run.report["rebuilds"])
        leaks = re.findall(r"^\w+ leak of .*\n#0 .*\n(?:#.*\n)+", log, re.MULTILINE)
        self.assertTrue(leaks or "Open MPI" not in build_info()["MPI"], f"none was read:\n{log}")
        ours = [leak for leak in leaks if f"\n#1 {STOA} " in leak]
        self.assertFalse(ours, "\n" + "\n".join(ours))
        return run

    def test_every_transport(self):
        for transport in comm_choices()["transport"]:
            with self.subTest(transport):
                settings = overrides("stoa/comm", transport=transport, discovery="allreduce")
                self.assert_no_leak(*DECK, *settings, "stoa/comm/verify=true")

    def test_legacy_with_datatypes_a_trace_and_a_restart(self):
        settings = overrides("stoa/comm", preset="legacy", packing="datatype")
        settings += overrides("parthenon/output1", file_type="hdf5", dt=1, variables="prim")
        settings += overrides("parthenon/output2", file_type="rst", dt=1)
        run = self.assert_no_leak(*DECK, *settings, "stoa/report/trace=on")
        if build_info()["HDF5"] != "none":
            self.assert_no_leak("-r", run.only("*.final.rhdf"), "parthenon/time/nlim=3")


if __name__ == "__main__":
    unittest.main()
