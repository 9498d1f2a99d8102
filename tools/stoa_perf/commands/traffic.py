"""Describe a recording of stoa-record, or say where two differ."""

import argparse
import json
from collections import Counter
from pathlib import Path

from stoa_perf import text
from stoa_perf.drawing import traffic
from stoa_perf.exits import Exit, Failure
from stoa_perf.reading.documents import write_text
from stoa_perf.reading.recordings import COLLECTIVE, Recording, Row, read_recording

MOST_SHOWN = 30
Place = tuple[int, int, str, int]  # a rank; a receiver or a group's ranks; what; bytes, or -1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "other", nargs="?", type=Path, metavar="FOLDER", help="exit 1 if its traffic differs"
    )
    parser.add_argument("--out", "-o", type=Path, metavar="FILE", help="FOLDER/traffic.html")
    parser.add_argument("--json", action="store_true", help="print the counts, and write no page")


def tally(recording: Recording, rounded: bool) -> Counter[Place]:
    """Which call sent a message, and whether a collective call blocked, make no difference."""
    counts: Counter[Place] = Counter()

    def add(rank: int, other: int, what: str, row: Row) -> None:
        counts[rank, other, what, traffic.bound(row) if rounded else row.size] += row.number
        counts[rank, other, what, -1] += row.total * rounded

    for sender, receiver, row in recording.flows():
        add(sender, receiver, "", row)
    for rank, row in recording.rows(COLLECTIVE):
        add(rank, row.ranks, row.collective, row)
    return counts


def compare(first: Recording, second: Recording) -> Exit:
    if len(first.ranks) != len(second.ranks):
        sides = (f"{r.folder} has {text.plural(len(r.ranks), 'rank')}" for r in (first, second))
        raise Failure(f"the ranks differ: {' and '.join(sides)}", Exit.NOT_COMPARABLE)
    for side in (first, second):
        if (where := side.unfinished()) and not all(rank.is_whole for rank in side.ranks):
            raise Failure(f"{side.folder} is partial: it ends with {where}", Exit.NOT_COMPARABLE)
    rounded = first.is_rounded or second.is_rounded
    a, b = tally(first, rounded), tally(second, rounded)
    figures = zip(traffic.headline(first), traffic.headline(second), strict=True)
    names = [str(first.folder), str(second.folder)]
    print(text.table([["", *names], *([label, x, y] for (x, label), (y, _) in figures)]) + "\n")
    if rounded:
        print("There were too many sizes to keep, so they are compared by powers of two.")
    places = sorted((p for p in a | b if a[p] != b[p]), key=lambda place: -abs(a[place] - b[place]))
    if not places:
        print(
            "SAME: every pair of ranks has the same messages, and every rank the same collectives"
        )
        return Exit.PASS
    rows = [["where", "bytes", *names]]
    for place in sorted(places[:MOST_SHOWN], key=lambda place: (place[2], place)):
        rank, other, what, size = place
        where = f"rank {rank}: MPI_{what} among {other}" if what else f"{rank} -> {other}"
        rows.append([where, f"{size:,}" if size >= 0 else "all", f"{a[place]:,}", f"{b[place]:,}"])
    pairs = text.plural(len({place[:2] for place in places if not place[2]}), "pair")
    calls = ", ".join(sorted({f"MPI_{place[2]}" for place in places if place[2]}))
    more = f"\n... and {len(places) - MOST_SHOWN:,} smaller ones" * (len(places) > MOST_SHOWN)
    print(f"{text.table(rows)}{more}\n")
    print(f"DIFFERENT: in the messages of {pairs} of ranks, and in {calls or 'no collective call'}")
    return Exit.SLOWER


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.other and (arguments.out or arguments.json):
        raise Failure("--out and --json take one recording")
    recording = read_recording(arguments.folder)
    if arguments.other:
        return compare(recording, read_recording(arguments.other))
    if arguments.json:
        for note in traffic.notes(recording):
            text.aside(f"stoa-perf: warning: {note}")
        counts = dict(sorted(recording.counts().items()))
        print(json.dumps({"ranks": len(recording.ranks), "counts": counts}, indent=0))
        return Exit.PASS
    print(traffic.describe(recording), flush=True)
    path = arguments.out or arguments.folder / "traffic.html"
    write_text(path, traffic.page(recording))
    print(text.printable(f"\nWrote {path}"))
    return Exit.PASS
