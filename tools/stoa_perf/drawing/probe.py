"""The part of the page for stoa-probe's JSON: its curves, with their cliffs ringed."""

from collections.abc import Callable, Sequence

from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.judging.stats import TICK
from stoa_perf.reading.documents import Node
from stoa_perf.reading.reports import BUILD_FIELDS, read_texts
from stoa_perf.text import plural, seconds, size


def median(row: Node, timing: str = "steady") -> float:
    return 1e-6 * row[timing]["median_us"].real()


def is_simulated(root: Node) -> bool:
    return root["simulated"].value is True


def case(row: Node) -> str:
    name = ", ".join(row[field].text() for field in ("pattern", "memory", "layout"))
    if row["fence_every"]:
        name += f", {row['messages'].integer()} fenced by {row['fence_every'].integer()}"
    return name


def curves(rows: Sequence[Node], field: str, title: str, format: Callable[[float], str]) -> Markup:
    """One curve for each case, on logarithmic axes."""
    points = [(max(row[field].real(), 1), max(median(row), TICK / 100)) for row in rows]
    by_case: dict[str, list[tuple[float, float]]] = {}
    for row, point in zip(rows, points, strict=True):
        by_case.setdefault(case(row), []).append(point)
    across = charts.Axis.at((x for x, _ in points), title, format)
    up = charts.Axis.decades([y for _, y in points], seconds)
    cliffs = (point for row, point in zip(rows, points, strict=True) if row["cliff"])
    return charts.lines(by_case, across, up, cliffs)


def cliff(row: Node) -> str:
    other = row["cliff"]["compared_with"].integer()
    if row["live_buffers"]:
        where = f"{row['live_buffers'].integer():,} live buffers", f"{other:,}"
    else:
        where = size(row["bytes"].real()), size(other)
    return (
        f"{case(row)}: {seconds(median(row))} with {where[0]}, "
        f"{row['cliff']['ratio'].real():.1f} times the time with {where[1]}."
    )


def slow_first(row: Node) -> str:
    first, steady = median(row, "first"), median(row)
    return (
        f"{case(row)}: slow with {row['slow_first'].text()}. The first exchange takes "
        f"{seconds(first)}, and later ones {seconds(steady)}."
    )


def slow_first_uses(root: Node) -> list[str]:
    return [slow_first(row) for row in root["first_use"].items() if row["slow_first"]]


def rates(sizes: Sequence[Node]) -> Markup:
    """Empty for the file of a release that gave none."""
    by_case: dict[str, list[Node]] = {}
    for row in sizes:
        if row["mb_per_s"]:
            by_case.setdefault(case(row), []).append(row)
    table = [["case", "best MB/s from a rank", "at", "worst time over packed", "at"]]
    for name, rows in by_case.items():
        table.append([name])
        for field, form in (("mb_per_s", "{:,.0f}"), ("over_packed", "{:,.1f}x")):
            known = [(row[field].real(), row["bytes"].real()) for row in rows if row[field]]
            table[-1] += [form.format(max(known)[0]), size(max(known)[1])] if known else ["", ""]
    return section("Bandwidth and datatypes", markup.table(table)) if by_case else Markup("")


def first_use(rows: Sequence[Node]) -> Markup:
    table = [["case", "message", "buffers", "requests", "making them", "first", "steady"]]
    for row in rows:
        ages = row["buffers"].text(), row["requests"].text()
        times = (seconds(median(row, name)) for name in ("making_requests", "first", "steady"))
        table.append([case(row), size(row["bytes"].real()), *ages, *times])
    return section("First use against steady state", markup.table(table))


def article(root: Node) -> Markup:
    environment, status = root["environment"], root["status"].text()
    sizes, live = root["sizes"].items(), root["live"].items()
    pictures = []
    for pattern in dict.fromkeys(row["pattern"].text() for row in sizes):
        rows = [row for row in sizes if row["pattern"].text() == pattern]
        chart = curves(rows, "bytes", "message size", size)
        pictures.append(section(f"{pattern}: median time of an exchange", chart))
    if live:
        chart = curves(live, "live_buffers", "live buffers on a rank", "{:,.0f}".format)
        pictures.append(section("Live buffers: median time of an exchange", chart))
    cliffs = [tag("p", cliff(row), class_="finding") for row in root["cliffs"].items()]
    slow = [tag("p", words, class_="finding") for words in slow_first_uses(root)]
    build = {name: environment[name].text() for name in BUILD_FIELDS}
    facts = [list(item) for item in (build | read_texts(environment["variables"])).items()]
    about = [
        plural(root["ranks"].integer(), "rank"),
        root["backend"].text(),
        build["mpi_library"].partition(",")[0],
        root.file.name,
    ]
    return tag(
        "article",
        tag("h1", "MPI probe"),
        tag("p", " · ".join(about), class_="about"),
        tag("p", "The times are simulated.", class_="note") if is_simulated(root) else "",
        tag("p", f"The probe did not complete ({status}).", class_="note")
        if status != "completed"
        else "",
        section("Cliffs", *(cliffs or [tag("p", "None was found.")])),
        section("Slow first use", *slow) if slow else "",
        markup.pair(*pictures),
        rates(sizes),
        first_use(root["first_use"].items()) if root["first_use"].items() else "",
        markup.folded("Environment", markup.table([["name", "value"], *facts], "facts")),
    )
