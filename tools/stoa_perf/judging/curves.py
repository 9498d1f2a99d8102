"""A scaling study's curves, one for each variant, and what can be concluded from them."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from stoa_perf import text
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate
from stoa_perf.reading.reports import Report
from stoa_perf.running.study import Run, Study
from stoa_perf.running.variants import Variant

GOOD = 0.7  # parallel efficiency
CLEAR = 0.02  # the least lead that counts, however well the repeats agree
SINGLE = 0.1  # likewise for single runs, which cannot show their noise
LEVEL = 0.15  # how far a weak study's load may stray unremarked


@dataclass(frozen=True)
class Point:
    """The repeats at one rank count. Its figures are medians."""

    ranks: int
    reports: list[Report]

    @property
    def rates(self) -> list[float]:
        return [report.rate for report in self.reports]

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)

    @property
    def load(self) -> float:
        """Blocks on a rank, as the mean over the run."""
        report = self.reports[0]
        return statistics.fmean(report.blocks_by_cycle or [report.blocks]) / self.ranks

    def time(self, name: str) -> float:
        return statistics.median(report.times().get(name, 0) for report in self.reports)

    def cost(self, name: str) -> float:
        """Seconds of all ranks for each zone-cycle, which ideal scaling keeps constant."""
        return self.time(name) * self.ranks / self.reports[0].zone_cycles

    def efficiency(self, first: "Point", rate: float | None = None) -> float:
        """Zone-cycles a second on each rank, over the first point's: right for strong and weak."""
        return (rate or self.rate) / self.ranks / (first.rate / first.ranks)

    def efficiency_range(self, first: "Point") -> tuple[float, float]:
        return self.efficiency(first, min(self.rates)), self.efficiency(first, max(self.rates))

    def lead_over(self, other: "Point") -> float | None:
        """How many times sooner this one reaches the solution, if each of its repeats does."""
        ours, theirs = (
            [report.time_to_solution(self.reports[0]) for report in point.reports]
            for point in (self, other)
        )
        lead = statistics.median(theirs) / statistics.median(ours)
        least = CLEAR if min(len(ours), len(theirs)) > 1 else SINGLE
        return lead if max(ours) < min(theirs) and lead > 1 + least else None


@dataclass(frozen=True)
class Curve:
    variant: Variant
    points: list[Point]

    @property
    def name(self) -> str:
        return self.variant.name

    @property
    def phases(self) -> list[str]:
        return self.points[0].reports[0].loop_phases


def all_reports(curves: Sequence[Curve]) -> list[Report]:
    return [report for curve in curves for point in curve.points for report in point.reports]


def read_point(study: Study, variant: int, ranks: int) -> Point:
    runs = (Run(variant, ranks, repeat + 1) for repeat in range(study.repeats))
    point = Point(ranks, list(filter(None, map(study.finished, runs))))
    for report in point.reports:
        if report.ranks != ranks:
            raise Failure(
                f"{report.path} ran on {text.plural(report.ranks, 'rank')}, not {ranks}: "
                "does the launcher belong to the MPI that stoa was built with?",
                Exit.NOT_COMPARABLE,
            )
        if report.rate <= 0:
            raise Failure(f"{report.path} timed no cycle: check nlim and perf_cycle_offset")
    return point


def gather(study: Study) -> list[Curve]:
    curves = []
    for number, variant in enumerate(study.variants):
        points = [read_point(study, number, ranks) for ranks in study.ranks]
        if points := [point for point in points if point.reports]:
            curves.append(Curve(variant, points))
    if not curves:
        raise Failure(f"no run in {study.folder} has finished")
    if reason := gate.other_clocks(all_reports(curves)):
        raise Failure(reason, Exit.NOT_COMPARABLE)
    return curves


def wrong_answers(curves: Sequence[Curve], weak: bool) -> list[str]:
    expected: dict[object, Report] = {}
    notes = []
    for curve in curves:
        for point in curve.points:
            for report in point.reports:
                other = expected.setdefault((curve.variant.answer(), point.ranks * weak), report)
                if report.hash != other.hash:
                    notes.append(f"WRONG ANSWER: {report.path.name} and {other.path.name} differ.")
    return notes


def uneven_loads(curves: Sequence[Curve]) -> list[str]:
    notes = (
        f"The load is not level: a rank has {text.figures(point.load)} blocks at {point.ranks} "
        f"ranks, against {text.figures(curve.points[0].load)} at {curve.points[0].ranks}."
        for curve in curves
        for point in curve.points
        if abs(point.load / curve.points[0].load - 1) > LEVEL
    )
    return list(dict.fromkeys(notes))


def scaling(curve: Curve) -> str:
    """How far it scales, and the phase that stops it."""
    first, last = curve.points[0], curve.points[-1]
    if first is last:
        return f"Only {text.plural(first.ranks, 'rank')} ran, which shows no scaling."
    words = (
        f"From {first.ranks:,} to {last.ranks:,} ranks the speed-up is {last.rate / first.rate:.2f}"
        f" of an ideal {last.ranks / first.ranks:g}, an efficiency of {last.efficiency(first):.0%}."
    )
    if poor := next((p for p in curve.points if p.efficiency(first) < GOOD), None):
        words += f" It first falls below {GOOD:.0%} at {poor.ranks:,} ranks."
    else:
        words += f" It stays above {GOOD:.0%} throughout."
    growth = {name: max(last.cost(name) - first.cost(name), 0) for name in curve.phases}
    if shared := last.reports[0].shared_cores():
        words += f" Ranks share cores, so no phase is to blame: {shared}."
    elif last.efficiency(first) < 0.9 and any(growth.values()):
        worst = max(growth, key=growth.__getitem__)
        part = text.share(growth[worst], sum(growth.values()))
        words += f" The largest part of the loss, {part}, is in {worst}."
    fastest = max(curve.points, key=lambda point: point.rate)
    if min(fastest.rates) > max(last.rates) and fastest.rate > (1 + CLEAR) * last.rate:
        words += f" It runs fastest on {text.plural(fastest.ranks, 'rank')}."
    return words


def race(a: Curve, b: Curve) -> list[str]:
    """Where the lead changes hands. A rank count at which the repeats overlap has no leader."""
    leads = [
        (p.ranks, name, lead)
        for p, q in itertools.product(a.points, b.points)
        if p.ranks == q.ranks
        for name, lead in ((a.name, p.lead_over(q)), (b.name, q.lead_over(p)))
        if lead
    ]
    if not leads:
        return [f"Neither {a.name} nor {b.name} is clearly ahead at any rank count."]
    crossings = [
        f"{a.name} and {b.name} cross by {ranks:,} ranks: there {winner} is {text.faster(lead)}, "
        f"while at {before:,} {loser} is {text.faster(old_lead)}."
        for (before, loser, old_lead), (ranks, winner, lead) in itertools.pairwise(leads)
        if winner != loser
    ]
    winner, loser = (a, b) if leads[0][1] == a.name else (b, a)
    where = ", ".join(f"{text.faster(x)} on {text.plural(n, 'rank')}" for n, _, x in leads)
    return crossings or [f"{loser.name} never overtakes {winner.name}, which is {where}."]


def unequal_work(curves: Sequence[Curve]) -> list[str]:
    """Says so at the first rank count at which the variants' meshes or cycles differ."""
    for ranks in sorted({point.ranks for curve in curves for point in curve.points}):
        runs = {c.name: p.reports[0] for c in curves for p in c.points if p.ranks == ranks}
        if len({(run.zone_cycles, run.last_cycle) for run in runs.values()}) > 1:
            work = (
                f"{name} does {text.brief(run.zone_cycles)} zone-cycles to reach t = {run.time:.4g}"
                for name, run in runs.items()
            )
            return [
                "The work differs, so the variants are ranked by time to solution and not by "
                f"zone-cycles a second: on {text.plural(ranks, 'rank')}, {', '.join(work)}."
            ]
    return []


def conclusions(curves: Sequence[Curve]) -> list[str]:
    if len(curves) == 1:
        return [scaling(curves[0])]
    races = [line for pair in itertools.combinations(curves, 2) for line in race(*pair)]
    return [*races, *unequal_work(curves), *(f"{curve.name}: {scaling(curve)}" for curve in curves)]
