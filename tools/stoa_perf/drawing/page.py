"""A run's report as part of a page."""

from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.judging import diagnose, memory
from stoa_perf.reading.phases import Phases
from stoa_perf.reading.reports import Report
from stoa_perf.text import plural, seconds, share, size

MOST_ROWS = 10


def tiles(report: Report) -> Markup:
    rebuilding = report.phases.sum("rebuild/")
    figures = [
        (f"{report.rate:.2e}", "zone-cycles a second"),
        (seconds(report.loop), f"for {plural(len(report.cycles), 'cycle')}"),
        (share(rebuilding, report.loop), f"of that in {plural(report.rebuild_count, 'rebuild')}"),
        (seconds(report.setup), "of set-up"),
        (f"{report.blocks:,}", "blocks at the end"),
        (size(report.peak_bytes), "peak on one rank"),
    ]
    return markup.tiles(figures)


def strip(report: Report) -> Markup:
    """The time loop as one bar: steps and then rebuilds, each largest first."""
    pieces, keys = [], []
    for group in ("step", "rebuild"):
        times = {name: p.mean for name, p in report.phases.items() if name.startswith(group)}
        large = [name for name in times if times[name] > 0.025 * report.loop]
        parts = {name: times[name] for name in sorted(large, key=lambda name: -times[name])[:4]}
        parts[f"other {group} phases"] = sum(t for name, t in times.items() if name not in parts)
        for name, time in parts.items():
            fraction, portion = time / report.loop, share(time, report.loop)
            if fraction < 0.005:
                continue
            style = charts.colour(0, name) if name in times else "neutral"
            label = f"{name} {portion}"
            keys.append(tag("span", tag("i", class_=style), label))
            inside = label if fraction > 0.007 * len(label) else portion if fraction > 0.03 else ""
            hint, width = f"{name}: {seconds(time)}", f"flex:{1000 * fraction:.1f}"
            pieces.append(tag("div", inside, class_=style, style=width, title=hint))
    return markup.join([tag("div", *pieces, class_="strip"), tag("div", *keys, class_="legend")])


def diagnosis(report: Report) -> Markup:
    found = [
        markup.finding(f.headline(report.loop), f.evidence, f.advice)
        for f in diagnose.findings(report)
    ]
    return section(
        "Where the time went",
        tag("p", diagnose.overview(report)),
        strip(report) if report.loop > 0 else "",
        *(found or [tag("p", diagnose.without_findings(report))]),
        markup.paragraphs(memory.remarks(report)),
    )


def by_cycle(report: Report) -> list[Markup]:
    cycles = [cycle.cycle for cycle in report.cycles]
    if not cycles:
        return []
    times = {"step": [c.step for c in report.cycles], "AMR": [c.amr for c in report.cycles]}
    blocks = {"blocks": report.blocks_by_cycle}
    return [
        section(
            "Step and AMR time by cycle",
            charts.columns(cycles, times, "cycle", seconds, charts.WHOLE),
            about="By rank 0's clock, as wsec_step and wsec_AMR in the log.",
        ),
        markup.pair(
            *rebuild_phases(report),
            section("Blocks", charts.columns(cycles, blocks, "cycle", "{:,.7g}".format)),
        ),
    ]


def rebuild_phases(report: Report) -> list[Markup]:
    if not report.rebuilds:
        return []
    stacks = {
        name: [rebuild.phases[name].mean for rebuild in report.rebuilds]
        for name in report.phases
        if name.startswith("rebuild/")
    }
    cycles = [rebuild.cycle for rebuild in report.rebuilds]
    chart = charts.columns(cycles, charts.largest(stacks), "rebuild at cycle", seconds)
    return [section("Rebuild phases", chart)]


def slowest_rebuilds(report: Report) -> Markup:
    counters = ["comm_allocations", "block_allocations", "requests_created", "blocks_migrated"]
    rows = [["cycle", "blocks", "time", "aftershock", *(c.replace("_", " ") for c in counters)]]
    for rebuild in sorted(report.rebuilds, key=lambda rebuild: -rebuild.wsec)[:MOST_ROWS]:
        rows.append(
            [
                str(rebuild.cycle),
                f"{rebuild.blocks_before:,} → {rebuild.blocks_after:,}",
                seconds(rebuild.wsec),
                "-" if rebuild.aftershock is None else seconds(max(rebuild.aftershock, 0)),
                *(f"{rebuild.counters.get(name, 0):,}" for name in counters),
            ]
        )
    return section("The slowest rebuilds", markup.table(rows))


def spread(title: str, phases: Phases) -> Markup:
    full, whole = max(phase.max for phase in phases.values()), phases.sum("")
    rows = [["phase", "", "min", "mean", "max", "slowest rank"]]
    for name, phase in sorted(phases.items(), key=lambda item: -item[1].mean):
        if phase.max > 0.002 * whole:
            times = (phase.min, phase.mean, phase.max)
            bar = charts.spread_bar(*times, full, charts.colour(0, name))
            rows.append([name, bar, *map(seconds, times), str(phase.slowest_rank)])
    about = (
        "Bars show the mean over ranks, and whiskers the fastest and slowest rank. "
        "Phases under 0.2% are left out."
    )
    return section(title, markup.table(rows), about=about)


def particulars(report: Report) -> list[Markup]:
    counters = [[name, f"{count:,}"] for name, count in report.counters.items()]
    facts = {"state_hash": report.hash, **report.build, "hosts": ", ".join(report.hosts)}
    facts |= {"command": report.command} if report.command else {}
    environment = [list(item) for item in (facts | report.variables).items()]
    columns = ["rank", "host", "cores", "name", "pci_id"]
    seats = [[seat.get(column, "") for column in columns] for seat in report.seats]
    deck = "\n\n".join(
        "\n".join([f"<{block}>", *(f"{key} = {value}" for key, value in keys.items())])
        for block, keys in report.deck.items()
    )
    return [
        markup.folded("Counters", markup.table([["counter", "all ranks"], *counters], "facts")),
        markup.folded("Environment", markup.table([["name", "value"], *environment], "facts")),
        markup.folded("Ranks and devices", markup.table([columns, *seats], "facts")),
        markup.folded("Deck", tag("pre", deck)),
    ]


def run_article(report: Report) -> Markup:
    facts = [
        *report.machine(),
        f"preset {report.comm('preset')}",
        f"{report.comm('transport')} transport, {report.comm('buffers')} buffers",
        report.started,
        str(report.path),
    ]
    return tag(
        "article",
        markup.heading(report.name, facts, diagnose.caveats(report)),
        tiles(report),
        diagnosis(report),
        *by_cycle(report),
        spread("Phases, and their spread over ranks", report.phases),
        spread("Device time", report.device) if report.device else "",
        slowest_rebuilds(report) if report.rebuilds else "",
        *particulars(report),
    )
