"""Draws a slice of each Parthenon or Stoa HDF5 file as a PNG, all on one colour scale."""

import argparse
from pathlib import Path

from stoa_perf import cli
from stoa_perf.exits import Exit, Failure


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="stoa-plot", description=__doc__)
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="a .phdf or .rhdf file")
    add("-o", "--output", type=Path, help="the picture, or a folder for several (default: here)")
    add("-c", "--color", help="a component such as pressure (default: the first), level or rank")
    add("--normal", choices=list("xyz"), default="z", help="the axis across the slice (default: z)")
    add("--at", type=float, help="the slice's place on that axis (default: the middle)")
    add("--log", action="store_true", help="use a logarithmic scale")
    add("--vmin", type=float, help="the bottom of the scale (default: the least in all the slices)")
    add("--vmax", type=float, help="its top (default: the greatest)")
    add("--no-blocks", dest="blocks", action="store_false", help="leave out the blocks' outlines")
    add("--bare", action="store_true", help="leave out the axes, title and colour bar")
    add("--dpi", type=int, default=150, help="dots per inch (default: 150)")
    return parser.parse_intermixed_args()


def run(options: argparse.Namespace) -> Exit:
    try:
        from stoa_perf.drawing import slices

        slices.plot(options)
    except ImportError as missing:
        raise Failure(f"{missing}; install with: pip install h5py numpy matplotlib") from None
    except ValueError as cause:  # matplotlib's, as for a format that it does not know
        raise Failure(str(cause)) from None
    return Exit.PASS


def main() -> int:
    return cli.guarded("stoa-plot", run, parse_arguments())
