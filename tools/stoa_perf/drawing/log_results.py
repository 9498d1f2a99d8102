"""Logs as tables and pages: each on its own, several side by side, and as a scaling study."""

from collections.abc import Sequence
from pathlib import Path

from stoa_perf import text
from stoa_perf.drawing import charts, markup, scaling_plots
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.judging import log_causes, log_events, log_series
from stoa_perf.judging.log_series import Point
from stoa_perf.reading.documents import write_csv, write_text
from stoa_perf.reading.parthenon_log import Log


def label(log: Log, logs: Sequence[Log]) -> str:
    """Its file, and which of that file's runs it is."""
    name = log.path.name
    if any(other.path != log.path and other.path.name == name for other in logs):
        name = str(log.path)
    siblings = [other for other in logs if other.path == log.path]
    number = next(number for number, other in enumerate(siblings, 1) if other is log)
    return f"{name}, run {number}" if len(siblings) > 1 else name


def by_size(logs: Sequence[Log]) -> list[Log]:
    return sorted(logs, key=lambda log: float(f"{log.zones / log.cycles:.2g}"))


def overview(logs: Sequence[Log]) -> text.Table:
    rows = [
        ["log", "cycles", "cells", "blocks", "step/cycle", "AMR/cycle", "AMR share", "timeouts"]
    ]
    for log in by_size(logs):
        rows.append(
            [
                label(log, logs),
                f"{log.cycles:,}",
                text.brief(log.zones / log.cycles),
                text.about(log.blocks) if log.blocks else "-",
                text.seconds(log.step / log.cycles),
                text.seconds(log.amr / log.cycles),
                text.share(log.amr, log.loop),
                f"{log.facts.timeouts:,}" if log.facts.timeouts else "-",
            ]
        )
    return rows if any(log.facts.timeouts for log in logs) else [row[:-1] for row in rows]


def overview_article(logs: Sequence[Log]) -> Markup:
    ordered = by_size(logs)
    stacks = {
        "step": [log.step / log.cycles for log in ordered],
        "AMR": [log.amr / log.cycles for log in ordered],
    }
    bars = charts.bars([label(log, logs) for log in ordered], stacks, text.seconds)
    return tag(
        "article",
        markup.heading(f"{len(logs)} runs side by side", []),
        section("Seconds a cycle", bars),
        section("Figures", markup.table(overview(logs))),
    )


def article(log: Log, title: str) -> Markup:
    found, lines = log_causes.findings(log), log.intervals
    figures = [
        (f"{log.zones / log.loop:.2e}", "zone-cycles a second"),
        (text.seconds(log.loop), f"for {text.plural(log.cycles, 'cycle')}"),
        (text.share(log.amr, log.loop), "of that in wsec_AMR"),
        (text.seconds(log.setup), "of set-up"),
    ]
    told = [markup.finding(f.headline(log.loop), f.evidence, f.advice) for f in found]
    if step := log_causes.next_step_for(log, found):
        told += [markup.paragraphs(step[:1]), tag("pre", step[1])]
    cycles = [line.cycle for line in lines]
    times = {"step": [i.step / i.cycles for i in lines], "AMR": [i.amr / i.cycles for i in lines]}
    cells = {"cells": [i.zones / i.cycles for i in lines]}
    rebuilds = log_causes.costliest(log)
    facts = [log.facts.package, text.plural(log.nodes, "node") if log.nodes else "", log.span]
    return tag(
        "article",
        markup.heading(title, facts, [*log_causes.reported(log), *log_causes.notes(log)]),
        markup.tiles(figures),
        section(
            "Where the time went",
            tag("p", log_causes.overview(log)),
            *([] if found else [tag("p", log_causes.without_findings(log))]),
            *told,
        ),
        markup.pair(
            section("Seconds a cycle", charts.columns(cycles, times, "cycle", text.seconds)),
            section("Cells", charts.columns(cycles, cells, "cycle", text.brief)),
        ),
        section("The costliest rebuilds", markup.table(rebuilds)) if rebuilds[1:] else "",
    )


def title(points: Sequence[Point]) -> str:
    facts = points[0].log.facts
    name = f" of {facts.package}" * bool(facts.package)
    return f"{log_series.kind(points)} scaling{name}{' (simulated)' * facts.simulated}"


def summary(points: Sequence[Point]) -> text.Table:
    heading = "nodes,runs,blocks,blocks/node,loop,speed-up,efficiency,AMR share,step,AMR"
    rows = [[*heading.split(","), "changed", "unchanged", "timeouts"]]
    for point in points:
        log, split = point.log, log_events.amr_split(point.log)
        least, most = ("", "") if split.exact else (">=", "<=")
        timeouts = sum(log.facts.timeouts for log in point.logs)
        rows.append(
            [
                f"{point.nodes:,}",
                str(len(point.logs)),
                text.about(log.blocks) if log.blocks else "-",
                text.about(log.blocks / point.nodes) if log.blocks else "-",
                text.seconds(log.loop),
                text.figures(point.speed_up(points[0])),
                f"{point.efficiency(points[0]):.0%}",
                text.share(log.amr, log.loop),
                text.figures(point.step),
                text.figures(point.amr),
                least + text.figures(point.cost(split.changed)),
                most + text.figures(point.cost(split.unchanged)),
                f"{timeouts:,}" if timeouts else "-",
            ]
        )
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"-", "0"}]
    return list(zip(*columns, strict=True))


UNITS = (
    "step and AMR are wsec_step and wsec_AMR in node-ns for each zone-cycle. changed and unchanged "
    "split AMR by whether a cycle changed the mesh. blocks is the mean over the run."
)


def csv_row(point: Point, first: Point) -> dict[str, str | float]:
    log, split = point.log, log_events.amr_split(point.log)
    return {
        "nodes": point.nodes,
        "runs": len(point.logs),
        "cycles": log.cycles,
        "blocks": round(log.blocks) if log.blocks else "",
        "zone_cycles": log.zones,
        "zone_cycles_per_wsec": log.zones / log.loop,
        "speedup": point.speed_up(first),
        "efficiency": point.efficiency(first),
        "total": log.loop,
        "setup": log.setup,
        "step": log.step,
        "rebuild": log.amr,
        "amr_share": log.amr / log.loop,
        "step_node_ns": point.step,
        "amr_node_ns": point.amr,
        "amr_changed_node_ns": point.cost(split.changed),
        "amr_unchanged_node_ns": point.cost(split.unchanged),
        "amr_split": "exact" if split.exact else "bound",
        "network_timeouts": log.facts.timeouts,
        "log": str(log.path),
    }


def plots(points: Sequence[Point]) -> list[charts.Plot]:
    marks = [
        scaling_plots.Mark(p.nodes, p.log.loop / p.log.cycles, p.speed_up(points[0]))
        for p in points
    ]
    times, gains, shares = scaling_plots.plots({"measured": marks}, "nodes", "Seconds a cycle")
    costs = {"step": [(p.nodes, p.step) for p in points], "AMR": [(p.nodes, p.amr) for p in points]}
    up = charts.Axis.linear(max(charts.heights(costs)), text.figures)
    return [
        shares,
        charts.Plot("Node-ns for each zone-cycle", costs, times.across, up),
        times,
        gains,
    ]


def series_article(points: Sequence[Point]) -> Markup:
    first, last = points[0], points[-1]
    nodes = text.plural(last.nodes, "node")
    figures = [(f"{last.efficiency(first):.0%}", f"parallel efficiency on {nodes}")]
    if (part := log_series.amr_part_of_loss(points)) is not None:
        where = "wsec_AMR" if part > 0.5 else "wsec_step"
        figures.append((f"{max(part, 1 - part):.0%}", f"of the loss is in {where}"))
    if bend := log_series.knee(points):
        figures.append((f"{bend[0].nodes:,} to {bend[1].nodes:,}", "nodes: the knee"))
    figures.append((f"{last.log.zones / last.log.loop:.2e}", f"zone-cycles a second on {nodes}"))
    advice, command = log_series.advice(points)
    files = [[f"{p.nodes:,}", str(log.path), log.span] for p in points for log in p.logs]
    facts = [text.plural(len(files), "log"), f"{first.nodes:,} to {nodes}"]
    return tag(
        "article",
        markup.heading(title(points), facts, log_series.notes(points)),
        markup.tiles(figures),
        section("Conclusion", markup.paragraphs(log_series.conclusions(points))),
        charts.sections(plots(points)),
        section("Figures", markup.table(summary(points)), about=UNITS),
        section("What to do next", markup.paragraphs(advice), tag("pre", command))
        if advice
        else "",
        markup.folded("Logs", markup.table([["nodes", "file", "cycles"], *files], "facts")),
    )


def series_text(points: Sequence[Point]) -> list[str]:
    advice, command = log_series.advice(points)
    words = [UNITS, *log_series.notes(points), *log_series.conclusions(points), *advice]
    parts = [title(points), text.table(summary(points), left=()), *map(text.paragraph, words)]
    return parts + [f"  {command}"] * bool(command)


def publish(points: Sequence[Point], folder: Path) -> None:
    rows = [csv_row(point, points[0]) for point in points]
    write_text(folder / "scaling.html", markup.document(title(points), [series_article(points)]))
    write_text(folder / "scaling.svg", charts.figure(title(points), plots(points)))
    write_csv(folder / "scaling.csv", [list(rows[0]), *(row.values() for row in rows)])
    wrote = f"Wrote scaling.csv, scaling.html and scaling.svg in {folder}"
    print(text.printable("\n\n".join([*series_text(points), wrote])))
