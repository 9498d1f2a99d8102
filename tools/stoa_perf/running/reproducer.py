"""The tables that reproducer.c replays, and that program built and run."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stoa_perf.running import launch

EVERY = -1
MEANINGS = {
    "ROUNDS": "that the calls are spread over",
    "POLL": "0 for MPI_Wait, 1 for MPI_Test, 2 for MPI_Iprobe and MPI_Test",
    "REVERSED": "1 to send in the opposite order to the receives",
    "VERIFY": "1 to check every byte; for host memory",
    "FRESH_PIECES": "1 to give every fourth collective call new buffers",
    "REUSE": "1 to keep every buffer and persistent request, which may cure a slow first use",
    "HELD": "persistent requests to hold at once, before the first round",
    "WINDOWS": "calls of MPI_Win_create",
    "FENCES": "calls of MPI_Win_fence; at least two in a round that has a window",
    "GRAPHS": "calls of MPI_Dist_graph_create_adjacent",
    "DUPS": "calls of MPI_Comm_dup",
    "TYPES": "calls of MPI_Type_commit",
    "PATIENCE": "seconds after which a round counts as a hang",
}


class Flow(NamedTuple):
    """As in reproducer.c, like Piece. A call is an MPI name, less its prefix."""

    sender: int
    receiver: int
    call: str
    size: int
    gapped: int
    buffers: int
    number: int
    first: int
    rounds: int
    fresh: int
    renewed: int


class Piece(NamedTuple):
    sender: int
    receiver: int
    size: int
    first: int
    number: int


class Series(NamedTuple):
    call: str
    nonblocking: bool
    members: Sequence[int]  # empty for all ranks
    number: int
    pieces: Sequence[Piece]


@dataclass
class Pattern:
    ranks: int
    settings: dict[str, int]  # of MEANINGS; the others are 0
    flows: list[Flow] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on what it does not replay as it was


def array(declaration: str, rows: Iterable[Iterable[object]], last: str) -> str:
    lines = (f"  {{{', '.join(map(str, row))}}},\n" for row in rows)
    return f"static const {declaration}[] = {{\n{''.join(lines)}  {last}}};\n"


def source(pattern: Pattern) -> str:
    """It holds only numbers and the names of calls: no text of a run's reaches the program."""
    flows, windows = [], [0] * pattern.ranks
    for flow in pattern.flows:
        target = flow.sender if flow.call == "Get" else flow.receiver
        flows.append([*flow, windows[target]])
        windows[target] += flow.buffers * flow.size * (flow.call in ("Get", "Put"))
    series, members = [], list[object]()
    pieces: list[Iterable[object]] = []
    largest = max([1, *(2 * flow.size for flow in pattern.flows)])
    for one in pattern.series:
        group = len(members) if one.members else "EVERY"
        series.append([one.call, int(one.nonblocking), group, len(pieces), one.number])
        members += [*one.members, "END"] if one.members else []
        pieces += [*one.pieces, ["END", 0, 0, 0, 0]]
        copies = (
            1 if one.call in ("Bcast", "Reduce", "Allreduce") else len(one.members) or pattern.ranks
        )
        largest = max([largest, *(copies * piece.size for piece in one.pieces)])
    settings = {"ROUNDS": 1, "PATIENCE": 60} | pattern.settings
    parts = [
        f"#ifndef {name}\n#define {name} {settings.get(name, 0):d} /* {meaning} */\n#endif\n"
        for name, meaning in MEANINGS.items()
    ]
    parts += [
        f"#define RANKS {pattern.ranks}\n#define LARGEST {largest}\n",
        f"#define WINDOW_BYTES {max(windows)}\n\n",
        array("Flow flows", flows, "{.from = END}"),
        array("Series series", series, "{.call = END}"),
        array("Piece pieces", pieces, "{.from = END}"),
        f"static const int members[] = {{{', '.join(map(str, [*members, 'END']))}}};\n",
    ]
    template = Path(__file__).with_suffix(".c").read_text(encoding="utf-8")
    return template.replace("/* TABLES */\n", "".join(parts))


def output(path: Path, mpicc: str, prefix: str, timeout: float) -> str:
    """What the program prints, however it ends. `prefix` is the launcher, and any variables."""
    with launch.workspace(None) as folder:
        program = shlex.quote(str(folder / "reproducer"))
        launch.execute(f"{mpicc} -O2 {shlex.quote(str(path))} -o {program}", timeout)
        try:
            return launch.execute(f"{prefix} {program}", timeout)
        except launch.RunFailure as failure:
            return failure.output
