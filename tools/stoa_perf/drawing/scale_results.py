"""What a scaling study comes to: a table, a CSV file, a page and a figure."""

from collections.abc import Iterator, Sequence

from stoa_perf import text
from stoa_perf.drawing import charts, markup, scaling_plots
from stoa_perf.drawing.markup import Markup, section
from stoa_perf.exits import Exit
from stoa_perf.judging.curves import (
    Curve,
    all_reports,
    conclusions,
    gather,
    unequal_work,
    uneven_loads,
    wrong_answers,
)
from stoa_perf.reading.documents import write_csv, write_text
from stoa_perf.reading.reports import clock_notes
from stoa_perf.running.study import Study
from stoa_perf.running.variants import Variant


def are_named(curves: Sequence[Curve]) -> bool:
    return any(curve.variant != Variant() for curve in curves)


def summary(curves: Sequence[Curve]) -> text.Table:
    heading = "variant ranks runs blocks blocks/rank total rebuild zone-cycles/s"
    rows = [[*heading.split(), "speed-up", "efficiency", "range"]]
    for curve in curves:
        first = curve.points[0]
        for point in curve.points:
            low, high = point.efficiency_range(first)
            rows.append(
                [
                    curve.name,
                    str(point.ranks),
                    str(len(point.reports)),
                    f"{point.reports[0].blocks:,}",
                    text.figures(point.load),
                    text.seconds(point.time("total")),
                    text.seconds(point.time("rebuild")),
                    f"{point.rate:.2e}",
                    f"{point.rate / first.rate:.2f}",
                    f"{point.efficiency(first):.0%}",
                    f"{low:.0%} to {high:.0%}",
                ]
            )
    return rows if are_named(curves) else [row[1:] for row in rows]


def breakdown(curve: Curve, title: str = "phase") -> text.Table:
    rows = [[title, *(text.plural(point.ranks, "rank") for point in curve.points)]]
    for name in curve.phases:
        if any(point.time(name) > 0.02 * point.time("total") for point in curve.points):
            rows.append([name, *(text.seconds(point.time(name)) for point in curve.points)])
    return rows


def csv_rows(curves: Sequence[Curve]) -> Iterator[list[str | float]]:
    times = list(dict.fromkeys(name for report in all_reports(curves) for name in report.times()))
    heading = "ranks runs blocks zone_cycles_per_wsec speedup efficiency efficiency_min"
    named = are_named(curves)
    yield [*heading.split(), "efficiency_max", *times, "blocks_per_rank", *["variant"] * named]
    for curve in curves:
        first = curve.points[0]
        for point in curve.points:
            counts = [point.ranks, len(point.reports), point.reports[0].blocks]
            reals = [point.rate, point.rate / first.rate, point.efficiency(first)]
            reals += [*point.efficiency_range(first), *map(point.time, times), point.load]
            yield [*counts, *reals, *[curve.name] * named]


def tiles(curves: Sequence[Curve]) -> Markup:
    figures = []
    for curve in curves:
        first, last = curve.points[0], curve.points[-1]
        whose = f"{curve.name}: " if are_named(curves) else ""
        ranks = text.plural(last.ranks, "rank")
        figures.append((f"{last.rate / first.rate:.2f}x", f"{whose}speed-up on {ranks}"))
        if len(curves) == 1:
            figures.append((f"{last.efficiency(first):.0%}", "parallel efficiency there"))
            figures.append((f"{last.rate:.2e}", f"{whose}zone-cycles a second"))
        figures.append((text.seconds(last.time("total")), f"{whose}time there"))
    return markup.tiles(figures)


def plots(curves: Sequence[Curve]) -> list[charts.Plot]:
    names = [curve.name for curve in curves] if are_named(curves) else ["measured"]
    points = {name: curve.points for name, curve in zip(names, curves, strict=True)}
    marks = {
        name: [scaling_plots.Mark(p.ranks, p.time("total"), p.rate / ps[0].rate) for p in ps]
        for name, ps in points.items()
    }
    found = scaling_plots.plots(marks, "ranks", "Time")
    if unequal_work(curves):  # more zone-cycles a second may then be the slower way
        return found
    rates = {name: [(p.ranks, p.rate) for p in ps] for name, ps in points.items()}
    speeds = charts.Axis.spanning(charts.heights(rates), text.brief)
    return [*found, charts.Plot("Zone-cycles a second", rates, found[0].across, speeds)]


def phases(curve: Curve, whose: str) -> Markup:
    points = curve.points
    shares = {
        name: [p.time(name) / sum(map(p.time, curve.phases)) for p in points]
        for name in curve.phases
    }
    ranks = [point.ranks for point in points]
    chart = charts.columns(ranks, charts.largest(shares), "ranks", "{:.0%}".format)
    return markup.pair(
        section(f"Phases{whose}, as shares of the time loop", chart),
        section(f"Phases{whose}, mean over ranks", markup.table(breakdown(curve))),
    )


def page(curves: Sequence[Curve], title: str, notes: Sequence[str]) -> str:
    largest = curves[0].points[-1].reports[0]
    where, *machine = largest.machine()
    build = largest.build.get("compiler", ""), f"commit {largest.build.get('commit')}"
    named = are_named(curves)
    settings = [[curve.name, curve.variant.describe() or "the deck as given"] for curve in curves]
    body = [
        markup.heading(title, [f"Up to {where}", *machine, *build, largest.started], notes),
        tiles(curves),
        section("Conclusion", markup.paragraphs(conclusions(curves))),
        charts.sections(plots(curves)),
        section("Medians of the repeats", markup.table(summary(curves))),
        *(phases(curve, f" of {curve.name}" * named) for curve in curves),
        section("Variants", markup.table([["name", "with"], *settings], "facts")) if named else "",
    ]
    return markup.document(title, body)


def publish(study: Study) -> Exit:
    curves, weak = gather(study), bool(study.weak_from)
    reports = all_reports(curves)
    title = f"{'Weak' if weak else 'Strong'} scaling of {reports[0].name}"
    title += " (simulated)" if reports[0].simulated else ""
    notes = clock_notes(reports) + (uneven_loads(curves) if weak else [])
    if lacking := sorted({run.ranks for run in study.pending()}):
        notes.append(f"Runs are still missing at {', '.join(map(str, lacking))} ranks.")
    wrong = wrong_answers(curves, weak)

    write_csv(study.folder / "scaling.csv", csv_rows(curves))
    write_text(study.folder / "scaling.html", page(curves, title, wrong + notes))
    write_text(study.folder / "scaling.svg", charts.figure(title, plots(curves)))
    wrote = f"Wrote scaling.csv, scaling.html and scaling.svg in {study.folder}"
    named = are_named(curves)
    parts = [title, text.table(summary(curves), left=[0] * named)]
    parts += [text.table(breakdown(curve, curve.name if named else "phase")) for curve in curves]
    parts += ["\n".join(conclusions(curves)), "\n".join([wrote, *notes, *wrong])]
    print(text.printable("\n\n".join(parts)))
    return Exit.WRONG_ANSWER if wrong else Exit.PASS
