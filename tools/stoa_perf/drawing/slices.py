"""Slices of field files as pictures, all on one colour scale."""

import argparse
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stoa_perf.exits import Failure
from stoa_perf.reading.field_files import AXES, OF_BLOCKS, Output, Tile, opened


def cut(output: Output, options: argparse.Namespace) -> tuple[list[Tile], float]:
    if output.ndim < 3 and options.normal != "z":
        raise Failure(f"the mesh is {output.ndim}D, so only --normal z applies")
    return output.tiles(output.resolve(options.color), AXES.index(options.normal), options.at)


def value_range(options: argparse.Namespace) -> tuple[float, float]:
    """Over the slices of all the files, so that a colour means the same in every frame."""
    low, high = options.vmin, options.vmax
    if any(not np.isfinite(x) or (options.log and x <= 0) for x in (low, high) if x is not None):
        raise Failure("--vmin and --vmax must be finite, and positive with --log")
    ends: list[float] = []
    for path in options.files if None in (low, high) else []:
        with opened(path) as output:
            values = np.concatenate([tile.values.ravel() for tile in cut(output, options)[0]])
        values = values[np.isfinite(values) & ((values > 0) | (not options.log))]
        ends += [float(values.min()), float(values.max())] if values.size else []
    if None in (low, high) and not ends:
        raise Failure(f"there is no {'positive' if options.log else 'finite'} value in the slice")
    low, high = min(ends) if low is None else low, max(ends) if high is None else high
    if low > high:
        raise Failure(f"the range would run backwards, from {low:g} to {high:g}")
    return low, high


def color_scale(low: float, high: float, color: str, log: bool) -> ScalarMappable:
    if color in OF_BLOCKS:
        colors = matplotlib.colormaps["viridis" if color == "level" else "turbo"]
        return ScalarMappable(
            Normalize(low - 0.5, high + 0.5), colors.resampled(int(high - low) + 1)
        )
    return ScalarMappable((LogNorm if log else Normalize)(low, high), "inferno")


def draw_slice(axes: Axes, tiles: list[Tile], scale: ScalarMappable, outlines: bool) -> None:
    boxes = [(x[0], x[-1], y[0], y[-1]) for x, y in (tile.faces for tile in tiles)]
    for tile in tiles:
        axes.pcolormesh(*tile.faces, scale.to_rgba(tile.values))
    if outlines:
        rings = [[(a, c), (b, c), (b, d), (a, d), (a, c)] for a, b, c, d in boxes]
        axes.add_collection(LineCollection(rings, colors="#a8b4c0", linewidths=0.4))
    axes.set_xlim(min(box[0] for box in boxes), max(box[1] for box in boxes))
    axes.set_ylim(min(box[2] for box in boxes), max(box[3] for box in boxes))
    axes.set_aspect("equal")


def draw_line(axes: Axes, tiles: list[Tile], log: bool, outlines: bool) -> None:
    for tile in tiles:
        axes.stairs(tile.values[0], tile.faces[0], baseline=None, color="C0")
        if outlines:
            axes.axvline(tile.faces[0][0], color="0.7", linewidth=0.4, zorder=0)
    axes.set_yscale("log" if log else "linear")
    axes.margins(x=0)


def draw(output: Output, options: argparse.Namespace, low: float, high: float) -> Figure:
    color = output.resolve(options.color)
    tiles, position = cut(output, options)
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot()
    across, up = (axis for axis in AXES if axis != options.normal)
    if output.ndim == 1:
        draw_line(axes, tiles, options.log, options.blocks)
        axes.update_datalim([(tiles[0].faces[0][0], value) for value in (low, high)])
        axes.autoscale_view()
        axes.set_ylim(options.vmin, options.vmax)
        up = color
    else:
        scale = color_scale(low, high, color, options.log)
        draw_slice(axes, tiles, scale, options.blocks)
        if not options.bare:
            ticks = MaxNLocator(integer=True, min_n_ticks=1) if color in OF_BLOCKS else None
            figure.colorbar(
                scale, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=color, ticks=ticks
            )
    if options.bare:
        axes.set_axis_off()
        return figure
    title = f"t = {output.info['Time']:.4g}, {len(output.faces[0])} blocks"
    where = f", slice at {options.normal} = {position:g}" if output.ndim == 3 else ""
    axes.set(xlabel=across, ylabel=up, title=title + where)
    return figure


def picture_paths(files: list[Path], output: Path | None) -> list[Path]:
    if output and len(files) == 1 and not output.is_dir():
        return [output]
    if output and output.suffix == ".png":
        raise Failure("with several files, --output names a folder")
    paths = [(output or Path()) / file.with_suffix(".png").name for file in files]
    if len(set(paths)) < len(paths):
        raise Failure("two of the files have one name, and so would their pictures")
    return paths


def plot(options: argparse.Namespace) -> None:
    options.log &= options.color not in OF_BLOCKS
    pictures = picture_paths(options.files, options.output)
    low, high = value_range(options)
    for path, picture in zip(options.files, pictures, strict=True):
        with opened(path) as output:
            figure = draw(output, options, low, high)
        picture.parent.mkdir(parents=True, exist_ok=True)
        margin = 0 if options.bare else 0.1
        figure.savefig(picture, dpi=options.dpi, bbox_inches="tight", pad_inches=margin)
        print(picture)
