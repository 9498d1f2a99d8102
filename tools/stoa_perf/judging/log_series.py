"""A scaling study from finished logs: what kind it is, what it loses, and where."""

import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import log_causes, log_events
from stoa_perf.judging.curves import GOOD, LEVEL
from stoa_perf.reading.parthenon_log import ROUNDING, Log, joined, on_common_cycles
from stoa_perf.text import about, brief, figures, plural, seconds, share

SAME_MESH = 0.05  # a chaotic flow refines a little differently on other ranks
SOUND = 0.9  # an efficiency that leaves no loss to explain


def first_cells(log: Log) -> float:
    return log.intervals[0].zones / log.intervals[0].cycles


def growth(a: Log, b: Log) -> float:
    """The cells of `b` over those of `a`, when both are young."""
    a, b = on_common_cycles([a, b]) or (a, b)
    return first_cells(b) / first_cells(a)


def other_problem(a: Log, b: Log) -> str | None:
    """What shows that the logs are not of one problem, at whatever size."""
    one_code = a.facts.is_stoa == b.facts.is_stoa
    traits: dict[str, Callable[[Log], object]] = {
        "the packages differ": lambda log: log.facts.package,
        "the variables differ": lambda log: ", ".join(sorted(log.facts.exchanged)) * one_code,
        "the meshes differ in kind": lambda log: "adaptive" if log.adaptive else "fixed",
        "tlim differs": lambda log: log.facts.tlim,
    }
    for what, trait in traits.items():
        if trait(a) and trait(b) and trait(a) != trait(b):
            return f"{what}, {trait(a)} against {trait(b)}"
    if a.first_dt and b.first_dt:
        # A mesh with n times the cells has a time step from 1 to 1/n times as long.
        cells, step = growth(a, b), a.first_dt / b.first_dt
        slack = 1 + (SAME_MESH if abs(cells - 1) < ROUNDING else 0.5)
        if not min(cells, 1) / slack < step < max(cells, 1) * slack:
            return (
                f"the first dt is {a.first_dt:.3g} on {brief(first_cells(a))} cells against "
                f"{b.first_dt:.3g} on {brief(first_cells(b))}"
            )
    return None


@dataclass(frozen=True)
class Point:
    """The logs of one node count. Its figures are those of the median one."""

    nodes: int
    logs: list[Log]

    @property
    def log(self) -> Log:
        return sorted(self.logs, key=lambda log: log.loop / log.zones)[(len(self.logs) - 1) // 2]

    @property
    def cells(self) -> float:
        return self.log.zones / self.log.cycles

    def cost(self, time: float) -> float:
        """Node-nanoseconds for each zone-cycle, which ideal scaling keeps constant."""
        return 1e9 * time * self.nodes / self.log.zones

    @property
    def step(self) -> float:
        return self.cost(self.log.step)

    @property
    def amr(self) -> float:
        return self.cost(self.log.amr)

    @property
    def total(self) -> float:
        return self.step + self.amr

    def beside(self, other: "Point") -> tuple["Point", "Point"]:
        """Both on the cycles that they share, if one was cut off: costs drift as a run goes on."""
        logs = [self.log, other.log]
        if not all(log.facts.finished for log in logs) and logs[0].span != logs[1].span:
            logs = on_common_cycles(logs) or logs
        return Point(self.nodes, logs[:1]), Point(other.nodes, logs[1:])

    def efficiency(self, first: "Point") -> float:
        own, yardstick = self.beside(first)
        return yardstick.total / own.total

    def speed_up(self, first: "Point") -> float:
        return self.efficiency(first) * self.nodes / first.nodes


def is_series(logs: Sequence[Log]) -> bool:
    return all(log.nodes for log in logs) and len({log.nodes for log in logs}) > 1


def gather(logs: Sequence[Log]) -> list[Point]:
    """By node count. Refuses logs that do not make one series."""
    runs = joined(sorted(logs, key=lambda log: log.nodes or 0))
    for log in runs:
        if not log.nodes:
            raise Failure(f"a log does not say how many nodes ran it: give {log.path}=NODES")
        if not any(interval.has_rate for interval in log.intervals):
            raise Failure(f"no line of {log.path} has a usable zone-cycles/wsec_step")
    for a, b in itertools.combinations(runs, 2):
        both, cells = f"{a.path} and {b.path}", growth(a, b)
        if a.facts.simulated != b.facts.simulated:
            raise Failure(f"of {both}, one is simulated and one real", Exit.NOT_COMPARABLE)
        if reason := other_problem(a, b):
            raise Failure(f"{both} are of different problems: {reason}", Exit.NOT_COMPARABLE)
        if cells < 1 - SAME_MESH or (a.nodes == b.nodes and cells > 1 + SAME_MESH):
            raise Failure(
                f"{both} are neither a weak nor a strong series: {brief(first_cells(a))} cells on "
                f"{plural(a.nodes or 0, 'node')}, and {brief(first_cells(b))} on {b.nodes:,}. "
                "Are the problems different, or the node counts mixed up?",
                Exit.NOT_COMPARABLE,
            )
    groups = itertools.groupby(runs, lambda log: log.nodes or 0)
    return [Point(nodes, list(group)) for nodes, group in groups]


def kind(points: Sequence[Point]) -> str:
    grown = [growth(a.log, b.log) > 1 + SAME_MESH for a, b in itertools.pairwise(points)]
    return "Strong" if not any(grown) else "Weak" if all(grown) else "Mixed weak and strong"


def outcome(points: Sequence[Point]) -> str:
    last, first = points[-1].beside(points[0])
    sizes, unit = [brief(point.cells) for point in (first, last)], "cells"
    if first.log.blocks and last.log.blocks:
        sizes, unit = [about(first.log.blocks), about(last.log.blocks)], "blocks"
    mesh = f"{sizes[0] if kind(points) == 'Strong' else ' to '.join(sizes)} {unit}"
    return (
        f"{kind(points)} scaling from {first.nodes:,} to {last.nodes:,} nodes, on {mesh}, has an "
        f"efficiency of {first.total / last.total:.0%}: the cost of a zone-cycle goes from "
        f"{figures(first.total)} to {figures(last.total)} node-ns."
    )


def amr_part_of_loss(points: Sequence[Point]) -> float | None:
    """None if little is lost."""
    last, first = points[-1].beside(points[0])
    amr, step = max(last.amr - first.amr, 0), max(last.step - first.step, 0)
    return amr / (amr + step) if first.total < SOUND * last.total else None


def loss(points: Sequence[Point]) -> str:
    last, first = points[-1].beside(points[0])
    if (part := amr_part_of_loss(points)) is None:
        return "It scales well, and leaves no loss to explain."
    if last.log.facts.shared_cores:
        return f"Neither the step nor AMR is to blame: {last.log.facts.shared_cores}."
    if not last.amr:
        return "The mesh never changes, so all of the loss is in wsec_step."
    amr = f"wsec_AMR ({figures(first.amr)} to {figures(last.amr)} node-ns)"
    step = f"wsec_step ({figures(first.step)} to {figures(last.step)} node-ns)"
    limit, most, rest = ("AMR", amr, step) if part > 0.5 else ("The step", step, amr)
    return (
        f"{limit} limits it: {max(part, 1 - part):.0%} of the loss is in {most}, and "
        f"{min(part, 1 - part):.0%} in {rest}. wsec_AMR's share of the loop goes from "
        f"{share(first.amr, first.total)} to {share(last.amr, last.total)}."
    )


def knee(points: Sequence[Point]) -> tuple[Point, Point] | None:
    """The last point that scales well, and the first that does not."""
    pairs = itertools.pairwise(points)
    return next(((a, b) for a, b in pairs if b.efficiency(points[0]) < GOOD), None)


def where_it_falls(points: Sequence[Point]) -> str:
    def kept(pair: tuple[Point, Point]) -> float:
        """Of the efficiency, for each doubling of the nodes."""
        return math.pow(pair[1].efficiency(pair[0]), 1 / math.log2(pair[1].nodes / pair[0].nodes))

    if not (bend := knee(points)):
        return f"There is no knee: efficiency stays above {GOOD:.0%} throughout."
    good, poor = bend
    words = f"The knee lies between {good.nodes:,} and {poor.nodes:,} nodes, where efficiency "
    words += f"falls from {good.efficiency(points[0]):.0%} to {poor.efficiency(points[0]):.0%}."
    a, b = steepest = min(itertools.pairwise(points), key=kept)
    if a is not good:
        words += (
            f" The steepest fall is from {a.nodes:,} to {b.nodes:,} nodes: "
            f"{1 - kept(steepest):.0%} of what is left, for each doubling."
        )
    return words


def exponent(sizes: Sequence[float], times: Sequence[float]) -> str:
    logs = ([math.log(value) for value in values] for values in (sizes, times))
    return f"{round(statistics.linear_regression(*logs).slope, 2) + 0:.2f}"


def growth_laws(points: Sequence[Point]) -> str:
    parts = {"wsec_AMR": [p.amr for p in points], "wsec_step": [p.step for p in points]}
    parts = {name: costs for name, costs in parts.items() if min(costs) > 0}
    nodes, cells = [p.nodes for p in points], [p.cells for p in points]
    laws = (f"nodes^{exponent(nodes, costs)} in {name}" for name, costs in parts.items())
    words = f"Fitted over the series, the cost of a zone-cycle goes as {' and '.join(laws)}"
    if kind(points) == "Strong":
        return f"{words}; 0 is ideal, and 1 is a time that more nodes do not shorten."
    cycle = {
        n: [c * p.cells / p.nodes for c, p in zip(parts[n], points, strict=True)] for n in parts
    }
    laws = (f"blocks^{exponent(cells, times)} in {name}" for name, times in cycle.items())
    return (
        f"{words}, and the seconds of a cycle as {' and '.join(laws)}; 0 is ideal. Blocks and "
        "nodes grow together, so these logs cannot say which of the two is the cause."
    )


def amr_by_kind(points: Sequence[Point]) -> str:
    last, first = points[-1].beside(points[0])
    a, b = (log_events.amr_split(point.log) for point in (first, last))
    if a.exact and b.exact:
        changed = f"{figures(first.cost(a.changed))} to {figures(last.cost(b.changed))}"
        unchanged = f"{figures(first.cost(a.unchanged))} to {figures(last.cost(b.unchanged))}"
        return (
            f"Within wsec_AMR, cycles that change the mesh go from {changed} node-ns, and those "
            f"that do not from {unchanged}."
        )
    words = (
        "The logs do not say which cycles changed the mesh, but their cheapest lines set a bound. "
        f"On {last.nodes:,} nodes, changing it takes at least {share(b.changed, last.log.amr)} of "
        f"wsec_AMR ({figures(last.cost(b.changed))} node-ns), and at most "
        f"{share(b.unchanged, last.log.amr)} is paid whether or not it changes."
    )
    fewer = [point.log for point in points[:-1] if point.log.amr]
    parts = sorted(log_events.amr_split(log).changed / log.amr for log in fewer)
    ends = " to ".join(dict.fromkeys(f"{part:.0%}" for part in parts[:1] + parts[-1:]))
    return words + f" On fewer nodes, changing it takes at least {ends}." * bool(ends)


def reported(points: Sequence[Point]) -> list[str]:
    logs = [log for point in points for log in point.logs]
    said = []
    if counts := [f"{x.facts.timeouts:,} on {x.nodes:,} nodes" for x in logs if x.facts.timeouts]:
        said.append(
            f"MPI itself reports network timeouts: {', '.join(counts)}. Each holds up every rank "
            "at the next collective call, so those runs measure the network's faults too."
        )
    return said + [
        f'On {log.nodes:,} nodes MPI itself reports: "{log.facts.mpi_messages[0]}"'
        for log in logs
        if log.facts.mpi_messages
    ]


def conclusions(points: Sequence[Point]) -> list[str]:
    if len(points) == 1:
        return [f"Only {plural(points[0].nodes, 'node')} ran, which shows no scaling."]
    said = [f"{outcome(points)} {loss(points)}", where_it_falls(points), growth_laws(points)]
    if points[-1].amr > 0.05 * points[-1].total:
        said.append(amr_by_kind(points))
    return said + reported(points)


def advice(points: Sequence[Point]) -> tuple[list[str], str]:
    """What to try, and the command that tells more. Nothing if the series scales."""
    if (part := amr_part_of_loss(points)) is None or points[-1].log.facts.shared_cores:
        return [], ""
    last, first = points[-1].beside(points[0])
    a, b = (log_events.amr_split(point.log) for point in (first, last))
    rebuilds = last.cost(b.changed) - first.cost(a.changed)
    keys = log_causes.amr_keys(last.log)
    if part <= 0.5:
        keys = log_causes.fewer_messages(last.log)
        if last.log.blocks and kind(points) == "Strong":
            keys += f" A node is left with {figures(last.log.blocks / last.nodes)} blocks."
    doubt, command = log_causes.next_step(last.log, rebuilds > (last.total - first.total) / 2)
    return [keys, doubt], command


def notes(points: Sequence[Point]) -> list[str]:
    first, last = points[0], points[-1]
    said = last.log.facts.clock_notes()
    load = last.cells / last.nodes / (first.cells / first.nodes)
    if kind(points) != "Strong" and abs(load - 1) > LEVEL:
        said.append(
            f"The work for a node is not level: on {last.nodes:,} nodes it is {load:.0%} of that "
            f"on {first.nodes:,}. Seconds would mislead, so efficiency goes by the cost of a "
            "zone-cycle."
        )
    shapes = {shape[1] for point in points if (shape := log_causes.block_shape(point.log))}
    if shapes and max(shapes) > 1.2 * min(shapes):
        said.append(
            f"The blocks differ in size, from {min(shapes)} to {max(shapes)} cells a side, which "
            "changes the cost of a zone-cycle too."
        )
    if len({point.log.facts.levels for point in points} - {0}) > 1:
        said.append("The meshes differ in their number of levels.")
    for point in points:
        log = point.log
        others = (other.log for other in points)
        if not log.facts.finished and any(other.cycles > log.cycles for other in others):
            why = f' ("{log.facts.ending}")' if log.facts.ending else ""
            said.append(
                f"{log.path} is cut off{why}. It is held against the others only {log.span}."
            )
        stalls = log_causes.stalls(log, log_events.events(log)[0])
        said += [
            f"{log.path} loses {seconds(f.cost)} that may not be scaling. {f.evidence}"
            for f in stalls
        ]
    return said
