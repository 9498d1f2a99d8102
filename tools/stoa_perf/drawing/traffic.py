"""A recording as tables, for the terminal and for its page."""

import math
from collections import Counter

from stoa_perf import text
from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.reading.recordings import CALL, COLLECTIVE, MESSAGE, POLLS, Recording, Row

MOST_ROWS = 16
MOST_CELLS = 48  # along a side of the map


def bound(row: Row) -> int:
    """The power of two that its size does not exceed, or 0."""
    return 1 << (abs(row.size) - 1).bit_length() if row.size else 0


def notes(recording: Recording) -> list[str]:
    found = []
    if where := recording.unfinished():
        found.append(f"The run was killed, hung or is still going: {where}.")
    if recording.is_rounded:
        found.append(
            "There were too many sizes to keep, so later ones are rounded. Sums are exact."
        )
    if any(rank.addresses_forgotten for rank in recording.ranks):
        found.append("There were too many addresses to keep, so some count as new more than once.")
    return found


def headline(recording: Recording) -> list[tuple[str, str]]:
    rows = [row for _, row in recording.rows(MESSAGE)]
    polls = sum(n for call, n in recording.calls().items() if call.startswith(POLLS))
    elapsed = sum(rank.elapsed for rank in recording.ranks)
    collectives = sum(row.number for row in recording.ranks[0].of(COLLECTIVE))
    return [
        (f"{sum(row.number for row in rows):,}", "messages"),
        (text.size(sum(row.total for row in rows)), "sent in them"),
        (f"{sum(row.fresh for row in rows):,}", "from an address not used before"),
        (f"{collectives:,}", "collective calls on rank 0"),
        (f"{polls:,}", "polls"),
        (f"{max(rank.requests_max for rank in recording.ranks):,}", "requests at once on a rank"),
        (text.share(1e-9 * recording.calls("time").total(), elapsed), "of the time in MPI"),
    ]


def by_pair(recording: Recording, field: str) -> Counter[tuple[int, int]]:
    sums: Counter[tuple[int, int]] = Counter()
    for sender, receiver, row in recording.flows():
        sums[sender, receiver] += getattr(row, field)
    return sums


def pairs(recording: Recording) -> text.Table:
    number, total, fresh = (by_pair(recording, field) for field in ("number", "total", "fresh"))
    shown = sorted(pair for pair, _ in total.most_common(MOST_ROWS))
    title = "ranks" if len(shown) == len(total) else f"the busiest of {len(total):,} pairs"
    return [[title, "messages", "bytes", "first uses"]] + [
        [
            f"{a} -> {b}".replace("-1", "another world"),
            *(f"{c[a, b]:,}" for c in (number, total, fresh)),
        ]
        for a, b in shown
    ]


def by_size(recording: Recording, field: str) -> dict[int, int]:
    sums: Counter[int] = Counter()
    for _, row in recording.rows(MESSAGE):
        sums[bound(row)] += getattr(row, field)
    return dict(sorted(sums.items()))


def sizes(recording: Recording) -> text.Table:
    columns = [by_size(recording, field) for field in ("number", "total", "gapped")]
    return [["size up to", "messages", "bytes", "with gaps"]] + [
        [text.size(size), *(f"{column[size]:,}" for column in columns)] for size in columns[0]
    ]


def collectives(recording: Recording) -> text.Table:
    """As the ranks made them that made most."""
    kinds: dict[tuple[str, int], list[tuple[int, Row]]] = {}
    for rank, row in recording.rows(COLLECTIVE):
        kinds.setdefault((row.call, row.ranks), []).append((rank, row))
    table = [["collective", "ranks", "calls on a rank", "bytes from a rank"]]
    for (call, ranks), rows in sorted(kinds.items()):
        calls: Counter[int] = Counter()
        for rank, row in rows:
            calls[rank] += row.number
        ends = (f"{end(abs(row.size) for _, row in rows):,}" for end in (min, max))
        spans = " to ".join(dict.fromkeys(ends))
        table.append([f"MPI_{call}", str(ranks or "two groups"), f"{max(calls.values()):,}", spans])
    return table


def calls(recording: Recording) -> text.Table:
    number, time = recording.calls(), recording.calls("time")
    fresh, fresh_time = recording.calls("fresh"), recording.calls("fresh_time")
    by_rank: dict[str, Counter[int]] = {call: Counter() for call in time}
    for rank, row in recording.rows(CALL):
        by_rank[row.call][rank] += row.time
    table = [["call", "calls", "fastest rank", "mean", "slowest", "each", "each first use"]]
    for call, spent in time.most_common():
        others = (spent - fresh_time[call]) / max(number[call] - fresh[call], 1)
        times = (
            min(by_rank[call].values()),
            spent / len(recording.ranks),
            max(by_rank[call].values()),
            others,
            fresh_time[call] / (fresh[call] or 1),
        )
        cells = (text.seconds(1e-9 * value) if value else "" for value in times)
        table += [[f"MPI_{call}", f"{number[call]:,}", *cells]] * bool(number[call])
    return table


def tables(recording: Recording) -> dict[str, text.Table]:
    parts = {"Who talks to whom": pairs, "Sizes": sizes, "Collectives": collectives, "Time": calls}
    return {title: rows for title, part in parts.items() if len(rows := part(recording)) > 1}


def describe(recording: Recording) -> str:
    top = [f"{recording.folder}: {', '.join(recording.machine())}", recording.ranks[0].command]
    parts = ["\n".join([*top, *notes(recording)]), text.table(headline(recording), left=(1,))]
    return text.printable("\n\n".join([*parts, *map(text.table, tables(recording).values())]))


def traffic_map(recording: Recording) -> Markup:
    """Senders down, receivers across. Of many ranks, a cell stands for several."""
    group = math.ceil(len(recording.ranks) / MOST_CELLS)
    count = math.ceil(len(recording.ranks) / group)
    cells: Counter[tuple[int, int]] = Counter()
    for (sender, receiver), total in by_pair(recording, "total").items():
        if min(sender, receiver) >= 0:
            cells[sender // group, receiver // group] += total
    pitch, most, left, top = 300 / count, max([1, *cells.values()]), 140, 40
    marks = [
        tag("text", "to rank", x=left + 150, y=12),
        tag("text", "from rank", x=60, y=top + 154),
    ]
    for i in range(0, count, math.ceil(count / 8)):
        middle = (i + 0.5) * pitch
        marks.append(tag("text", str(i * group), x=left + middle, y=top - 6))
        marks.append(tag("text", str(i * group), x=left - 6, y=top + middle + 4, class_="end"))
    square = {"width": 0.96 * pitch, "height": 0.96 * pitch}
    for (down, across), total in cells.items():
        hint = tag("title", f"{down * group} -> {across * group}: {text.size(total)}")
        place = {"x": left + across * pitch, "y": top + down * pitch}
        marks.append(tag("rect", hint, opacity=0.1 + 0.9 * total / most, **place, **square))
    several = f" A cell has {group} ranks a side." if group > 1 else ""
    picture = tag("svg", *marks, viewBox="0 0 540 350", class_="c0", role="img", aria_label="bytes")
    about = tag("p", f"The strongest colour is {text.size(most)}.{several}", class_="about")
    return markup.join([about, picture])


def size_chart(recording: Recording) -> Markup:
    fresh = by_size(recording, "fresh")
    known = [number - fresh[size] for size, number in by_size(recording, "number").items()]
    stacks = {"from a known address": known, "first uses": list(fresh.values())}
    return charts.bars([text.size(size) for size in fresh], stacks, "{:,.0f}".format)


def page(recording: Recording) -> str:
    pictures = {"Who talks to whom": traffic_map, "Sizes": size_chart}
    parts = [
        section(title, pictures[title](recording) if title in pictures else "", markup.table(rows))
        for title, rows in tables(recording).items()
    ]
    first = recording.ranks[0]
    facts = [
        ["command", first.command],
        ["library", first.library],
        *map(list, first.variables.items()),
    ]
    body = [
        markup.heading(
            f"Traffic: {recording.folder.resolve().name}", recording.machine(), notes(recording)
        ),
        markup.tiles(tile for tile in headline(recording) if "address" not in tile[1]),
        markup.pair(*parts[:2]),
        *parts[2:],
        markup.folded("Environment", markup.table([["name", "value"], *facts], "facts")),
    ]
    return markup.document("Stoa: traffic", body)
