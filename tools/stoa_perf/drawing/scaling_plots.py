"""Time, speed-up and efficiency by ranks or nodes: on a page, and as a figure of their own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stoa_perf import text
from stoa_perf.drawing import charts
from stoa_perf.drawing.charts import Axis, Plot


class Mark(NamedTuple):
    units: int  # ranks or nodes
    seconds: float
    speed_up: float  # over the curve's first


def plots(curves: Mapping[str, Sequence[Mark]], unit: str, time_title: str) -> list[Plot]:
    counts = sorted({mark.units for marks in curves.values() for mark in marks})
    across = Axis.at(counts, unit)
    times = {name: [(m.units, m.seconds) for m in marks] for name, marks in curves.items()}
    gains = {name: [(m.units, m.speed_up) for m in marks] for name, marks in curves.items()}
    shares = {
        name: [(m.units, m.speed_up * marks[0].units / m.units) for m in marks]
        for name, marks in curves.items()
    }
    gains.setdefault("ideal", [(count, count / counts[0]) for count in counts])
    shares.setdefault("ideal", [(count, 1.0) for count in counts])
    efficiencies = Axis.linear(max(charts.heights(shares)), "{:.0%}".format)
    return [
        Plot(time_title, times, across, Axis.spanning(charts.heights(times), text.seconds)),
        Plot("Speed-up", gains, across, Axis.spanning(charts.heights(gains), text.figures)),
        Plot("Parallel efficiency", shares, across, efficiencies),
    ]
