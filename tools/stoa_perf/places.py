"""The tool's own files, in a checkout or under a prefix."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]  # the checkout, or PREFIX/share/stoa
INPUTS = ROOT / "inputs"
REFERENCES = ROOT / "tests" / "reference"


def version() -> str:
    installed = ROOT / "version.txt"
    if installed.exists():
        return installed.read_text(encoding="utf-8").strip()
    return subprocess.check_output(["sh", ROOT / "tools" / "lib" / "version"], text=True).strip()
