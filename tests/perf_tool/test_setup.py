"""The scripts around the build do no harm when it fails."""

import os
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


if __name__ == "__main__":
    unittest.main()
