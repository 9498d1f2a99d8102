"""Find the run at which a time stepped, in a folder of nightly reports."""

import argparse
import itertools
import re
import statistics
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate, stats, steps
from stoa_perf.reading.documents import write_text
from stoa_perf.reading.reports import Report, clock_notes, read_report

# Runs that differ in these do other work.
WORK = re.compile(r"job/problem_id|parthenon/(mesh(block)?/nx\d|time/[nt]lim)")
PART = 0.15  # of a change: phases that gave less go unnamed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="searched with its subfolders")
    parser.add_argument(
        "--threshold",
        type=options.percent,
        default=gate.THRESHOLD,
        metavar="PERCENT",
        help="the least change to name (5)",
    )
    parser.add_argument("--out", "-o", type=Path, metavar="FILE", help="also write a page")


@dataclass(frozen=True)
class Change:
    time: str
    first: int  # its place in the series
    before: Sequence[Report]
    after: Sequence[Report]

    def medians(self, name: str) -> list[float]:
        return [statistics.median(times(runs, name)) for runs in (self.before, self.after)]

    def growth(self, name: str) -> float:
        before, after = self.medians(name)
        return after - before

    def describe(self, name: str) -> str:
        before, after = self.medians(name)
        ratio = f"{text.change(after / before)}, " if before > 0 else ""
        return f"{name} {ratio}{text.seconds(before)} -> {text.seconds(after)}"

    def phases(self) -> list[str]:
        """Those that did it, the largest part first."""
        groups = ("step/", "rebuild/") if self.time == "total" else f"{self.time}/"
        names = [name for name in self.after[0].phases if name.startswith(groups)]
        parts = {name: self.growth(name) / self.growth(self.time) for name in names}
        return sorted((name for name in names if parts[name] > PART), key=lambda n: -parts[n])


def times(runs: Sequence[Report], name: str) -> list[float]:
    return [run.times().get(name, 0) for run in runs]


def by_age(report: Report) -> tuple[str, str]:
    """Reports without a date come from older releases. They go by name, with 9 before 10."""
    return report.started, re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(report.path))


def read_folder(folder: Path) -> list[Report]:
    if not folder.is_dir():
        raise Failure(f"{folder} is not a folder")
    reports = []
    for path in sorted(folder.rglob("*.json")):
        try:
            report = read_report(path)
            if not report.completed:
                raise Failure(f"the run in {path} did not complete ({report.status})")
            reports.append(report)
        except Failure as failure:
            text.aside(f"stoa-perf: warning: left out, as {failure}")
    if not reports:
        raise Failure(f"{folder} holds no report of a completed run")
    return sorted(reports, key=by_age)


def grouped(runs: Sequence[Report], key: Callable[[Report], Hashable]) -> list[list[Report]]:
    groups: dict[Hashable, list[Report]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def work(run: Report) -> Hashable:
    keys = frozenset(item for item in run.config.items() if WORK.fullmatch(item[0]))
    return run.ranks, run.threads, run.backend, run.simulated, keys


def settings(run: Report) -> Hashable:
    return frozenset(run.settings.items())


def series(reports: Sequence[Report]) -> list[list[Report]]:
    """Settings that take turns are series of their own. One changed for good is a step's cause."""
    found = []
    for runs in grouped(reports, work):
        apart = grouped(runs, settings)
        returns = len(list(itertools.groupby(runs, settings))) - len(apart)
        found += apart if returns >= max(2, len(runs) / 5) else [runs]
    return found


class History:
    """One series of runs."""

    def __init__(self, runs: list[Report], others: Sequence[Report], threshold: float) -> None:
        self.runs, last = runs, runs[-1]
        own = [
            f"{key}={value}"
            for key, value in last.settings.items()
            if any(work(o) == work(last) and o.settings.get(key) != value for o in others)
        ]
        own.sort(key=lambda setting: "/preset=" not in setting)
        self.title = ", ".join([last.name, last.machine()[0], *own[:2]])
        enough = len(runs) >= 2 * steps.LEAST_RUNS
        self.trends = {n: steps.trend(times(runs, n), threshold) for n in gate.HEADLINE if enough}
        self.notable = gate.NOTABLE * statistics.median(times(runs, "total"))
        changes = (
            Change(name, first, *sides)
            for name, trend in self.trends.items()
            for first, sides in zip(trend.starts, trend.sides(runs), strict=True)
        )
        self.changes = [c for c in changes if abs(c.growth(c.time)) > self.notable]

    def events(self) -> list[list[Change]]:
        """Noise can put one cause's steps a run or two apart. The clearest one comes first."""

        def clarity(change: Change) -> float:
            return abs(change.growth(change.time)) / (
                self.trends[change.time].noise * sum(change.medians(change.time))
            )

        events: list[list[Change]] = []
        for change in sorted(self.changes, key=clarity, reverse=True):
            near = [e for e in events if abs(e[0].first - change.first) < steps.LEAST_RUNS]
            if near:
                near[0].append(change)
            else:
                events.append([change])
        return sorted(events, key=lambda event: event[0].first)

    def findings(self) -> list[list[str]]:
        """Each is a headline and its details."""
        if not self.trends:
            return [[f"Too few runs to tell: that takes {2 * steps.LEAST_RUNS}."]]
        found = []
        for event in self.events():
            lead, run = event[0], self.runs[event[0].first]
            event.sort(key=lambda change: gate.HEADLINE.index(change.time))
            word = "SLOWER" if event[0].growth(event[0].time) > 0 else "FASTER"
            date = f" ({run.started})" if run.started else ""
            moves = "; ".join(change.describe(change.time) for change in event)
            phases = {name: c.describe(name) for c in event for name in c.phases()}
            blame = f"Phases: {'; '.join(phases.values()) or 'none alone, it is spread thinly'}."
            clues = gate.context(lead.before[-1], run)
            found.append([f"{word} from {run.path}{date}: {moves}", blame, *clues])
        found += [
            [f"DRIFT: {name} {text.change(trend.drift)} over these runs, little by little."]
            for name, trend in self.trends.items()
            if abs(trend.drift - 1) * statistics.median(times(self.runs, name)) > self.notable
        ]
        return (found or [["Steady: no time has moved to a new level."]]) + self.latest()

    def latest(self) -> list[list[str]]:
        *earlier, last = times(self.runs[-2 * steps.LEAST_RUNS :], "total")
        ratio = last / max(statistics.median(earlier), stats.TICK)
        settled = any(len(c.after) < 2 * steps.LEAST_RUNS for c in self.changes)
        if settled or ratio < 1.2 + 4 * self.trends["total"].noise:
            return []
        words = f"The latest run's total stands out ({text.change(ratio)})."
        return [[f"{words} It takes {steps.LEAST_RUNS} in a row to tell that from a bad night."]]

    def table(self) -> text.Table:
        rows = [["time", "median", "least", "most", "latest", "noise"]]
        for name in gate.HEADLINE:
            values = times(self.runs, name)
            figures = statistics.median(values), min(values), max(values), values[-1]
            noise = f"{self.trends[name].noise:.1%}" if self.trends and max(values) > 0 else "-"
            rows.append([name, *map(text.seconds, figures), noise])
        return rows

    def span(self) -> str:
        dates = [run.started[:10] for run in self.runs if run.started]
        when = f", {dates[0]} to {dates[-1]}" if len(dates) == len(self.runs) else ""
        return text.plural(len(self.runs), "run") + when

    def plain(self) -> str:
        findings = ["\n  ".join(finding) for finding in self.findings()]
        top = [f"{self.title}: {self.span()}", *clock_notes(self.runs)]
        return "\n".join([*top, text.table(self.table()), *findings])

    def chart(self, name: str) -> Markup:
        values, count = times(self.runs, name), len(self.runs)

        def label(place: float) -> str:
            return self.runs[int(place)].started[5:10] or str(int(place) + 1)

        across = charts.Axis(-0.5, count - 0.5, range(0, count, count // 8 + 1), label, "run")
        rings = [(c.first, values[c.first]) for c in self.changes if c.time == name]
        up = charts.Axis.linear(max(values), text.seconds)
        return section(name, charts.lines({name: list(enumerate(values))}, across, up, rings))

    def article(self) -> Markup:
        findings = (
            tag("div", tag("b", head), markup.paragraphs(details), class_="finding")
            for head, *details in self.findings()
        )
        facts = [self.span(), *self.runs[-1].machine()[1:]]
        return tag(
            "article",
            markup.heading(self.title, facts, clock_notes(self.runs)),
            section("Changes", *findings),
            markup.pair(*(self.chart(n) for n in gate.HEADLINE if any(times(self.runs, n)))),
            section("Times", markup.table(self.table())),
        )


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.out and arguments.out.suffix == ".json":
        raise Failure(f"the page would take the place of a report: {arguments.out}")
    found = series(read_folder(arguments.folder))
    histories = [
        History(runs, [other[-1] for other in found], arguments.threshold) for runs in found
    ]
    print(text.printable("\n\n".join(history.plain() for history in histories)))
    if arguments.out:
        articles = (history.article() for history in histories)
        write_text(arguments.out, markup.document("Stoa: history", articles))
        print(f"Wrote {arguments.out}")
    return Exit.PASS
