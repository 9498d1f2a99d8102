"""What a log says between its cycle lines: of the code, the mesh, MPI, and how the run ended."""

import math
import re
from dataclasses import dataclass, replace

from stoa_perf.reading import bindings

TIMEOUTS = re.compile(r"Network Summary: (\d+) network timeouts")
# Complaints of MPICH, Open MPI, UCX and libfabric.
MPI_MESSAGE = re.compile(
    r"(?:MPICH (?:ERROR|[Ww]arning|WARNING)|Fatal error in P?MPI|MPIDI_\w+\(\d+\)\.*:"
    r"|An error occurred in MPI|MPI_ABORT was invoked|Open MPI (?:failed|detected|was unable)"
    r"|UCX +(?:WARN|ERROR)|libfabric:\S*<warn>|\(GTL DEBUG).*"
)
# From Slurm, PBS, LSF, a launcher, and the driver itself.
ENDING = re.compile(
    r"(?:\*\*\* (?:JOB|STEP) \S+ ON \S+ CANCELLED|Detected \d+ oom[-_]kill|PBS: job killed"
    r"|TERM_(?:RUNLIMIT|MEMLIMIT)|exited on signal \d+|Segmentation fault|Out Of Memory"
    r"|Terminating on (?:wall-time|\w+ signal)|stoa: error:).*"
)
# Rows of Parthenon's table of variables, and of Stoa's.
EXCHANGED = re.compile(r"(?<!\S)(\S+)[ \t]+\S*FillGhost|# (\S+ +\d+) +stored and exchanged")
TOTALS = re.compile(r"(?s)walltime used = (\d\.\d+e.\d\d).{0,99}?/wallsecond = (\d\.\d+e.\d\d)")
BINDING = re.compile(r"# \d+ +(\S+) +(\d[\d,-]*) ")  # a row of Stoa's table of ranks
LEVEL = re.compile(r"Physical level = (\d\d?) \(logical level = \d+\): (\d+) MeshBlocks")


@dataclass(frozen=True)
class Facts:
    """Each is empty or None where the log does not say."""

    is_stoa: bool
    simulated: bool
    shared_cores: str
    package: str
    exchanged: frozenset[str]  # variables
    tlim: str
    root_grid: tuple[int, ...]  # in blocks
    dimensions: int  # the most that the mesh reports allow
    first_levels: dict[int, int]  # the blocks on each, in the first mesh report
    levels: int
    final_blocks: int | None
    created: int | None
    destroyed: int | None
    zone_cycles: float | None  # by the summary
    finished: bool
    ending: str  # why it stopped early
    timeouts: int
    mpi_messages: list[str]  # one of each kind

    def clock_notes(self) -> list[str]:
        if self.shared_cores:
            return [f"The times include waiting for a core: {self.shared_cores}."]
        return ["The times are simulated."] * self.simulated

    def continued(self, restart: "Facts") -> "Facts":
        return replace(
            restart,
            first_levels=self.first_levels,
            zone_cycles=None,
            created=None,
            destroyed=None,
            timeouts=self.timeouts + restart.timeouts,
            mpi_messages=self.mpi_messages + restart.mpi_messages,
        )


def is_tree(levels: dict[int, int], dimensions: int) -> bool:
    """Whether the blocks on these levels make whole families."""
    parents = 0
    for level in range(max(levels, default=0), 0, -1):
        parents, orphans = divmod(parents + levels.get(level, 0), 2**dimensions)
        if orphans:
            return False
    return True


def read_facts(text: str) -> Facts:
    def first(pattern: str | re.Pattern[str]) -> str:
        match = re.search(pattern, text)
        return match[match.lastindex or 0].strip()[:200] if match else ""

    def numbers(pattern: str) -> tuple[int, ...]:
        match = re.search(pattern, text)
        return tuple(map(int, match.groups())) if match else ()

    reports = re.split(r"Total number of MeshBlocks = (\d+)", text)[1:]
    levels = [{int(n): int(count) for n, count in LEVEL.findall(part)} for part in reports[1::2]]
    whole = [
        mesh
        for mesh, total in zip(levels, reports[::2], strict=True)
        if sum(mesh.values()) == int(total)
    ]
    root_grid = numbers(r"Root grid = (\d+) x (\d+) x (\d+)")
    most = max((axis for axis, blocks in enumerate(root_grid, 1) if blocks > 1), default=3)
    summary = numbers(r"Number of MeshBlocks = (\d+); (\d+) +created, (\d+) destroyed")
    simulated = bool(first(r"# Ranks: \d+, simulated"))
    totals = TOTALS.search(text)
    final_blocks, created, destroyed = summary or (None, None, None)
    # Every rank may say the same, each with its own numbers.
    kinds: dict[str, str] = {}
    for line in MPI_MESSAGE.findall(text):
        kinds.setdefault(re.sub(r"\d+", "", line), line.strip()[:200])
    return Facts(
        is_stoa=bool(first(r"# stoa \d")),
        simulated=simulated,
        shared_cores="" if simulated else bindings.shared_cores(BINDING.findall(text)),
        package=first(r"Starting up (\S+) driver") or first(r"FillGhost\S*,(\w+)_package"),
        exchanged=frozenset(" ".join("".join(row).split()) for row in EXCHANGED.findall(text)),
        tlim=first(r"tlim=(\S+) nlim="),
        root_grid=root_grid,
        dimensions=next((d for d in range(most, 1, -1) if all(is_tree(m, d) for m in whole)), 1),
        first_levels=levels[0] if levels else {},
        levels=1 + max((level for mesh in levels for level in mesh), default=-1),
        final_blocks=final_blocks,
        created=created,
        destroyed=destroyed,
        zone_cycles=math.prod(map(float, totals.groups())) if totals else None,
        finished="Driver completed" in text,
        ending=first(ENDING),
        timeouts=sum(map(int, TIMEOUTS.findall(text))),
        mpi_messages=list(kinds.values()),
    )
