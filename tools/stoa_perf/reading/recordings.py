"""A folder that stoa-record wrote, checked as it is read. docs/traffic.md has the format."""

import re
import shlex
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from stoa_perf.exits import Failure
from stoa_perf.text import plural

MAGIC = b"stoa-record 1\n\0\0"
HEADER, ROW = struct.Struct("<16s10q"), struct.Struct("<32s4i8q")
CALL, MESSAGE, COLLECTIVE = range(3)
GETS = ("Get", "Rget", "Get_accumulate", "Rget_accumulate", "Fetch_and_op", "Compare_and_swap")
POLLS = ("Test", "Iprobe", "Improbe", "Request_get_status", "Win_test")  # how their names begin
CLOCK_SKEW = 60  # seconds, between hosts


class Row(NamedTuple):
    """As in src/record/recording.h. Times are in nanoseconds."""

    call: str
    kind: int
    peer: int
    ranks: int
    inside: int
    size: int
    number: int
    total: int  # bytes
    fresh: int
    renewed: int
    gapped: int
    time: int
    fresh_time: int

    @property
    def collective(self) -> str:
        """The blocking call of the same kind."""
        return self.call.removesuffix("_init").removeprefix("I").capitalize()


@dataclass(frozen=True)
class Rank:
    number: int
    ranks: int
    started: float  # seconds since 1970
    elapsed: float
    finalized: bool
    requests_max: int
    addresses_forgotten: int
    host: str
    library: str
    command: str
    variables: dict[str, str]
    rows: list[Row]

    @property
    def is_whole(self) -> bool:
        """Its traffic is, even if it hangs in MPI_Finalize."""
        return any(row.call == "Finalize" for row in self.rows)

    def of(self, kind: int) -> Iterator[Row]:
        return (row for row in self.rows if row.kind == kind)


def is_sound(row: Row, ranks: int) -> bool:
    return (
        bool(re.fullmatch(r"[A-Z][a-z_]+", row.call))
        and row.kind in (CALL, MESSAGE, COLLECTIVE)
        and (row.kind != MESSAGE or -1 <= row.peer < ranks)
        and 0 <= row.ranks <= ranks
        and min(row[6:]) >= 0
    )


def read_rank(path: Path) -> Rank:
    data = path.read_bytes()
    if not MAGIC.startswith(data[: len(MAGIC)]):
        newer = data.startswith(b"stoa-record ")
        raise Failure(f"{path} is {'of a newer' if newer else 'damaged, or not from'} stoa-record")
    if len(data) < HEADER.size:
        raise Failure(f"{path} is cut short")
    _, rank, ranks, started, elapsed, finalized, most, forgotten, text_bytes, count, _ = (
        HEADER.unpack_from(data)
    )
    first = HEADER.size + text_bytes
    end = first + count * ROW.size
    if end > len(data):
        raise Failure(f"{path} is cut short")
    damaged = Failure(f"{path} is damaged")
    texts = data[HEADER.size : first].decode(errors="replace").split("\0")
    if count < 0 or text_bytes <= 0 or end % 8 or len(texts) < 3 or not 0 <= rank < ranks:
        raise damaged
    if finalized and sum(word for (word,) in struct.iter_unpack("<Q", data[:end])) % 2**64:
        raise damaged
    rows = [
        Row(name.rstrip(b"\0").decode(errors="replace"), *numbers)
        for name, *numbers in ROW.iter_unpack(data[first:end])
    ]
    if not all(is_sound(row, ranks) for row in rows):
        raise damaged
    host, library, words, *settings = texts
    variables = {name: value for name, _, value in (s.partition("=") for s in settings if s)}
    facts = host, " ".join(library.split()), shlex.join(words.split("\x1f")), variables
    return Rank(
        rank, ranks, 1e-9 * started, 1e-9 * elapsed, finalized, most, forgotten, *facts, rows
    )


@dataclass(frozen=True)
class Recording:
    folder: Path
    ranks: list[Rank]

    def rows(self, kind: int) -> Iterator[tuple[int, Row]]:
        """Each with its rank."""
        return ((rank.number, row) for rank in self.ranks for row in rank.of(kind))

    def flows(self) -> Iterator[tuple[int, int, Row]]:
        """Each row of messages, with the ranks that their data leave and reach."""
        for rank, row in self.rows(MESSAGE):
            yield (row.peer, rank, row) if row.call in GETS else (rank, row.peer, row)

    def counts(self) -> Counter[str]:
        """Keyed by `SENDER send RECEIVER BYTES`, or by `0 CALL` for rank 0's collective calls."""
        counts: Counter[str] = Counter()
        for sender, receiver, row in self.flows():
            counts[f"{sender} send {receiver} {row.size}"] += row.number
        for row in self.ranks[0].of(COLLECTIVE):
            counts[f"0 {row.call}"] += row.number
        return counts

    def calls(self, field: str = "number") -> Counter[str]:
        """A field of each call, such as `time`, summed over the ranks."""
        sums: Counter[str] = Counter()
        for _, row in self.rows(CALL):
            sums[row.call] += getattr(row, field)
        return sums

    @property
    def is_rounded(self) -> bool:
        return any(row.size < 0 for rank in self.ranks for row in rank.rows)

    def machine(self) -> list[str]:
        hosts = {rank.host for rank in self.ranks}
        where = plural(len(hosts), "host") if len(hosts) > 1 else hosts.pop()
        library = self.ranks[0].library.partition(",")[0]
        return [f"{plural(len(self.ranks), 'rank')} on {where}", library]

    def unfinished(self) -> str:
        """Where the ranks were that did not come through MPI_Finalize; empty if all did."""
        places: dict[str, list[str]] = {}
        for rank in self.ranks:
            if not rank.finalized:
                inside = " and ".join(f"MPI_{row.call}" for row in rank.rows if row.inside)
                place = f"in {inside}" if inside else "outside MPI"
                places.setdefault(place, []).append(str(rank.number))
        return "; ".join(
            f"rank{'s' * (len(some) > 1)} {', '.join(some[:8])}{' ...' * (len(some) > 8)} {place}"
            for place, some in places.items()
        )


def is_recording(path: Path) -> bool:
    return any(path.glob("*.traffic"))


def read_recording(folder: Path) -> Recording:
    if not folder.is_dir():
        cause = "is a file: give the folder" if folder.exists() else "does not exist: no folder"
        raise Failure(f"{folder} {cause} that stoa-record wrote")
    paths = [path for path in folder.glob("*.traffic") if path.stem.isdecimal()]
    if not paths:
        raise Failure(
            f"{folder} holds no recording: stoa-record needs a program that is dynamically linked "
            "to MPI, and that comes through MPI_Init"
        )
    ranks = [read_rank(path) for path in sorted(paths, key=lambda path: int(path.stem))]
    first, latest = ranks[0], max(rank.started for rank in ranks)
    for rank in ranks:
        ended_before = rank.finalized and rank.started + rank.elapsed + CLOCK_SKEW < latest
        if rank.ranks != first.ranks or ended_before:
            raise Failure(f"{folder} mixes two runs: rank {rank.number}'s file is of another")
    numbers = {rank.number for rank in ranks}
    if len(numbers) < len(ranks):
        raise Failure(f"{folder} has two files of one rank")
    if len(ranks) < first.ranks:
        absent = next(number for number in range(first.ranks) if number not in numbers)
        raise Failure(
            f"{folder} is partial: it has {len(ranks)} of {first.ranks} ranks, and lacks "
            f"{absent}.traffic. Does every node write to that folder?"
        )
    return Recording(folder, ranks)
