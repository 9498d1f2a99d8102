"""The tool's own files: in pip's package, in a checkout, or under Meson's prefix."""

import subprocess
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# The decks lie in the package if pip installed it, and else in the checkout or PREFIX/share/stoa.
ROOT = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parents[1]
INPUTS = ROOT / "inputs"
REFERENCES = ROOT / "tests" / "reference"


def version() -> str:
    if ROOT.parent == PACKAGE:
        return metadata.version("stoa-perf")
    installed = ROOT / "version.txt"
    if installed.exists():
        return installed.read_text(encoding="utf-8").strip()
    return subprocess.check_output(["sh", ROOT / "tools" / "lib" / "version"], text=True).strip()
