"""The verdict on two sets of stoa-probe's files: each case as a whole, and single rows."""

import argparse
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from stoa_perf.exits import Exit
from stoa_perf.judging import gate, stats
from stoa_perf.judging.probe_faults import Fault, Kind, case
from stoa_perf.reading.documents import Node
from stoa_perf.reading.reports import BUILD_FIELDS, read_texts
from stoa_perf.running.pairing import LEAST_PAIRS
from stoa_perf.text import plural, seconds, size

LEAP = 3  # as for a cliff
# Which cores and links a job gets sets the latency of all its rows alike, so no scatter within one
# file shows it. Equal jobs on one host have differed by 2.4 times in a case, and 4 in a row.
JOB_NOISE = 2.0


class Place(NamedTuple):
    case: str
    row: str


class Timing(NamedTuple):
    low: float  # the quartiles, in seconds
    median: float
    high: float


def timing(node: Node) -> Timing:
    names = ("p25_us", "median_us", "p75_us")
    return Timing(*(max(1e-6 * node[name].real(), stats.TICK / 100) for name in names))


def is_simulated(root: Node) -> bool:
    return root["simulated"].value is True


def timed_rows(root: Node) -> dict[Place, Node]:
    found = {}
    for row in root["sizes"].items():
        found[Place(case(row), size(row["bytes"].real()))] = row
    for row in root["first_use"].items():
        change = f"{row['buffers'].text()} buffers, {row['requests'].text()} requests"
        found[Place(f"first use: {case(row)}, {size(row['bytes'].real())}", change)] = row
    for row in root["live"].items():
        name = f"live: {case(row)}, {size(row['bytes'].real())}"
        found[Place(name, plural(row["live_buffers"].integer(), "buffer"))] = row
    return found


def timings(root: Node) -> dict[Place, Timing]:
    return {
        place: timing(row["first" if place.case.startswith("first use") else "steady"])
        for place, row in timed_rows(root).items()
    }


def slowest(base: Node, new: Node) -> Fault | None:
    """The row that has slowed most, of those that take twice as long even at their best."""
    then, now = timings(base), timings(new)
    ratios = {place: now[place].low / then[place].high for place in now if place in then}
    place = max(ratios, key=ratios.__getitem__, default=None)
    if not place or ratios[place] < 2:
        return None
    old, words = seconds(then[place].median), f"{place.case}: {place.row}"
    words += f" takes {seconds(now[place].median)}, against {old} earlier."
    return Fault(Kind.SLOWER, words, f"An exchange takes about {old}.", timed_rows(new)[place])


def refusal(roots: Sequence[Node]) -> gate.Verdict | None:
    ranks = roots[0]["ranks"].integer()
    for root in roots:
        status = root["status"].text()
        if status.startswith("failed: wrong payload"):
            return gate.Verdict(Exit.WRONG_ANSWER, f"WRONG ANSWER: {root.file}: {status}")
        if status != "completed":
            return gate.not_comparable(f"the probe in {root.file} did not complete ({status})")
        if root["ranks"].integer() != ranks:
            return gate.not_comparable(f"ranks differ, {ranks} against {root['ranks'].integer()}")
        if is_simulated(root) != is_simulated(roots[0]):
            return gate.not_comparable(f"only one of {roots[0].file} and {root.file} is simulated")
    return None


Pair = tuple[dict[Place, Timing], dict[Place, Timing]]


def whole_case(
    places: Sequence[Place], pairs: Sequence[Pair], arguments: argparse.Namespace
) -> gate.Row:
    means = [
        (
            statistics.geometric_mean(base[place].median for place in places),
            statistics.geometric_mean(new[place].median for place in places),
        )
        for base, new in pairs
    ]
    if len(pairs) > 1:
        ratio = stats.paired_ratio(means)
    else:
        logs = [stats.log_ratio(pairs[0][0][p].median, pairs[0][1][p].median) for p in places]
        scatter = stats.margin(logs, stats.CONFIDENCE) if len(logs) >= 5 else 0
        margin = max(scatter, math.log1p(arguments.noise))
        ratio = stats.Ratio.around(stats.log_ratio(*means[0]), margin)
    threshold = gate.time_threshold(arguments)
    mark = "slower" if ratio.slower(threshold) else "faster" if ratio.faster(threshold) else ""
    gated = not places[0].case.startswith("first use")  # its rows have only nine samples
    passes = ratio.passes(threshold) and not 1 < len(pairs) < LEAST_PAIRS
    base, new = (stats.trimmed_mean(side) for side in zip(*means, strict=True))
    undecided = gated and mark != "slower" and not passes
    return gate.Row(places[0].case, base, new, ratio, gated, mark, undecided=undecided)


def leap(place: Place, pairs: Sequence[Pair]) -> gate.Row | None:
    """A row that is several times slower or faster in every pair, as where a cliff came or went."""
    low = min(new[place].low / base[place].high for base, new in pairs)
    high = max(new[place].high / base[place].low for base, new in pairs)
    least = LEAP if len(pairs) >= LEAST_PAIRS else 2 * LEAP
    if low < least and high > 1 / least:
        return None
    base, new = (statistics.median(pair[side][place].median for pair in pairs) for side in (0, 1))
    ratio, mark = stats.Ratio(new / base, low, high), "slower" if low >= least else "faster"
    return gate.Row(f"{place.case}: {place.row}", base, new, ratio, True, mark)


def context(base: Node, new: Node) -> list[str]:
    sides = base["environment"], new["environment"]
    changes = {
        "Builds differ": [{name: side[name].text() for name in BUILD_FIELDS} for side in sides],
        "Variables that differ": [read_texts(side["variables"]) for side in sides],
    }
    found = {title: gate.differences(a, b) for title, (a, b) in changes.items()}
    return [f"{title}: {change}." for title, change in found.items() if change]


def judge(base: Sequence[Node], new: Sequence[Node], arguments: argparse.Namespace) -> gate.Verdict:
    if arguments.noise is None:
        arguments.noise = JOB_NOISE
    if refused := refusal([*base, *new]):
        return refused
    pairs = [(timings(a), timings(b)) for a, b in zip(base, new, strict=False)]
    files = [side for pair in pairs for side in pair]
    cases: dict[str, list[Place]] = {}
    for place in files[0]:
        if all(place in file for file in files):
            cases.setdefault(place.case, []).append(place)
    if not cases:
        return gate.not_comparable("the probes have no row in common")
    rows = []
    for places in cases.values():
        rows.append(whole_case(places, pairs, arguments))
        rows += filter(None, (leap(place, pairs) for place in places))

    noise = (
        f"One run a side: the intervals assume that equal runs differ by {arguments.noise:.0%} "
        "(--noise), or as much as their rows scatter. Folders of repeats measure the noise."
    )
    notes = [
        "A case's time is the geometric mean of its rows.",
        f"{len(pairs)} pairs of runs." if len(pairs) > 1 else noise,
        *context(base[0], new[0]),
    ]
    notes += ["The times are simulated."] * is_simulated(base[0])
    if unmatched := len(set().union(*files)) - sum(map(len, cases.values())):
        notes.append(f"Left out {plural(unmatched, 'row')} that not all files have.")
    if shown := [row for row in rows if row.fails]:
        word, status = "SLOWER", Exit.SLOWER
    elif shown := [row for row in rows if row.undecided]:
        word = "INCONCLUSIVE"
        status = Exit.INCONCLUSIVE if arguments.require_verdict else Exit.PASS
    else:
        return gate.Verdict(Exit.PASS, "PASS: no case or row is slower", rows, notes)
    worst = max(shown, key=lambda row: row.new / row.base)
    more = f", and {len(shown) - 1} more" if len(shown) > 1 else ""
    return gate.Verdict(status, f"{word}: {gate.describe(worst)}{more}", rows, notes)
