"""Charts as inline SVG. page.css gives the colours, for the classes that colour() names."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from stoa_perf.drawing.markup import Markup, join, pair, section, style_sheet, tag

Format = Callable[[float], str]
Stacks = Mapping[str, Sequence[float]]
Curves = Mapping[str, Sequence[tuple[float, float]]]
HALF, WHOLE, HEIGHT = 540, 1120, 250
LEFT, RIGHT, TOP, BOTTOM = 62, 20, 10, 40
COLOURS = 8
MOST_SERIES = 10
MOST_COLUMNS = 300
FIGURE_STYLE = (
    "text{font:12px sans-serif;fill:#1c2430;text-anchor:middle}.end{text-anchor:end}"
    ".start,.title{text-anchor:start}.title{font:bold 15px sans-serif}.grid{stroke:#e1e4ea}"
    "polyline{fill:none;stroke-width:2}.neutral polyline{stroke-dasharray:5 4}"
)
NEUTRAL = ("the rest", "ideal", "blocks", "cells")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]
    format: Format
    title: str = ""
    is_log: bool = False

    @staticmethod
    def linear(top: float, format: Format, title: str = "") -> "Axis":
        top = top if top > 0 else 1
        power = 10.0 ** math.floor(math.log10(top / 5))
        step = next(m * power for m in (1, 2, 5, 10, 20) if 5.5 * m * power >= top)
        count = math.ceil(top / step - 1e-9)
        return Axis(0, count * step, [i * step for i in range(count + 1)], format, title)

    @staticmethod
    def decades(values: Sequence[float], format: Format) -> "Axis":
        low = math.floor(math.log10(min(values)))
        high = max(math.ceil(math.log10(max(values))), low + 1)
        ticks = [10.0**power for power in range(low, high + 1)]
        return Axis(ticks[0], ticks[-1], ticks, format, is_log=True)

    @staticmethod
    def spanning(values: Sequence[float], format: Format) -> "Axis":
        """Logarithmic, and tight enough to part curves that lie close."""
        low, high = min(values), max(values)
        if high > 100 * low:
            return Axis.decades(values, format)
        powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
        steps = (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)
        marks = [step * 10.0**power for power in powers for step in steps]
        low, high = max(m for m in marks if m <= low), min(m for m in marks if m > high)
        return Axis(low, high, [m for m in marks if low <= m <= high], format, is_log=True)

    @staticmethod
    def at(values: Iterable[float], title: str, format: Format = "{:,.0f}".format) -> "Axis":
        """Logarithmic, with ticks at the values themselves."""
        ticks = sorted(set(values))
        axis = Axis(ticks[0] / 1.2, ticks[-1] * 1.2, ticks, format, title, True)
        shown, free = [], -math.inf
        for tick in ticks:  # as many as have room for their labels
            x, half = axis.fraction(tick) * (HALF - LEFT - RIGHT), 3.5 * len(format(tick)) + 2
            if x - half >= free:
                shown.append(tick)
                free = x + half
        return replace(axis, ticks=shown)

    def fraction(self, value: float) -> float:
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Frame:
    across: Axis
    up: Axis
    width: int

    def x(self, value: float) -> float:
        return LEFT + self.across.fraction(value) * (self.width - LEFT - RIGHT)

    def y(self, value: float) -> float:
        return HEIGHT - BOTTOM - self.up.fraction(value) * (HEIGHT - BOTTOM - TOP)

    def axes(self) -> list[Markup]:
        parts = []
        for tick in self.up.ticks:
            y = self.y(tick)
            parts.append(tag("line", x1=LEFT, x2=self.width - RIGHT, y1=y, y2=y, class_="grid"))
            parts.append(tag("text", self.up.format(tick), x=LEFT - 6, y=y + 4, class_="end"))
        for tick in self.across.ticks:
            parts.append(tag("text", self.across.format(tick), x=self.x(tick), y=HEIGHT - 24))
        parts.append(tag("text", self.across.title, x=(self.width + LEFT) / 2, y=HEIGHT - 5))
        return parts

    def draw(self, marks: Iterable[str], names: Sequence[str]) -> Markup:
        label = f"{', '.join(names)} by {self.across.title}"
        box = f"0 0 {self.width} {HEIGHT}"
        picture = tag("svg", *self.axes(), *marks, viewBox=box, role="img", aria_label=label)
        return join([legend(names), picture])


def colour(index: int, name: str) -> str:
    """A phase, or a group of phases, has the same one on every page. Others go by their place."""
    if name in NEUTRAL or name.startswith("setup/"):
        return "neutral"
    if re.fullmatch(r"(step|rebuild)(/\w+)?", name):
        return name.replace("/", " is-")
    return "rebuild" if name == "AMR" else f"c{index % COLOURS}"


def legend(names: Iterable[str]) -> Markup:
    keys = (tag("span", tag("i", class_=colour(i, name)), name) for i, name in enumerate(names))
    return tag("div", *keys, class_="legend")


def largest(stacks: Stacks) -> Stacks:
    """As many series as the eye can follow, in their order, and the rest as one."""
    names = sorted(stacks, key=lambda name: -sum(stacks[name]))
    kept = {name: values for name, values in stacks.items() if name in names[:MOST_SERIES]}
    rest = [sum(column) for column in zip(*(stacks[n] for n in names[len(kept) :]), strict=True)]
    return kept | ({"the rest": rest} if rest else {})


def columns(
    labels: Sequence[int], stacks: Stacks, title: str, format: Format, width: int = HALF
) -> Markup:
    """Stacked columns. Of too many, each group shows its tallest, so that no spike is lost."""
    totals = [sum(column) for column in zip(*stacks.values(), strict=True)]
    group = math.ceil(len(labels) / MOST_COLUMNS)
    shown = [
        max(range(first, min(first + group, len(labels))), key=totals.__getitem__)
        for first in range(0, len(labels), group)
    ]
    ticks = range(0, len(shown), math.ceil(len(shown) * 50 / width))
    caption = title + (f" (the largest of each {group})" if group > 1 else "")
    across = Axis(-0.5, len(shown) - 0.5, ticks, lambda i: str(labels[int(i) * group]), caption)
    frame = Frame(across, Axis.linear(max(totals), format), width)
    pitch = frame.x(1) - frame.x(0)
    breadth = min(0.8 * pitch, 60) if pitch > 5 else pitch
    marks = []
    for place, index in enumerate(shown):
        base, pieces, hint = 0.0, [], [f"{title} {labels[index]}"]
        for series, (name, values) in enumerate(stacks.items()):
            x, y = frame.x(place) - breadth / 2, frame.y(base + values[index])
            height, style = frame.y(base) - y, colour(series, name)
            pieces.append(tag("rect", x=x, y=y, width=breadth, height=height, class_=style))
            hint.append(f"{name}: {format(values[index])}")
            base += values[index]
        marks.append(tag("g", tag("title", "\n".join(hint)), *pieces))
    return frame.draw(marks, list(stacks))


def heights(curves: Curves) -> list[float]:
    return [y for curve in curves.values() for _, y in curve]


def line_marks(curves: Curves, frame: Frame) -> list[Markup]:
    marks = []
    for series, (name, curve) in enumerate(curves.items()):
        path = " ".join(f"{frame.x(x):.1f},{frame.y(y):.1f}" for x, y in curve)
        dots = (
            tag(
                "circle",
                tag("title", f"{name}, {frame.across.format(x)}: {frame.up.format(y)}"),
                cx=frame.x(x),
                cy=frame.y(y),
                r=3,
            )
            for x, y in (() if name in NEUTRAL else curve)
        )
        marks.append(tag("g", tag("polyline", points=path), *dots, class_=colour(series, name)))
    return marks


def lines(
    curves: Curves, across: Axis, up: Axis, ringed: Iterable[tuple[float, float]] = ()
) -> Markup:
    frame = Frame(across, up, HALF)
    rings = [tag("circle", cx=frame.x(x), cy=frame.y(y), r=7, class_="ring") for x, y in ringed]
    return frame.draw(rings + line_marks(curves, frame), list(curves))


@dataclass(frozen=True)
class Plot:
    title: str
    curves: Curves
    across: Axis
    up: Axis


def sections(plots: Iterable[Plot]) -> Markup:
    return pair(*(section(p.title, lines(p.curves, p.across, p.up)) for p in plots))


def figure(title: str, plots: Sequence[Plot]) -> str:
    """An SVG file of them, two abreast, for a paper or a slide."""
    # Converters and editors know no CSS variables, so the page's colours are spelt out.
    style = FIGURE_STYLE + "".join(
        f".{name} polyline{{stroke:{rgb}}}.{name} circle{{fill:{rgb}}}"
        for name, rgb in re.findall(r"\.([\w.-]+) \{ --c: (#\w+)", style_sheet())
    )
    pitch = HEIGHT + 30 + 16 * max(len(plot.curves) for plot in plots)
    panels = []
    for number, plot in enumerate(plots):
        frame = Frame(plot.across, plot.up, HALF)
        parts = [tag("text", plot.title, x=LEFT, y=-2, class_="title"), *frame.axes()]
        for series, name in enumerate(plot.curves):
            y = HEIGHT + 8 + 16 * series
            key = tag("polyline", points=f"{LEFT},{y - 4} {LEFT + 20},{y - 4}")
            label = tag("text", name, x=LEFT + 26, y=y, class_="start")
            parts.append(tag("g", key, label, class_=colour(series, name)))
        place = f"translate({number % 2 * HALF} {56 + number // 2 * pitch})"
        panels.append(tag("g", *parts, *line_marks(plot.curves, frame), transform=place))
    width, height = 2 * HALF, 40 + math.ceil(len(plots) / 2) * pitch
    top = [tag("style", Markup(style)), tag("rect", width=width, height=height, fill="#fff")]
    top.append(tag("text", title, x=LEFT, y=24, class_="title"))
    size: dict[str, str | float] = {
        "width": width,
        "height": height,
        "viewBox": f"0 0 {width} {height}",
    }
    return tag("svg", *top, *panels, xmlns="http://www.w3.org/2000/svg", **size) + "\n"


def bars(labels: Sequence[str], stacks: Stacks, format: Format) -> Markup:
    """A stacked bar for each label, all on one scale."""
    totals = [sum(column) for column in zip(*stacks.values(), strict=True)]
    cells = []
    for row, (label, total) in enumerate(zip(labels, totals, strict=True)):
        pieces = (
            tag(
                "div",
                class_=colour(series, name),
                style=f"width:{100 * values[row] / max(totals):.2f}%",
                title=f"{name}: {format(values[row])}",
            )
            for series, (name, values) in enumerate(stacks.items())
            if values[row] > 0
        )
        cells += [tag("span", label), tag("div", *pieces), tag("span", format(total))]
    return join([legend(stacks), tag("div", *cells, class_="bars")])


def spread_bar(least: float, mean: float, most: float, full: float, style: str) -> Markup:
    """A bar to the mean, with a whisker from the least to the most."""
    low, middle, high = (100 * value / full if full > 0 else 0 for value in (least, mean, most))
    bar = tag("i", class_=style, style=f"width:{middle:.2f}%")
    whisker = tag("b", style=f"left:{low:.2f}%;width:{high - low:.2f}%") if high > low else ""
    return tag("div", bar, whisker, class_="spread")
