"""Slow rebuilds and their aftershocks, from the cycle lines that Parthenon and Stoa print."""

import itertools
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace

CYCLE = re.compile(r"cycle=(\d+)\s+time=")
FIELD = re.compile(r"(?<!\S)([\w/-]+)=(\d\.\d+e[-+]\d\d+)")  # whole, so a cut number is skipped
BLOCKS = re.compile(r"Total number of MeshBlocks = (\d+)")
# What follows one of these no longer speaks of the cycle line above.
BREAK = re.compile(r"Setup complete|^\W*(\.\.\.|\N{HORIZONTAL ELLIPSIS}|snip)", re.MULTILINE)
AFTERSHOCK_STEPS = 3
SLOW_STEP = 1.3  # times the usual
ROUNDING = 0.02  # of figures that are printed to three digits


@dataclass(frozen=True)
class Line:
    """A cycle line, with the mesh report under it."""

    cycle: int
    rate: float | None  # zone-cycles a second of step time
    total: float | None  # early releases print none
    step: float
    amr: float | None  # only adaptive runs print it
    after_setup: bool
    announced: bool  # a "New Mesh structure" follows
    blocks: int | None

    def unseen(self, before: "Line") -> float:
        """The share of wsec_total that passed since `before`, beyond this line's own time."""
        if self.total is None or before.total is None:
            return 0
        expected = before.total + self.step + (self.amr or 0)
        return (self.total - expected) / expected if expected else 0


@dataclass(frozen=True)
class Interval:
    """The cycles that one line times."""

    cycle: int
    cycles: int
    step: float
    amr: float
    zones: float | None  # zone-cycles; None where perf_cycle_offset spoils the log's figure
    stretch: int  # counts the places before it at which lines are missing
    announced: bool
    blocks: int | None


@dataclass(frozen=True)
class Log:
    """Of one run."""

    intervals: list[Interval]
    setup: float
    announces: bool  # every new mesh


@dataclass(frozen=True)
class Event:
    """An interval with a rebuild in it."""

    interval: Interval
    slow_steps: int  # in its wake
    excess: float  # their seconds beyond the usual
    worst: float  # the slowest of them over the usual


def read_lines(text: str) -> Iterator[Line]:
    """Fields go by name: releases and applications add their own, and mailers wrap lines."""
    before, *pieces = CYCLE.split(text)
    after_setup = "Setup complete" in before
    for cycle, piece in zip(pieces[::2], pieces[1::2], strict=True):
        own = BREAK.split(piece, maxsplit=1)[0]
        fields = {name: float(value) for name, value in reversed(FIELD.findall(own))}
        if "wsec_step" in fields:
            blocks = BLOCKS.search(own)
            yield Line(
                int(cycle),
                fields.get("zone-cycles/wsec_step"),
                fields.get("wsec_total"),
                fields["wsec_step"],
                fields.get("wsec_AMR"),
                after_setup,
                "New Mesh structure" in own,
                int(blocks[1]) if blocks else None,
            )
            after_setup = False
        after_setup |= "Setup complete" in piece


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


def read_run(lines: list[Line]) -> Log:
    if any(line.amr is not None for line in lines):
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
                line.step,
                line.amr or 0,
                zones if sound else None,
                stretch,
                line.announced,
                line.blocks,
            )
        )
    # A line of several cycles announces only a mesh that is new in the last of them.
    return Log(intervals, setup, stride == 1 and any(line.announced for line in lines))


def parse(text: str) -> list[Log]:
    """The runs in a file that timed a cycle. A restart is a run of its own."""
    runs: list[list[Line]] = []
    for line in read_lines(text):
        if runs and line == replace(runs[-1][-1], after_setup=False):
            continue  # printed twice
        if run := run_of(line, runs):
            run.append(line)
        else:
            runs.append([line])
    return [log for log in map(read_run, runs) if log.intervals]


def typical_step(log: Log) -> float:
    return statistics.median(interval.step / interval.cycles for interval in log.intervals)


def lower_quartile(values: list[float]) -> float:
    return sorted(values)[len(values) // 4]


def rebuild_indices(log: Log) -> list[int]:
    """wsec_AMR is never zero: every cycle gathers flags. A rebuild stands well above that."""
    step = typical_step(log)
    quiet = min(lower_quartile([i.amr / i.cycles for i in log.intervals]), 0.02 * step)
    found = []
    for index, (i, after) in enumerate(itertools.zip_longest(log.intervals, log.intervals[1:])):
        if not log.announces:
            large = i.amr > max(0.02 * step, 5 * quiet * i.cycles)
        else:  # where the text breaks off, an announcement may have gone with it
            large = i.amr > step and (after is None or after.stretch != i.stretch)
        if large or (i.announced and i.amr > 0):
            found.append(index)
    return found


def zone_cycles(log: Log) -> list[float]:
    """Of each interval. A spoilt one takes the mesh of the nearest before it, or the first."""
    known = next((i.zones / i.cycles for i in log.intervals if i.zones), 1.0)
    result = []
    for interval in log.intervals:
        known = interval.zones / interval.cycles if interval.zones else known
        result.append(known * interval.cycles)
    return result


def usual_and_bar(costs: list[float]) -> tuple[float, float]:
    usual = statistics.median(costs)
    scatter = statistics.median(abs(cost - usual) for cost in costs)
    return usual, max(SLOW_STEP * usual, usual + 5 * scatter)


def slowness(log: Log, rebuilds: list[int]) -> list[float] | None:
    """Each interval's step time per zone over the usual, or 1 if the scatter explains it.

    None if too few lie clear of a rebuild. A stretch with enough of its own is held to those.
    """
    costs = [i.step / zones for i, zones in zip(log.intervals, zone_cycles(log), strict=True)]
    calm: dict[int, list[float]] = {interval.stretch: [] for interval in log.intervals}
    calm_from, rebuilt = 0, set(rebuilds)
    for index, i in enumerate(log.intervals):
        # A line of one cycle times the step before its rebuild; a longer one, some after it too.
        if i.cycle - i.cycles >= calm_from and (index not in rebuilt or i.cycles == 1):
            calm[i.stretch].append(costs[index])
        if index in rebuilt:
            calm_from = i.cycle + AFTERSHOCK_STEPS
    everywhere = list(itertools.chain(*calm.values()))
    if len(everywhere) < 3 or min(everywhere) <= 0:
        return None
    pooled = usual_and_bar(everywhere)
    norms = {key: usual_and_bar(own) if len(own) >= 3 else pooled for key, own in calm.items()}
    factors = []
    for interval, cost in zip(log.intervals, costs, strict=True):
        usual, bar = norms[interval.stretch]
        factors.append(cost / usual if cost >= bar else 1)
    return factors


def events(log: Log) -> tuple[list[Event], bool]:
    """The rebuilds, and whether their aftershocks could be measured."""
    rebuilds = rebuild_indices(log)
    factors = slowness(log, rebuilds)
    if factors is None:
        return [Event(log.intervals[index], 0, 0, 1) for index in rebuilds], False
    # A wake begins with the first line that can hold a later step, and ends where the next begins.
    starts = [index + (log.intervals[index].cycles == 1) for index in rebuilds]
    found = []
    for index, start, end in zip(rebuilds, starts, [*starts[1:], len(factors)], strict=False):
        steps, excess, worst = 0, 0.0, 1.0
        for later in range(start, end):
            interval = log.intervals[later]
            if interval.stretch != log.intervals[index].stretch:
                break
            if factors[later] > 1:
                steps += interval.cycles
                excess += interval.step * (1 - 1 / factors[later])
                worst = max(worst, factors[later])
            elif later > index:
                break
        found.append(Event(log.intervals[index], steps, excess, worst))
    return found, True
