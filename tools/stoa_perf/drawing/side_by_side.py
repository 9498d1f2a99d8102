"""Several runs on one page: their times on one scale, and what else differs between them."""

import os
from collections.abc import Mapping, Sequence

from stoa_perf import text
from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.judging import gate
from stoa_perf.reading.reports import Report, clock_notes

Runs = Mapping[str, Report]  # by label; the first is the yardstick
SAME = 0.05  # single runs closer than this are not ranked
LARGE = 0.02  # of the time loop: smaller phases get no row


def labelled(reports: Sequence[Report]) -> Runs:
    """By the part of each path that tells it from the others."""
    paths = [os.path.abspath(report.path) for report in reports]
    folder = os.path.commonpath([os.path.dirname(path) for path in paths])
    labels = [os.path.relpath(path, folder) for path in paths]
    if len({report.path.name for report in reports}) == 1 and all("/" in x for x in labels):
        labels = [os.path.dirname(label) for label in labels]
    return {
        label + (f" ({number})" if labels.count(label) > 1 else ""): report
        for number, (label, report) in enumerate(zip(labels, reports, strict=True), 1)
    }


def is_comparable(first: Report, other: Report) -> bool:
    return first.simulated == other.simulated and first.completed and other.completed


def conclusion(first_label: str, first: Report, label: str, other: Report) -> str:
    if first.simulated != other.simulated:
        return f"{label} is not held against {first_label}: one is simulated, and one real."
    if not is_comparable(first, other) or min(first.rate, other.rate) <= 0:
        return f"{label} is not held against {first_label}: one did not time a whole run."
    if first.name != other.name and first.zone_cycles != other.zone_cycles:
        return f"{label} is not held against {first_label}: {other.name} is another problem."
    speed = first.total / other.time_to_solution(first)
    if abs(speed - 1) < SAME:
        words = f"{label} is within {SAME:.0%} of {first_label}"
    else:
        words = f"{label} is {text.faster(speed)} than {first_label}"
    if (first.zone_cycles, first.last_cycle) != (other.zone_cycles, other.last_cycle):
        return (
            f"{words} in time to solution. Their work differs: {other.zone_cycles:,} zone-cycles "
            f"against {first.zone_cycles:,}."
        )
    if abs(speed - 1) >= SAME:
        slow, fast = (first, other) if speed > 1 else (other, first)
        name = max(slow.loop_phases, key=lambda n: slow.phases[n].mean - fast.phases[n].mean)
        times = (text.seconds(run.phases[name].mean) for run in (other, first))
        words += f". The largest gap is in {name}: {' against '.join(times)}"
    return f"{words}. The state_hash {'is the same' if first.hash == other.hash else 'differs'}."


def loop_phases(runs: Runs) -> list[str]:
    return list(dict.fromkeys(name for report in runs.values() for name in report.loop_phases))


def times(runs: Runs) -> text.Table:
    first = next(iter(runs.values()))

    def cell(report: Report, name: str) -> str:
        time, yardstick = report.times().get(name, 0), first.times().get(name, 0)
        if report is first or not is_comparable(first, report) or min(time, yardstick) <= 0:
            return text.seconds(time)
        return f"{text.seconds(time)} ({time / yardstick:.{2 if time < 10 * yardstick else 0}f}x)"

    large = [
        name
        for name in loop_phases(runs)
        if any(report.phases[name].mean > LARGE * report.loop for report in runs.values())
    ]
    return [
        ["", *runs],
        ["zone-cycles/s", *(f"{report.rate:.2e}" for report in runs.values())],
        *([name, *(cell(run, name) for run in runs.values())] for name in [*gate.HEADLINE, *large]),
    ]


def facts(report: Report) -> dict[str, str]:
    machine = {"ranks": str(report.ranks), "hosts": ", ".join(report.hosts)}
    machine |= {"backend": report.backend, "clock": "simulated" if report.simulated else "real"}
    counters = {name: f"{count:,}" for name, count in report.counters.items()}
    known = machine | report.build | report.variables | report.settings
    return known | counters | {"state_hash": report.hash}


def differences(runs: Runs) -> Markup:
    columns = [facts(report) for report in runs.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "-") for column in columns)] for name in names]
    rows = [row for row in rows if len(set(row[1:])) > 1]
    if not rows:
        return tag("p", "Nothing: machine, build, variables, deck and counters are the same.")
    return markup.table([["", *runs], *rows], "facts")


def phase_bars(runs: Runs) -> Markup:
    stacks = {name: [run.phases[name].mean for run in runs.values()] for name in loop_phases(runs)}
    return charts.bars(list(runs), charts.largest(stacks), text.seconds)


def article(reports: Sequence[Report]) -> Markup:
    runs = labelled(reports)
    first, *others = runs.items()
    names = dict.fromkeys(report.name for report in reports)
    about = "One run of each cannot show the noise. stoa-perf ab measures it."
    return tag(
        "article",
        markup.heading(f"{len(runs)} runs side by side", names, clock_notes(reports)),
        section(
            "Conclusion",
            markup.paragraphs(conclusion(*first, *other) for other in others),
            tag("p", about, class_="about"),
        ),
        section("The time loop, by phase", phase_bars(runs)),
        section("Times", markup.table(times(runs))),
        section("What else differs", differences(runs)),
    )
