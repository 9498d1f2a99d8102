"""tests/decks/two_meshes.in: its meshes by brute force, and runs of it under call_log.c."""

import itertools
from typing import NamedTuple

from harness import DECKS, StoaTest, preload

DECK = DECKS / "two_meshes.in"
LEGACY = "stoa/comm/preset=legacy"
STAGES = 2
WIDTH = 8  # of the domain, in fine blocks
CORNERS = list(itertools.product((0, 1), repeat=3))


class Block(NamedTuple):
    corner: tuple
    size: int

    def morton(self):
        return sum((x >> b & 1) << (3 * b + d) for d, x in enumerate(self.corner) for b in range(3))

    def overlaps(self, other):
        """Along each direction: positive if they overlap, 0 if they touch, negative if apart."""
        return [
            max(min(a + self.size, c + other.size) - max(a, c) for c in (b - WIDTH, b, b + WIDTH))
            for a, b in zip(self.corner, other.corner, strict=True)
        ]


def owners(cycle, ranks):
    """The rank of each block after `cycle` steps."""
    split = set(itertools.product((0, 2), (0, 2), (4, 6))) if cycle % 2 else {(2, 2, 4)}
    blocks = []
    for root in itertools.product(range(0, WIDTH, 2), repeat=3):
        children = [Block(tuple(map(sum, zip(root, c, strict=True))), 1) for c in CORNERS]
        blocks += children if root in split else [Block(root, 2)]
    share, extra = divmod(len(blocks), ranks)
    seats = [rank for rank in range(ranks) for _ in range(share + (rank >= ranks - extra))]
    return dict(zip(sorted(blocks, key=Block.morton), seats, strict=True))


def boundary_messages(mesh):
    """Between ranks in one stage: ghosts both ways, and fluxes from fine faces to coarse ones."""
    count = 0
    for a, b in itertools.combinations(mesh, 2):
        overlaps = a.overlaps(b)
        if mesh[a] != mesh[b] and min(overlaps) == 0:
            count += 2 + (a.size != b.size and overlaps.count(0) == 1)
    return count


def transfers(old, new):
    """The pairs of an old and a new block that share cells but not a rank."""
    return [(a, b) for a in old for b in new if old[a] != new[b] and min(a.overlaps(b)) > 0]


class Call(NamedTuple):
    """`origin` is the call that made its request: itself, an earlier one, or None."""

    name: str
    origin: str | None
    bytes: int
    buffer: str

    def sends(self):
        return self.name == "Isend" or (self.name, self.origin) == ("Start", "Send_init")


def read_calls(path):
    calls, requests = [], {}
    for line in path.read_text().splitlines():
        name, request, size, buffer = line.removeprefix("MPI_").split()
        if name in ("Send_init", "Recv_init", "Isend", "Irecv"):
            requests[request] = (name, int(size), buffer)
        calls.append(Call(name, *requests.get(request, (None, 0, ""))))
    return calls


GATHERS = ("Allreduce_flags", "Allgatherv")


def rebuilds_in(calls):
    """The calls from each gathering of flags to the next, less start-up's one."""
    starts = [i for i, call in enumerate(calls) if call.name in GATHERS][1:]
    return [calls[first:end] for first, end in itertools.pairwise([*starts, len(calls)])]


class TwoMeshesTest(StoaTest):
    def logged(self, *settings, ranks=2, **env):
        """Runs the deck. The run's `calls` are a list for each rank."""
        run = self.stoa(DECK, *settings, ranks=ranks, env=preload("rebuild", "call_log") | env)
        run.calls = [read_calls(run.folder / f"calls.{rank}") for rank in range(ranks)]
        return run
