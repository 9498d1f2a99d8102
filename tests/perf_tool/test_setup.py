"""The scripts around the build and the tests tell the truth, and do no harm when it fails."""

import os
import sys
import unittest
from pathlib import Path

from harness import ROOT
from support import ToolTest


class FailedBuild(ToolTest):
    def bash(self, *arguments):
        self.script("meson", "exit 7")
        Path("tools").symlink_to(ROOT / "tools")
        env = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        return self.execute(*arguments, program="bash", folder=self.folder, env=env, expect=7)

    def test_the_last_runs_passes_are_not_reported_again(self):
        Path("build").mkdir()
        self.save("build/meson-logs/testlog.json", {"result": "OK"})
        self.assertEqual(self.bash("-c", "source tools/lib/setup.sh; run_tests build").stdout, "")

    def test_the_page_of_keys_is_not_overwritten(self):
        page = Path(self.save("docs/keys.md", "as it was"))
        self.bash(ROOT / ".ci" / "steps" / "keys", "--update")
        self.assertIn("as it was", page.read_text())


class Version(ToolTest):
    def test_the_tool_gives_the_version_that_stoa_does(self):
        number = self.execute("--version").stdout.split()[1]
        self.assertRegex(self.perf("--version"), rf"^stoa-perf {number} \(commit \S+\)$")


SAMPLE = """
import unittest

class Sample(unittest.TestCase):
    def test_passes(self): pass
    def test_fails(self): self.fail()
    @unittest.skip("needs a GPU")
    def test_skips(self): pass
    def test_partly(self):
        with self.subTest(): self.skipTest("needs yt")
"""


class Runner(ToolTest):
    def assert_exit(self, code, *names, skips=None):
        Path("test_sample.py").write_text(SAMPLE)
        listed = ["-u", "STOA_TEST_SKIPS"] if skips is None else [f"STOA_TEST_SKIPS={skips}"]
        command = [*listed, sys.executable, ROOT / "tests" / "run.py", "test_sample.py"]
        command += [f"-k{name}" for name in names]
        return self.execute(*command, program="env", folder=self.folder, expect=code)

    def test_a_file_counts_as_skipped_only_if_all_of_it_was(self):
        self.assertIn("skipped: needs a GPU: ", self.assert_exit(77, "skips").stdout)
        self.assert_exit(0, "skips", "passes")
        self.assert_exit(0, "partly")
        self.assert_exit(1, "skips", "fails")

    def test_a_skip_that_is_not_listed_fails(self):
        self.assert_exit(77, "skips", skips="needs yt|needs a GPU")
        self.assertIn("needs yt", self.assert_exit(1, "partly", skips="needs a GPU").stderr)
        self.assert_exit(1, "skips", "passes", skips="")

    def test_a_name_that_matches_no_test_fails(self):
        self.assertIn("renamed", self.assert_exit(1, "passes", "renamed").stderr)


if __name__ == "__main__":
    unittest.main()
