"""Finding where a series of times moves to a new level and stays there."""

import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from stoa_perf.judging import stats

Item = TypeVar("Item")
LEAST_RUNS = 3  # on each level: fewer are a bad night, not a change
FALSE_ALARMS = 0.001  # the chance of one in a series of plain noise
QUIETEST = 0.002  # no machine repeats better, however a few runs agree


@dataclass(frozen=True)
class Trend:
    starts: list[int]  # the first run of each level after the first
    noise: float  # of one run, as a fraction
    drift: float = 1  # the end over the start, if a slope fits better than steps

    def sides(self, runs: Sequence[Item]) -> list[tuple[Sequence[Item], Sequence[Item]]]:
        """The runs on the levels before and after each step."""
        return list(itertools.pairwise(levels(runs, [0, *self.starts, len(runs)])))


def scatter(logs: Sequence[float]) -> float:
    """From neighbours' differences, so that a few steps and spikes do not count."""
    gaps = [abs(b - a) for a, b in itertools.pairwise(logs)]
    return max(statistics.median(gaps) / 0.954, QUIETEST)  # the median gap of unit Gaussians


def without_spikes(logs: Sequence[float], noise: float) -> list[float]:
    """Hampel's filter, over five runs."""
    kept = list(logs)
    for index, log in enumerate(logs):
        first = max(0, min(index - 2, len(logs) - 5))
        usual = statistics.median(kept[first : first + 5])
        kept[index] = usual if abs(log - usual) > 4 * noise else log
    return kept


def best_levels(logs: Sequence[float], penalty: float) -> list[int]:
    """The edges that minimise the squared error plus `penalty` for each level."""
    sums = [0.0, *itertools.accumulate(logs)]
    best: dict[int, tuple[float, list[int]]] = {0: (0, [0])}
    for end in range(LEAST_RUNS, len(logs) + 1):
        cost, start = min(
            (cost - (sums[end] - sums[start]) ** 2 / (end - start), start)
            for start, (cost, _) in best.items()
            if end - start >= LEAST_RUNS
        )
        best[end] = cost + penalty, [*best[start][1], end]
    return best[len(logs)][1]


def levels(values: Sequence[Item], edges: Sequence[int]) -> list[Sequence[Item]]:
    return [values[start:end] for start, end in itertools.pairwise(edges)]


def residuals(logs: Sequence[float], edges: Sequence[int]) -> list[float]:
    means = [(level, statistics.fmean(level)) for level in levels(logs, edges)]
    return [log - mean for level, mean in means for log in level]


def squares(values: Sequence[float]) -> float:
    return sum(value**2 for value in values)


def margin(errors: Sequence[float], fitted: int) -> float:
    """How far chance can move one run, by Student's test on what `fitted` parameters leave."""
    freedom = len(errors) - fitted
    spread = max(math.sqrt(squares(errors) / freedom), QUIETEST)
    # Slow nights come in spells, and then each one tells less.
    memory = sum(a * b for a, b in itertools.pairwise(errors)) / (freedom * spread**2)
    memory = min(max(memory, 0), 0.8)
    candidates = len(errors) - 2 * LEAST_RUNS + 1
    quantile = stats.t_quantile(1 - FALSE_ALARMS / candidates, freedom)
    return quantile * spread * math.sqrt((1 + memory) / (1 - memory))


def ragged(a: Sequence[float], b: Sequence[float]) -> float:
    """A few bad nights in a row scatter about as widely as they stand out. A level does not."""
    short = min(a, b, key=len)
    return 6 * statistics.stdev(short) / math.sqrt(len(short))


def surest_edges(logs: Sequence[float], noise: float, threshold: float) -> list[int]:
    """Drops the weakest edge until each is significant, and over the threshold."""
    edges = best_levels(logs, 2 * noise**2 * math.log(len(logs)))
    while len(edges) > 2:
        bar = margin(residuals(logs, edges), len(edges) - 1)
        strengths = [
            min(abs(middle(b) - middle(a)) for middle in (statistics.median, statistics.fmean))
            / max(bar * math.sqrt(1 / len(a) + 1 / len(b)), ragged(a, b), math.log1p(threshold))
            for a, b in itertools.pairwise(levels(logs, edges))
        ]
        if min(strengths) > 1:
            break
        del edges[1 + strengths.index(min(strengths))]
    return edges


def trend(times: Sequence[float], threshold: float) -> Trend:
    """Needs runs enough for two levels."""
    logs = [math.log(max(time, stats.TICK)) for time in times]
    noise = scatter(logs)
    logs = without_spikes(logs, noise)
    edges = surest_edges(logs, noise, threshold)
    slope, offset = statistics.linear_regression(range(len(logs)), logs)
    off_line = [log - offset - slope * index for index, log in enumerate(logs)]
    rise = slope * (len(logs) - 1)
    bar = max(margin(off_line, 2) * math.sqrt(12 / len(logs)), math.log1p(threshold))
    if abs(rise) > bar and squares(off_line) < squares(residuals(logs, edges)):
        return Trend([], noise, math.exp(rise))
    return Trend(edges[1:-1], noise)
