"""A run's history, held against the one that AthenaPK or VIBE wrote for the same deck."""

import math
import re
from pathlib import Path

from stoa_perf.exits import Failure
from stoa_perf.reading.documents import read_text

Row = dict[str, float]
TOLERANCE = 1e-9  # of a column's scale
SHARED = ("time", "dt", "cycle")  # the other columns add up over the tiles


def read_history(path: Path) -> list[Row]:
    """The last run's rows: one that is done again appends to the file."""
    names: list[str] = []
    rows: list[Row] = []
    for line in read_text(path).splitlines():
        if line.startswith("#"):
            names, rows = [name.strip() for name in re.split(r"\[\d+\]=", line)[1:]], []
        elif line.strip():
            try:
                rows.append(dict(zip(names, map(float, line.split()), strict=True)))
            except ValueError:
                raise Failure(f"{path} is damaged: {line.strip()}") from None
    return rows


def scales(reference: list[Row]) -> Row:
    """Momenta and kinetic energy can be all round-off, so mass and energy set their scale."""
    scale = {name: max(abs(row[name]) for row in reference) for name in reference[0]}
    if "tot-E" in scale:
        momentum = math.sqrt(scale["mass"] * scale["tot-E"])
        scale |= {name: momentum for name in scale if name.endswith("-mom")}
        scale["KE"] = max(scale["KE"], 1e-4 * scale["tot-E"])
    return scale


def check(reference_path: Path, path: Path, cycles: int, tiles: int) -> tuple[bool, str]:
    """Whether a run of `cycles` cycles on `tiles` copies of the problem agrees, and how well."""
    reference = read_history(reference_path)
    scale, worst = scales(reference), 0.0
    rows = {row.get("cycle"): row for row in read_history(path)}
    for wanted in reference[: cycles + 1]:
        cycle = int(wanted["cycle"])
        for name, value in wanted.items():
            if name not in rows.get(cycle, {}):
                return False, f"{path.name} lacks {name} at cycle {cycle}"
            got = rows[cycle][name] / (1 if name in SHARED else tiles)
            deviation = abs(got - value) / (scale[name] or 1)
            if not deviation <= TOLERANCE:
                return False, f"{name} at cycle {cycle} is {got:.12g}, not {value:.12g}"
            worst = max(worst, deviation)
    return True, f"the same blocks on every cycle, and sums within {worst:.0e}"
