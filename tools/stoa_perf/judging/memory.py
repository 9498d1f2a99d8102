"""Memory and requests that pile up. They cost little time, until the run dies of them."""

import itertools
import math
from typing import NamedTuple

from stoa_perf.judging.finding import try_keys
from stoa_perf.reading.reports import Report
from stoa_perf.text import plural, size

NOTABLE = 16 * 2**20  # bytes: libraries take less than this when they are first used
RECORD_BYTES = {"cycle": 80, "rebuild": 800}  # Stoa's own, at most
FLOOD = 1000  # requests


class Stretch(NamedTuple):
    """Between two readings of the resident memory."""

    cycles: int
    rebuilds: int
    growth: float  # bytes, less Stoa's records
    mesh: float  # bytes of the blocks that it gained


def stretches(report: Report, first: int, last: int) -> list[Stretch]:
    """Pools keep what they once held, so memory follows the largest mesh so far."""
    readings = [(report.cycles[0].cycle, first, 0)]
    readings += [(r.cycle, r.resident_bytes, 1) for r in report.rebuilds if r.resident_bytes]
    readings.append((report.last_cycle, last, 0))
    meshes = [*report.blocks_by_cycle, report.blocks]
    # By the number of steps taken since the first. A rebuild's mesh is that of the next step.
    largest = list(itertools.accumulate(meshes, max))[1:]
    a_block = report.peak_bytes / max(largest[-1], 1)
    found = []
    for (since, before, _), (until, after, rebuilds) in itertools.pairwise(readings):
        places = (min(max(cycle - readings[0][0], 0), len(largest) - 1) for cycle in (since, until))
        old, new = (largest[place] for place in places)
        records = RECORD_BYTES["cycle"] * (until - since) + RECORD_BYTES["rebuild"] * rebuilds
        found.append(
            Stretch(until - since, rebuilds, after - before - records, a_block * (new - old))
        )
    return found


def misfit(parts: list[Stretch], counts: list[int]) -> float:
    """How far what the mesh leaves unexplained strays from equal bytes for each count."""
    rest = [part.growth - part.mesh for part in parts]
    return math.dist(rest, [sum(rest) * count / max(sum(counts), 1) for count in counts])


def growth(report: Report) -> str | None:
    if not report.resident_bytes or len(report.cycles) < 2:
        return None
    first, last = report.resident_bytes
    if last - first < NOTABLE:
        return None
    words = f"The largest rank's resident memory grew from {size(first)} to {size(last)}"
    parts = stretches(report, first, last)
    # Twice the blocks' bytes allows for the tree, and for a rank that gets more than its share.
    beyond = sum(p.growth - min(2 * p.mesh, max(p.growth, 0)) for p in parts)
    kept = sum(part.growth - part.mesh for part in parts)
    if min(kept, beyond) < max(NOTABLE, 0.25 * (last - first)):
        low, high = report.blocks_by_cycle[0], max(report.blocks, *report.blocks_by_cycle)
        cause = f"the mesh, which grew from {low:,} to {high:,} blocks"
        return f"{words}. That follows {cause if high > low else 'the records for the report'}."
    if report.config.get("stoa/report/trace", "off") != "off":
        return f"{words}, with the trace that it was asked to keep."
    cycles, rebuilds = sum(part.cycles for part in parts), report.rebuild_count
    words += f", and the mesh does not explain {size(kept)} of that. "
    by_cycle = misfit(parts, [part.cycles for part in parts])
    by_rebuild = misfit(parts, [part.rebuilds for part in parts])
    if rebuilds > len(report.rebuilds):  # the records stand for unknown numbers of rebuilds
        by_rebuild = by_cycle
    a_cycle = f"{size(kept / max(cycles, 1))} a cycle"
    a_rebuild = f"{size(kept / max(rebuilds, 1))} a rebuild"
    if len(parts) < 4:
        words += f"If it is steady, it is {a_cycle}: see whether a longer run grows further."
    elif max(p.growth - p.mesh for p in parts) > 0.8 * kept and by_cycle > kept / 4:
        return f"{words}It came all at once, as when a library is first used, and is no leak."
    elif by_rebuild < 0.8 * by_cycle:
        words += f"It follows the rebuilds, at {a_rebuild}."
    elif by_cycle < 0.8 * by_rebuild:
        words += f"It follows the cycles, at {a_cycle}."
    else:
        words += f"It follows the cycles or the rebuilds, at {a_cycle} or {a_rebuild}."
    return (
        f"{words} MPI libraries have leaked requests, datatypes and windows so: `stoa-perf accept` "
        "finds the call, and another stoa/comm/transport may avoid it."
    )


def flood(report: Report) -> str | None:
    if (live := report.counters.get("requests_live_max", 0)) < FLOOD:
        return None
    words = (
        f"One rank holds {plural(live, 'request')} at once. In such a flood, matching messages can "
        "take quadratic time, and some libraries abort: `stoa-perf accept` finds the limit."
    )
    if report.comm("preset") == "parthenon" and report.comm("messages") == "per_variable":
        return f"{words} Try parthenon/mesh/do_coalesced_comms=true."
    return f"{words} {try_keys(report, '', messages='per_rank')}".strip()


def remarks(report: Report) -> list[str]:
    return [words for words in (growth(report), flood(report)) if words]
