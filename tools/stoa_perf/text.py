"""Numbers, tables and progress as people read them."""

import re
import sys
import textwrap
import time
from collections.abc import Sequence

Table = Sequence[Sequence[str]]  # the first row is the heading


def printable(text: str) -> str:
    """Text from a file, less what a terminal would obey or XML forbids."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def figures(value: float) -> str:
    """Three significant figures, with no exponent for large values."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def seconds(value: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)):
        if abs(value) >= 0.9995 * size:
            return f"{figures(value / size)} {unit}"
    return "0"


def size(value: float) -> str:
    for unit, power in (("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if value >= 2**power:
            return f"{figures(value / 2**power)} {unit}"
    return f"{value:.0f} B"


def brief(value: float) -> str:
    """For an axis: 2.5 M."""
    for unit, power in (("T", 12), ("G", 9), ("M", 6), ("k", 3)):
        if value >= 0.9995 * 10**power:
            return f"{figures(value / 10**power)} {unit}"
    return figures(value)


def about(count: float) -> str:
    """A count that is known to three figures: 4,600,000."""
    return figures(float(f"{count:.3g}"))


def share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if whole > 0 else "-"


def change(ratio: float) -> str:
    return f"{ratio - 1:+.1%}" if ratio < 10 else f"{ratio:.3g}x"


def faster(speed: float) -> str:
    """One rate over another, as in "12% faster" or "2.5 times slower"."""
    factor, word = (speed, "faster") if speed >= 1 else (1 / speed, "slower")
    return f"{factor - 1:.0%} {word}" if factor < 1.95 else f"{factor:.1f} times {word}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def table(rows: Table, left: Sequence[int] = (0,)) -> str:
    """Aligned columns: to the right, but for those in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(widths[i]) if i in left else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        )
        for row in rows
    )
    return printable("\n".join(line.rstrip() for line in lines))


def paragraph(words: str, indent: str = "") -> str:
    wrapper = textwrap.TextWrapper(96, indent, indent, break_long_words=False)
    wrapper.break_on_hyphens = False
    tied = re.sub(r"(\d) ([mun]?s)\b", "\\1\N{NO-BREAK SPACE}\\2", printable(words))
    return wrapper.fill(tied).replace("\N{NO-BREAK SPACE}", " ")


def aside(message: str) -> None:
    """On standard error, in place of a line of progress."""
    print("\r\033[K" * sys.stderr.isatty() + printable(message), file=sys.stderr, flush=True)


class Progress:
    """On standard error: one rewritten line on a terminal, a line every few seconds in a log."""

    def __init__(self) -> None:
        self.started = self.shown = time.monotonic()
        self.fresh = True

    def show(self, message: str) -> None:
        now = time.monotonic()
        line = f"[{now - self.started:4.0f} s] {message}"
        if sys.stderr.isatty():
            print(f"\r\033[K{line[:79]}", end="", file=sys.stderr, flush=True)
        elif self.fresh or now - self.shown >= 5:
            print(line, file=sys.stderr, flush=True)
            self.shown, self.fresh = now, False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
