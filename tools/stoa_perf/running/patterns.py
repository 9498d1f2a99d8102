"""What a ticket's program replays: a recording, or one case of the probe."""

import math
from collections import Counter
from collections.abc import Sequence

from stoa_perf.reading.documents import Node
from stoa_perf.reading.recordings import CALL, COLLECTIVE, GETS, Recording, Row
from stoa_perf.running.reproducer import EVERY, Flow, Pattern, Piece, Series

SENDS = {"Send": "Send", "Rsend": "Send", "Ssend": "Ssend", "Issend": "Issend"}
PUTS = ("Put", "Rput", "Accumulate", "Raccumulate")
UNEVEN = ("Gatherv", "Scatterv", "Allgatherv", "Reduce_scatter")  # each rank's piece has its size
BY_PEER = ("Alltoallv", "Alltoallw", "Neighbor_")  # their pieces are recorded as messages
COMMON = ("Barrier", "Allreduce", "Allgather", "Allgatherv", "Alltoall")
RENEWALS = {
    "WINDOWS": ("Win_create", "Win_allocate", "Win_create_dynamic", "Win_allocate_shared"),
    "FENCES": ("Win_fence",),
    "GRAPHS": ("Dist_graph_create_adjacent",),
    "DUPS": ("Comm_dup",),
    "TYPES": ("Type_commit",),
}
MOST_BYTES = 2**30  # so that a count, gaps included, is an int
Message = tuple[int, int, Row]


def size(row: Row) -> int:
    return row.total // row.number  # a rounded row's mean


def sending_call(row: Row) -> str:
    if row.call in GETS or row.call in PUTS:
        return "Get" if row.call in GETS else "Put"
    return "Start" if row.call.endswith("_init") else SENDS.get(row.call, "Isend")


def in_turn(sender: int, receiver: int, rows: Sequence[Row]) -> list[Piece]:
    pieces, first = [], 0
    for row in sorted(rows, key=size):
        pieces.append(Piece(sender, receiver, size(row), first, row.number))
        first += row.number
    return pieces


def add_series(pattern: Pattern, recording: Recording, parts: list[Message]) -> list[Message]:
    """Returns the parts that no call has room for, as where two edges join one pair of ranks."""
    kinds: dict[tuple[str, int, int], dict[int, list[Row]]] = {}
    for rank, row in recording.rows(COLLECTIVE):
        if row.number:
            kinds.setdefault((row.call, row.ranks, row.peer), {}).setdefault(rank, []).append(row)
    for (name, ranks, group), made in sorted(kinds.items()):
        fullest = max(made.values(), key=lambda rows: sum(row.number for row in rows))
        call, number = fullest[0].collective, sum(row.number for row in fullest)
        if not ranks or (group and len(made) != ranks) or ranks * max(map(size, fullest)) > 2**31:
            pattern.remarks.append(
                f"It leaves out {number:,} calls of MPI_{name}: their ranks are unknown, or they "
                "are too large."
            )
            continue
        pieces = in_turn(EVERY, EVERY, fullest)
        if call in UNEVEN:
            pieces = [piece for rank in made for piece in in_turn(rank, EVERY, made[rank])]
        if call.startswith(BY_PEER):
            pieces, used, left = [], Counter[tuple[int, int]](), []
            for a, b, row in parts:
                fits = row.call == name and (not group or (a in made and b in made))
                taken = min(row.number, number - used[a, b]) * fits
                pieces += [Piece(a, b, size(row), used[a, b], taken)] * bool(taken)
                used[a, b] += taken
                rest = row._replace(number=row.number - taken, total=row.total - taken * size(row))
                left += [(a, b, rest)] * bool(rest.number)
            parts, call = left, "Alltoallv" if call.startswith("All") else "Neighbor_alltoallv"
        if call != fullest[0].collective:
            pattern.remarks.append(f"It replays MPI_{name} as MPI_{call}.")
        members = sorted(made) if group else []
        pattern.series.append(Series(call, name != fullest[0].collective, members, number, pieces))
    return parts


def add_flows(pattern: Pattern, messages: Sequence[Message], requests: int) -> None:
    """So many rounds that the busiest rank has at least as many requests at once as it had."""
    load: Counter[int] = Counter()
    for a, b, row in messages:
        for rank in (a, b) if sending_call(row) not in ("Get", "Put") else ():
            load[rank] += row.number
    rounds = max(max([0, *load.values()]) // max(requests, 2), 1)
    if accesses := [row.number for _, _, row in messages if sending_call(row) in ("Get", "Put")]:
        rounds = max(rounds, pattern.settings["FENCES"] // 2, math.ceil(max(accesses) / 1024))
        pattern.settings["WINDOWS"] = max(pattern.settings["WINDOWS"], 1)
    pattern.settings["ROUNDS"] = rounds
    sent: Counter[tuple[int, int]] = Counter()
    for a, b, row in messages:
        length = min(row.number, rounds)  # rare sizes follow one another, as on a changing mesh
        first = min(sent[a, b] % rounds, rounds - length)
        sent[a, b] += length * (length < rounds)
        shape = size(row), int(2 * row.gapped > row.number), math.ceil(row.number / length)
        uses = row.number, first, length, min(row.fresh, row.number), min(row.renewed, row.number)
        pattern.flows.append(Flow(a, b, sending_call(row), *shape, *uses))


def of_recording(recording: Recording) -> Pattern:
    made = Counter[str]()
    for row in recording.ranks[0].of(CALL):
        made[row.call] += row.number + row.inside
    settings = {name: sum(made[call] for call in calls) for name, calls in RENEWALS.items()}
    tests = any(call.startswith("Test") for call in +recording.calls())
    settings["POLL"] = tests + (tests and recording.calls()["Iprobe"] > 0)
    pattern = Pattern(len(recording.ranks), settings)
    everything = [message for message in recording.flows() if message[2].number]
    messages = [m for m in everything if min(m[:2]) >= 0 and size(m[2]) < MOST_BYTES]
    if len(messages) < len(everything):
        pattern.remarks.append("It leaves out messages of 1 GiB or more, and to spawned ranks.")
    parts = [m for m in messages if m[2].collective.startswith(BY_PEER)]
    messages = [m for m in messages if not m[2].collective.startswith(BY_PEER)]
    requests = max(rank.requests_max for rank in recording.ranks)
    add_flows(pattern, messages + add_series(pattern, recording, parts), requests)
    # A call that never returned was not counted.
    stuck = {row.collective for _, row in recording.rows(CALL) if row.inside}
    stuck -= {series.call for series in pattern.series}
    for call in sorted(stuck & {*COMMON, "Alltoallv", "Bcast", "Reduce", "Gather"}):
        pattern.series.append(Series(call, False, [], 1, [Piece(EVERY, EVERY, 8, 0, 1)]))
    if stuck & {"Send", "Recv"} and recording.unfinished():
        settings["HELD"] = 2 * requests
    return pattern


def of_case(row: Node, ranks: int, rounds: int, other_size: int = 0) -> Pattern:
    """Each size takes `rounds`. Messages go round a ring, though the probe's halo has a grid."""
    kind, call = row["pattern"].text(), row["call"].text().removeprefix("MPI_")
    sizes = [*filter(None, [other_size]), row["bytes"].integer()]
    each = row["messages"].integer() if row["messages"] else 1
    total = rounds * len(sizes)
    pattern = Pattern(ranks, {"ROUNDS": total, "REVERSED": int(row["reversed"].value is True)})
    if kind == "ring" and call:
        pattern.settings |= {"ROUNDS": 1, "HELD": 2 * each}
        return pattern
    new_requests = row["slow_first"].text() == "new requests" or call == "Send_init"
    for name, calls in RENEWALS.items():
        pattern.settings[name] = total * (call in calls)
    pattern.settings["POLL"] = 2 * (call == "Iprobe")
    if kind in ("get", "gets"):
        every = row["fence_every"].integer() if row["fence_every"] else 0
        pattern.settings["FENCES"] = total * (2 + ((each - 1) // every if every else 0))
        pattern.settings["WINDOWS"] = total if row["slow_first"] or call == "Win_create" else 1
    sending = {"get": "Get", "gets": "Get", "ring": "Isend"}.get(kind, "Start")
    sending = {"Isend": "Isend", "Irecv": "Send", "Type_commit": "Send"}.get(call, sending)
    gapped = int(row["layout"].text() == "indexed" or call == "Type_commit")
    for turn, bytes_ in enumerate(sizes):
        first, number = turn * rounds, each * rounds
        if kind.startswith("alltoall"):
            graph = "neighbor" in call or "graph" in call
            name = "Neighbor_alltoallv" if graph else call if call in COMMON else kind.capitalize()
            pieces = [Piece(EVERY, EVERY, bytes_, 0, rounds)]
            if graph:
                pieces = [Piece(a, (a + 1) % ranks, bytes_, 0, rounds) for a in range(ranks)]
            pattern.series.append(Series(name, graph, [], rounds, pieces))
            pattern.settings["FRESH_PIECES"] = int(bool(row["slow_first"]))
            continue
        buffers = row["live_buffers"].integer() if row["live_buffers"] else each
        changes = number // 4 if row["slow_first"] else number if new_requests else buffers
        uses = (buffers, changes * (sending == "Start")) if new_requests else (changes, 0)
        shape = sending, bytes_, gapped, buffers, number, first, rounds, *uses
        pattern.flows += [Flow(a, (a + 1) % ranks, *shape) for a in range(ranks)]
    return pattern
