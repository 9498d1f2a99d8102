"""The part of the page for stoa-probe's JSON: its curves, with their cliffs ringed."""

from collections.abc import Callable, Mapping, Sequence

from stoa_perf.drawing import charts, markup
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.judging.probe_faults import case, faults, median
from stoa_perf.judging.stats import TICK
from stoa_perf.reading.documents import Node
from stoa_perf.reading.reports import BUILD_FIELDS, read_texts
from stoa_perf.text import plural, seconds, size

Sides = Mapping[str, Sequence[Node]]


def curves(sides: Sides, field: str, title: str, format: Callable[[float], str]) -> Markup:
    """One curve for each side and case, on logarithmic axes."""
    by_case: dict[str, list[tuple[float, float]]] = {}
    points, cliffs = [], []
    for side, rows in sides.items():
        for row in rows:
            points.append((max(row[field].real(), 1), max(median(row), TICK / 100)))
            by_case.setdefault(side + case(row), []).append(points[-1])
            cliffs += points[-1:] * bool(row["cliff"])
    across = charts.Axis.at((x for x, _ in points), title, format)
    return charts.lines(
        by_case, across, charts.Axis.decades([y for _, y in points], seconds), cliffs
    )


def pictures(roots: Mapping[str, Node]) -> Markup:
    """Each file's curves have its key before their names."""
    count, parts = "{:,.0f}".format, []
    sizes = {side: root["sizes"].items() for side, root in roots.items()}
    for pattern in dict.fromkeys(row["pattern"].text() for rows in sizes.values() for row in rows):
        sides = {
            s: [r for r in rows if r["pattern"].text() == pattern] for s, rows in sizes.items()
        }
        chart = curves(sides, "bytes", "message size", size)
        parts.append(section(f"{pattern}: median time of an exchange", chart))
    for study, field, across, title in (
        (
            "live",
            "live_buffers",
            "live buffers on a rank",
            "Live buffers: median time of an exchange",
        ),
        ("outstanding", "messages", "messages outstanding", "Floods: median time of one message"),
    ):
        sides = {side: root[study].items() for side, root in roots.items()}
        parts += (
            [section(title, curves(sides, field, across, count))] if any(sides.values()) else []
        )
    return markup.pair(*parts)


def soak(rows: Sequence[Node]) -> Markup:
    table = [["call", "memory", "message", "turns", "a rank grew by"]]
    for row in rows:
        figures = (
            size(row["bytes"].real()),
            f"{row['turns'].integer():,}",
            size(row["growth_bytes"].real()),
        )
        table.append(
            [
                row["call"].text() + " LEAKS" * bool(row["leaks"].value),
                row["memory"].text(),
                *figures,
            ]
        )
    return markup.folded("Soak", markup.table(table))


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


def article(root: Node, earlier: Node | None = None) -> Markup:
    environment, status = root["environment"], root["status"].text()
    found = [tag("p", fault.words, class_="finding") for fault in faults(root)]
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
        tag("p", "The times are simulated.", class_="note") if root["simulated"].value else "",
        tag("p", f"The probe did not complete ({status}).", class_="note")
        if status != "completed"
        else "",
        section("Cliffs, leaks and limits", *(found or [tag("p", "None was found.")])),
        pictures({"now: ": root, "earlier: ": earlier} if earlier else {"": root}),
        rates(root["sizes"].items()),
        first_use(root["first_use"].items()) if root["first_use"].items() else "",
        soak(root["soak"].items()) if root["soak"].items() else "",
        markup.folded("Environment", markup.table([["name", "value"], *facts], "facts")),
    )
