"""The manual's commands run, and its links lead somewhere. A fence marked `sh` is run."""

import importlib.util
import re

from harness import BUILD, ROOT, StoaTest, build_info

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class ManualTest(StoaTest):
    def test_each_pages_commands_run_in_turn(self):
        scripts = {
            page.name: "".join(
                text for kind, text in FENCE.findall(page.read_text()) if kind == "sh"
            )
            for page in PAGES
        }
        self.assertTrue(scripts["README.md"])
        for name, script in filter(lambda item: item[1], scripts.items()):
            with self.subTest(name):
                if "hdf5" in script and build_info()["HDF5"] == "none":
                    self.skipTest("needs a build with HDF5")
                if "stoa-plot" in script and not importlib.util.find_spec("matplotlib"):
                    self.skipTest("needs matplotlib")
                folder = self.scratch()
                for target in (ROOT / "inputs", ROOT / "tools"):
                    (folder / target.name).symlink_to(target)
                (folder / "build").symlink_to(BUILD)
                self.execute("-euo", "pipefail", "-c", script, program="bash", folder=folder)

    def test_links_lead_to_a_file_and_a_heading(self):
        for page in [*PAGES, *ROOT.glob("tests/**/*.md")]:
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_no_source_names_a_page_that_is_gone(self):
        for folder in ("src", "tools", "inputs", "bench", ".ci"):
            for path in (ROOT / folder).rglob("*"):
                if path.is_file() and path.suffix != ".pyc":
                    for name in re.findall(rb"docs/[\w-]+\.md", path.read_bytes()):
                        self.assertTrue((ROOT / name.decode()).exists(), f"{path}: {name}")
