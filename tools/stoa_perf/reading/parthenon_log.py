"""The runs in a log of Parthenon or Stoa, from its cycle lines."""

import itertools
import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from stoa_perf.exits import Failure
from stoa_perf.reading.documents import refuse_binary
from stoa_perf.reading.log_facts import Facts, read_facts

# Of srun -l, MPICH's -prepend-rank, and Open MPI's --tag-output, which can also land mid-line.
RANK_LABEL = re.compile(r"^ *\d+: |^\[\d+\] |\[[^\[\]\s]*,\d+\]<std(?:out|err)>:", re.MULTILINE)
CYCLE = re.compile(r"cycle=(\d+)\s+(?=time=)")
FIELD = re.compile(r"(?<!\S)([\w/-]+)=(\d\.\d+e[-+]\d\d+)")  # whole, so a cut number is skipped
BLOCKS = re.compile(r"Total number of MeshBlocks = (\d+)")
# What follows one of these no longer speaks of the cycle line above.
BREAK = re.compile(r"Setup complete|^\W*(\.\.\.|\N{HORIZONTAL ELLIPSIS}|snip)", re.MULTILINE)
NEXT_RUN = re.compile(r"(?=Starting up |# Variables in use|Setup complete)|\Z")
ROUNDING = 0.02  # of figures that are printed to three digits


@dataclass(frozen=True)
class Line:
    """A cycle line, with the mesh report under it."""

    cycle: int
    time: float
    dt: float
    rate: float | None  # zone-cycles a second of step time
    total: float | None  # early releases print none
    step: float
    amr: float | None  # only adaptive runs print it
    after_setup: bool
    announced: bool  # a "New Mesh structure" follows
    blocks: int | None
    around: str = field(compare=False)  # the run's other text, before and after

    def unseen(self, before: "Line") -> float:
        """The share of wsec_total that passed since `before`, beyond this line's own time."""
        if self.total is None or before.total is None:
            return 0
        expected = before.total + self.step + (self.amr or 0)
        return (self.total - expected) / expected if expected else 0


@dataclass(frozen=True)
class Interval:
    """The cycles that one line times."""

    cycle: int  # the last of them
    cycles: int
    time: float  # of the problem, at their end
    step: float
    amr: float
    zones: float  # zone-cycles
    has_rate: bool  # if not, as where perf_cycle_offset spoils it, `zones` is a neighbour's
    stretch: int  # counts the places before it at which lines are missing
    announced: bool
    blocks: int | None


@dataclass(frozen=True)
class Log:
    """Of one run."""

    path: Path
    nodes: int | None  # no log says, so the user must
    intervals: list[Interval]
    setup: float
    first_dt: float | None  # at cycle 0
    adaptive: bool
    announces: bool  # every new mesh
    block_cells: float | None  # about
    facts: Facts

    @property
    def step(self) -> float:
        return sum(interval.step for interval in self.intervals)

    @property
    def amr(self) -> float:
        return sum(interval.amr for interval in self.intervals)

    @property
    def loop(self) -> float:
        return self.step + self.amr

    @property
    def cycles(self) -> int:
        return sum(interval.cycles for interval in self.intervals)

    @property
    def zones(self) -> float:
        return sum(interval.zones for interval in self.intervals)

    @property
    def blocks(self) -> float | None:
        """The mean over the cycles."""
        return self.zones / self.cycles / self.block_cells if self.block_cells else None

    @property
    def typical_step(self) -> float:
        return statistics.median(interval.step / interval.cycles for interval in self.intervals)

    @property
    def span(self) -> str:
        first, last = self.intervals[0], self.intervals[-1]
        return f"from cycle {first.cycle - first.cycles} to {last.cycle}"


def read_lines(text: str) -> list[Line]:
    """Fields go by name: releases and applications add their own, and mailers wrap lines."""
    before, *pieces = CYCLE.split(text)
    lines: list[Line] = []
    for cycle, piece in zip(pieces[::2], pieces[1::2], strict=True):
        own = BREAK.split(piece, maxsplit=1)[0]
        after, following = NEXT_RUN.split(piece, maxsplit=1)
        fields = {name: float(value) for name, value in reversed(FIELD.findall(own))}
        if "wsec_step" in fields:
            blocks = BLOCKS.search(own)
            line = Line(
                int(cycle),
                fields.get("time", 0),
                fields.get("dt", 0),
                fields.get("zone-cycles/wsec_step"),
                fields.get("wsec_total"),
                fields["wsec_step"],
                fields.get("wsec_AMR"),
                "Setup complete" in before,
                "New Mesh structure" in own,
                int(blocks[1]) if blocks else None,
                before + after,
            )
            lines.append(line)
            before = ""
        elif lines:  # cut short, perhaps by the message that says why
            lines[-1] = replace(lines[-1], around=lines[-1].around + after)
        before += following
    return lines


def run_of(line: Line, runs: list[list[Line]]) -> list[Line] | None:
    """The run that a line continues. Jobs that write to one file at once go by their clocks."""
    earlier = [run for run in reversed(runs) if run[-1].cycle < line.cycle]
    if line.after_setup or not earlier:
        return None
    run = next((run for run in earlier if abs(line.unseen(run[-1])) < ROUNDING), earlier[0])
    # No zones yet marks a restart, but on a run's second line it may be perf_cycle_offset.
    return None if line.rate == 0 and not line.amr and run[-1].rate != 0 else run


def cycles_a_line(lines: list[Line]) -> int:
    """ncycle_out: it divides each line's cycle, and no time passes between neighbours."""
    strides = [
        stride
        for before, line in itertools.pairwise(lines)
        if line.cycle % (stride := line.cycle - before.cycle) == 0
        and line.unseen(before) < ROUNDING
    ]
    return min(statistics.multimode(strides), default=1)


def with_zones(intervals: list[Interval], total: float | None) -> list[Interval]:
    """One without a rate takes the mesh of the nearest before it, or of the first.

    If the summary's `total` differs from the lines' only by rounding, it holds, as a run's figure
    of merit is quoted from there."""
    known = next((i.zones / i.cycles for i in intervals if i.has_rate), 1.0)
    zones = [(known := i.zones / i.cycles if i.has_rate else known) * i.cycles for i in intervals]
    scale = total / sum(zones) if total and zones else 1
    scale = scale if abs(scale - 1) < ROUNDING / 2 else 1
    return [replace(i, zones=scale * own) for i, own in zip(intervals, zones, strict=True)]


def cells_in_a_block(lines: list[Line], intervals: list[Interval], facts: Facts) -> float | None:
    """A mesh report counts the blocks on which the next line's cycles begin."""
    counts = {line.cycle: line.blocks for line in lines if line.blocks}
    sound = [i for i in intervals if i.has_rate]
    pairs = [(i, counts[i.cycle - i.cycles]) for i in sound if i.cycle - i.cycles in counts]
    if not pairs and sound and facts.final_blocks:
        pairs = [(sound[-1], facts.final_blocks)]
    if not pairs:
        return None
    cells = statistics.median(i.zones / i.cycles / count for i, count in pairs)
    usual = math.pow(2, round(math.log2(cells)))
    return usual if abs(cells / usual - 1) < 0.05 else cells


def read_run(lines: list[Line], path: Path, nodes: int | None) -> Log:
    facts = read_facts("\n".join(line.around for line in lines))
    if adaptive := any(line.amr is not None for line in lines):
        lines = [line for line in lines if line.amr is not None]  # the others were cut short
    stride, first, setup = cycles_a_line(lines), lines[0], 0.0
    timed = list(itertools.pairwise(lines))
    # A run's first line is timed from program start. An excerpt's is a line like any other.
    if first.cycle == 0 or first.rate == 0:
        setup = 0 if first.rate else first.step
    else:
        if first.after_setup and first.total is not None and first.step > first.total:
            setup = min(first.step, first.step + (first.amr or 0) - first.total)
        step = first.step - setup
        rate = first.rate and step and first.rate * first.step / step
        start = replace(first, cycle=first.cycle - stride, total=None)
        timed.insert(0, (start, replace(first, step=step, rate=rate)))
    intervals, stretch = [], 0
    for before, line in timed:
        gap = line.cycle - before.cycle > stride
        stretch += gap
        # perf_cycle_offset restarts wsec_total and an unsigned count, which may wrap to 1.8e19.
        zones = (line.rate or 0) * line.step
        sound = 0 < zones < 1e18 and (gap or line.unseen(before) > -ROUNDING)
        intervals.append(
            Interval(
                line.cycle,
                min(stride, line.cycle - before.cycle),
                line.time,
                line.step,
                line.amr or 0,
                zones,
                sound,
                stretch,
                line.announced,
                line.blocks,
            )
        )
    # A line of several cycles announces only a mesh that is new in the last of them.
    announces = stride == 1 and any(line.announced for line in lines)
    first_dt = first.dt if first.cycle == 0 and first.dt > 0 else None
    cells = cells_in_a_block(lines, intervals, facts)
    intervals = with_zones(intervals, facts.zone_cycles)
    return Log(path, nodes, intervals, setup, first_dt, adaptive, announces, cells, facts)


def parse(text: str, path: Path, nodes: int | None = None) -> list[Log]:
    """The runs in a file that timed a cycle: at least one. A restart is a run of its own."""
    runs: list[list[Line]] = []
    for line in read_lines(RANK_LABEL.sub("", text)):
        if runs and line == replace(last := runs[-1][-1], after_setup=False):  # printed twice
            runs[-1][-1] = replace(last, around=last.around + line.around)
        elif run := run_of(line, runs):
            run.append(line)
        else:
            runs.append([line])
    logs = (read_run(run, path, nodes) for run in runs)
    if timed := [log for log in logs if log.intervals and log.step > 0]:
        return timed
    refuse_binary(path, text)
    if not text.strip():
        raise Failure(f"{path} is empty")
    if CYCLE.search(text) and "wsec_step=" not in text:
        raise Failure(
            f"the cycle lines of {path} have no wsec_step, so they do not say what a cycle took "
            "(Athena++ prints none, nor did Parthenon before February 2021)"
        )
    facts = read_facts(text)
    if said := [*facts.mpi_messages, *filter(None, [facts.ending])]:
        raise Failure(f"the run in {path} ended before it timed a cycle. The log says: {said[0]}")
    raise Failure(
        f"{path} is neither a Stoa report nor a log in which a `cycle=... wsec_step=...` line "
        "times a cycle (did the run end in set-up, or is parthenon/time/ncycle_out 0?)"
    )


def joined(logs: Sequence[Log]) -> list[Log]:
    """Each run together with the restarts that follow it in the list and continue it."""
    whole: list[Log] = []
    for log in logs:
        start = log.intervals[0].cycle - log.intervals[0].cycles
        kept = [i for i in whole[-1].intervals if i.cycle <= start] if whole else []
        if not kept or log.nodes != whole[-1].nodes:
            whole.append(log)
            continue
        later = [replace(i, stretch=i.stretch + kept[-1].stretch + 1) for i in log.intervals]
        facts = whole[-1].facts.continued(log.facts)
        announces = whole[-1].announces and log.announces
        whole[-1] = replace(whole[-1], intervals=kept + later, announces=announces, facts=facts)
    return whole


def on_common_cycles(logs: Sequence[Log]) -> list[Log] | None:
    """Cut down to the cycles that all of them time, line for line. None if there are none."""
    by_end = [{i.cycle: i for i in log.intervals} for log in logs]
    rows = []
    for span in min(logs, key=lambda log: len(log.intervals) / log.cycles).intervals:
        ends = range(span.cycle - span.cycles + 1, span.cycle + 1)
        parts = [[lines[end] for end in ends if end in lines] for lines in by_end]
        if all(sum(i.cycles for i in part) == span.cycles for part in parts):
            rows.append([merged(part) for part in parts])
    columns = zip(logs, zip(*rows, strict=True), strict=False)
    return [
        replace(log, intervals=list(own), announces=log.announces and own[-1].cycles == 1)
        for log, own in columns
    ] or None


def merged(parts: Sequence[Interval]) -> Interval:
    return replace(
        parts[-1],
        cycles=sum(i.cycles for i in parts),
        step=sum(i.step for i in parts),
        amr=sum(i.amr for i in parts),
        zones=sum(i.zones for i in parts),
        has_rate=all(i.has_rate for i in parts),
    )
