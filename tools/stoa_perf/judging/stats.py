"""Ratios of paired times with confidence intervals, and the rule for when to stop measuring."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

TRIM = 0.2  # of the pairs at each end: another job's burst spoils a few runs badly
CONFIDENCE = 0.98
# A look after every pair gives chance many tries, so an early verdict needs a wider interval.
EARLY_CONFIDENCE = 0.999
EARLY_PAIRS = 8
TICK = 1e-7  # seconds; keeps the ratio of an empty phase finite

Pairs = Sequence[tuple[float, float]]  # (base, new)


def t_within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)) for Student's T, by its finite series."""
    odd = freedom % 2
    term, series = math.cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if odd else series


@functools.cache
def t_quantile(confidence: float, freedom: int) -> float:
    """The half-width of a two-sided interval, in standard errors."""
    low, high = 0.0, math.pi / 2
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if t_within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def central(values: Sequence[float]) -> list[float]:
    cut = int(TRIM * len(values))
    return sorted(values)[cut : len(values) - cut]


def trimmed_mean(values: Sequence[float]) -> float:
    kept = central(values)
    return sum(kept) / len(kept)


@dataclass(frozen=True)
class Ratio:
    """New over base, with its interval."""

    value: float
    low: float
    high: float

    @staticmethod
    def around(log: float, margin: float) -> "Ratio":
        margin = min(margin, 100)
        return Ratio(math.exp(log), math.exp(log - margin), math.exp(log + margin))

    def slower(self, threshold: float) -> bool:
        return self.low > 1 and self.value > 1 + threshold

    def faster(self, threshold: float) -> bool:
        return self.high < 1 and self.value < 1 / (1 + threshold)

    def passes(self, threshold: float) -> bool:
        """Within the threshold, and surely within three times it."""
        return self.value <= 1 + threshold and self.high <= 1 + 3 * threshold

    def cleared(self, threshold: float) -> bool:
        """Within the threshold, and surely within twice it."""
        return self.value <= 1 + threshold and self.high < 1 + 2 * threshold


def log_ratio(base: float, new: float) -> float:
    return math.log(max(new, TICK) / max(base, TICK))


def margin(logs: Sequence[float], confidence: float) -> float:
    """The half-width of the trimmed mean's interval, from the winsorised variance (Yuen)."""
    kept = central(logs)
    if len(kept) < 2:
        return math.inf
    clipped = [min(max(log, kept[0]), kept[-1]) for log in logs]
    mean = sum(clipped) / len(clipped)
    variance = sum((log - mean) ** 2 for log in clipped) / (len(kept) * (len(kept) - 1))
    return t_quantile(confidence, len(kept) - 1) * math.sqrt(variance)


def paired_ratio(pairs: Pairs, confidence: float = CONFIDENCE) -> Ratio:
    logs = [log_ratio(*pair) for pair in pairs]
    return Ratio.around(trimmed_mean(logs), margin(logs, confidence))


def single_ratio(base: float, new: float, cycles: Pairs, noise: float) -> Ratio:
    """For one run a side: as wide as the scatter of ten batches of cycles, and at least `noise`."""
    count = min(10, len(cycles))
    batches = (
        cycles[i * len(cycles) // count : (i + 1) * len(cycles) // count] for i in range(count)
    )
    sums = [(sum(b for b, _ in batch), sum(n for _, n in batch)) for batch in batches]
    logs = [log_ratio(*pair) for pair in sums if min(pair) > 0]
    scatter = margin(logs, CONFIDENCE) if len(logs) >= 5 else 0
    return Ratio.around(log_ratio(base, new), max(scatter, math.log1p(noise)))


def is_settled(series: Sequence[Pairs], threshold: float) -> bool:
    """Whether more pairs are needless: one of the times is clearly slower, or none can be."""
    if len(series[0]) < EARLY_PAIRS:
        return False
    ratios = [paired_ratio(pairs, EARLY_CONFIDENCE) for pairs in series]
    return any(r.slower(threshold) for r in ratios) or all(r.cleared(threshold) for r in ratios)
