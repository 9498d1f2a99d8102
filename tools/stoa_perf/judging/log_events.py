"""What happened in a log's cycles: rebuilds, their aftershocks, and steps that stalled."""

import itertools
import statistics
from dataclasses import dataclass
from typing import NamedTuple

from stoa_perf.reading.parthenon_log import Interval, Log

AFTERSHOCK_STEPS = 3
SLOW_STEP = 1.3  # times the usual
STALL = 3  # likewise


@dataclass(frozen=True)
class Event:
    """An interval with a rebuild in it."""

    interval: Interval
    slow_steps: int  # in its wake
    excess: float  # their seconds beyond the usual
    worst: float  # the slowest of them over the usual


class AmrSplit(NamedTuple):
    """Seconds of wsec_AMR."""

    changed: float  # in cycles that changed the mesh
    unchanged: float
    exact: bool  # if not, `changed` is the least that it can be, and `unchanged` the most


def lower_quartile(values: list[float]) -> float:
    return sorted(values)[len(values) // 4]


def rebuild_indices(log: Log) -> list[int]:
    """wsec_AMR is never zero: every cycle gathers flags. A rebuild stands well above that."""
    step = log.typical_step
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


def amr_split(log: Log) -> AmrSplit:
    """Without announcements, a cycle that changes nothing costs at most what the cheapest do."""
    if log.announces or not log.amr or log.facts.created == log.facts.destroyed == 0:
        rebuilds = rebuild_indices(log) if log.announces else []
        changed = sum(log.intervals[index].amr for index in rebuilds)
        return AmrSplit(changed, max(log.amr - changed, 0), True)
    costs = [i.amr / i.zones for i in log.intervals]
    cheapest = min(costs) if log.cycles > len(costs) else lower_quartile(costs)
    unchanged = sum(min(i.amr, cheapest * i.zones) for i in log.intervals)
    return AmrSplit(max(log.amr - unchanged, 0), unchanged, False)


def usual_and_bar(costs: list[float]) -> tuple[float, float]:
    usual = statistics.median(costs)
    scatter = statistics.median(abs(cost - usual) for cost in costs)
    return usual, max(SLOW_STEP * usual, usual + 5 * scatter)


def slowness(log: Log, rebuilds: list[int]) -> list[float] | None:
    """Each interval's step time per zone over the usual, or 1 if the scatter explains it.

    None if too few lie clear of a rebuild. A stretch with enough of its own is held to those.
    """
    costs = [i.step / i.zones for i in log.intervals]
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
    found, last_shaken = [], -1
    for index, start, end in zip(rebuilds, starts, [*starts[1:], len(factors)], strict=False):
        steps, excess, worst = 0, 0.0, 1.0
        was_slow = start > 0 and factors[start - 1] > 1 and last_shaken != start - 1
        for later in range(start, start if was_slow else end):
            interval = log.intervals[later]
            if interval.stretch != log.intervals[index].stretch:
                break
            if factors[later] > 1:
                steps += interval.cycles
                excess += interval.step * (1 - 1 / factors[later])
                worst, last_shaken = max(worst, factors[later]), later
            elif later > index:
                break
        found.append(Event(log.intervals[index], steps, excess, worst))
    # First use follows most rebuilds. A lone slow step after a few of them is a stall.
    if 3 * sum(event.slow_steps > 0 for event in found) < len(found):
        found = [
            event if event.slow_steps > event.interval.cycles else Event(event.interval, 0, 0, 1)
            for event in found
        ]
    return found, True


def stalls(log: Log, rebuilds: list[Event]) -> list[list[Interval]]:
    """Spells of lines with steps far longer than usual, aftershocks aside."""
    wakes = {
        cycle
        for event in rebuilds
        if event.slow_steps
        for cycle in range(event.interval.cycle, event.interval.cycle + event.slow_steps + 1)
    }
    stalled = set()
    for _, stretch in itertools.groupby(log.intervals, lambda interval: interval.stretch):
        lines = list(stretch)
        # Both, as a small mesh is slow for each zone, and a large one for each cycle.
        per_zone = STALL * lower_quartile([i.step / i.zones for i in lines])
        per_cycle = STALL * lower_quartile([i.step / i.cycles for i in lines])
        stalled |= {
            i.cycle for i in lines if i.step > max(per_zone * i.zones, per_cycle * i.cycles)
        }
    stalled -= wakes
    spells = itertools.groupby(log.intervals, lambda interval: interval.cycle in stalled)
    return [list(spell) for is_stall, spell in spells if is_stall]
