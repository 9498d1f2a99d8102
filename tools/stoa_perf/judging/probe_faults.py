"""The faults of an MPI library that a file of stoa-probe shows, or the way that it ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from stoa_perf.reading.documents import Node
from stoa_perf.text import seconds, size

# Of the slope of a message's cost against the messages outstanding. The lists that Open MPI and
# MPICH search give 2 to 4 ns.
SLOW_MATCHING = 5e-8
# These are called only when the mesh changes, and most libraries keep a few bytes of each.
REBUILD_CALLS = (
    "MPI_Send_init",
    "MPI_Type_commit",
    "MPI_Comm_dup",
    "MPI_Dist_graph",
    "MPI_Win_create",
)
LEAST_REBUILD_LEAK = 128  # bytes
LEAST_GROWTH = 128 << 10  # that the soak takes for any, in one window


class Kind(Enum):
    """The gravest first."""

    WRONG = "wrong data"
    STOPPED = "a hang or an abort"
    LEAK = "leaks"
    MISSING = "a missing feature"
    LIMIT = "a limit on requests"
    MATCHING = "outstanding messages"
    CLIFF = "cliffs"
    FIRST_USE = "first use"
    SLOWER = "slower"


@dataclass(frozen=True)
class Fault:
    kind: Kind
    words: str
    expected: str  # of the ticket's program, on a sound library
    row: Node  # the case
    other_size: int = 0  # to replay beside it


def median(row: Node, timing: str = "steady") -> float:
    return 1e-6 * row[timing]["median_us"].real()


def case(row: Node) -> str:
    name = ", ".join(row[field].text() for field in ("pattern", "memory", "layout"))
    if row["fence_every"]:
        name += f", {row['messages'].integer()} fenced by {row['fence_every'].integer()}"
    if row["reversed"]:
        name = "sent in reverse" if row["reversed"].value else "sent in order"
    return name


def cliff(row: Node) -> Fault:
    other, ratio = row["cliff"]["compared_with"].integer(), row["cliff"]["ratio"].real()
    where = size(row["bytes"].real()), size(other)
    if row["live_buffers"]:
        where, other = (f"{row['live_buffers'].integer():,} live buffers", f"{other:,}"), 0
    words = f"{case(row)}: {seconds(median(row))} with {where[0]}, {ratio:.1f} times the time with"
    expected = f"An exchange with {where[0]} takes about as long as with {where[1]}, which is"
    expected += f" {seconds(median(row) / ratio)}."
    return Fault(Kind.CLIFF, f"{words} {where[1]}.", expected, row, other)


def slow_first(row: Node) -> Fault:
    first, steady = seconds(median(row, "first")), seconds(median(row))
    words = (
        f"{case(row)}: slow with {row['slow_first'].text()}. The first exchange takes {first}, "
        f"and later ones {steady}."
    )
    return Fault(Kind.FIRST_USE, words, "A first use takes about as long as a later one.", row)


def leaked(row: Node) -> float:
    """Bytes in each turn of a soak's loop."""
    return row["growth_bytes"].real() / max(row["turns"].integer(), 1) * bool(row["leaks"].value)


def rebuilds(row: Node) -> bool:
    return row["call"].text().startswith(REBUILD_CALLS)


def is_slight(row: Node) -> bool:
    return rebuilds(row) and leaked(row) < LEAST_REBUILD_LEAK


def leak(row: Node) -> Fault:
    growth, turns = row["growth_bytes"].real(), row["turns"].integer()
    others = f" (in a loop with {row['with'].text()})" if row["with"].text() else ""
    memory = " of device memory" * (row["memory"].text() == "device")
    words = (
        f"{row['call'].text()} leaks {leaked(row):,.0f} bytes each time, with messages "
        f"of {size(row['bytes'].real())}{memory}{others}: a rank grew by {size(growth)} in "
        f"{turns:,} turns."
    )
    return Fault(Kind.LEAK, words, "Resident memory is the same after each quarter.", row)


def floods(root: Node) -> Iterator[tuple[str, Node, bool]]:
    """For each order of sending: how a message's cost grows, the last row, and if it is a fault."""
    for reverse in (False, True):
        rows = [row for row in root["outstanding"].items() if row["reversed"].value is reverse]
        costs = [1e-6 * row["steady"]["min_us"].real() for row in rows]
        if len(rows) > 1:
            most, least = rows[-1]["messages"].integer(), min(costs)
            words = f"{seconds(least)} at best, and {seconds(costs[-1])} among {most:,}"
            steep = costs[-1] > max(10 * least, least + SLOW_MATCHING * most)
            yield f"A message {case(rows[-1])} costs {words}.", rows[-1], steep


def stopped(root: Node, row: Node, how: str, refused: bool) -> Fault:
    """`how` goes on from "The library"."""
    expected, held = "It runs to its end, and prints its times.", root["requests_held"]
    if row["study"].text() == "outstanding" and held and held.integer():
        wanted = row["messages"].integer() * (1 if row["call"] else 2)
        words = (
            f"A rank can hold {held.integer():,} requests, but not {wanted:,}: the library {how}"
        )
        return Fault(Kind.LIMIT, words, expected, row)
    one_sided = row["pattern"].text().startswith("get")
    worked = any(r["pattern"].text().startswith("get") for r in root["sizes"].items())
    where = ", ".join(filter(None, (case(row), size(row["bytes"].real()), row["call"].text())))
    if one_sided and not worked and "hangs" not in how:
        return Fault(Kind.MISSING, f"One-sided calls are missing: the library {how}", expected, row)
    kind = Kind.MISSING if refused else Kind.STOPPED
    return Fault(kind, f"In {row['study'].text()} of {where}, the library {how}", expected, row)


def faults(root: Node, ending: str = "") -> list[Fault]:
    """`ending` is how the library stopped the probe, if it did: it starts "hangs" or "aborts"."""
    found = [leak(row) for row in root["soak"].items() if leaked(row) and not is_slight(row)]
    found += map(cliff, root["cliffs"].items())
    found += (slow_first(row) for row in root["first_use"].items() if row["slow_first"])
    level = "A message costs about the same, however many are outstanding."
    found += (Fault(Kind.MATCHING, words, level, row) for words, row, bad in floods(root) if bad)
    for row in root["refused"].items():
        found.append(stopped(root, row, f"refuses: {row['cause'].text()}.", True))
    status = root["status"].text().removeprefix("failed: ")
    if root["running"] and status.startswith("wrong payload"):
        found.append(Fault(Kind.WRONG, f"A {status}.", "Every byte arrives.", root["running"]))
    elif root["running"] and ending and status == "unfinished":
        found.append(stopped(root, root["running"], ending, False))
    return sorted(found, key=lambda fault: list(Kind).index(fault.kind))
