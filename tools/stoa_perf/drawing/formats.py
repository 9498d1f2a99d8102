"""A verdict as text, Markdown, JUnit XML and github-action-benchmark's JSON."""

import argparse
import json
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from stoa_perf import text
from stoa_perf.exits import Exit
from stoa_perf.judging.gate import HEADLINE, Row, Verdict
from stoa_perf.reading.documents import write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files for CI")
    group.add_argument("--markdown", type=Path, metavar="FILE", help="for a job summary")
    group.add_argument("--junit", type=Path, metavar="FILE", help="JUnit XML")
    group.add_argument(
        "--benchmark-json", type=Path, metavar="FILE", help="for github-action-benchmark"
    )


def cells(row: Row) -> list[str]:
    mark = "cannot tell" if row.undecided else row.mark
    remark = mark + (" (gate)" if row.gated else "") if row.ratio else mark
    if not row.ratio:
        remark += "" if row.gated else " (ignored)"
        growth = f"{row.new - row.base:+,}" if row.new != row.base else "0"
        return [row.name, f"{row.base:,}", f"{row.new:,}", growth, remark.strip()]
    change, interval = "-", "-"
    if min(row.base, row.new) > 0:
        change = text.change(row.ratio.value)
        interval = f"{text.change(row.ratio.low)} to {text.change(row.ratio.high)}"
    times = [text.seconds(row.base), text.seconds(row.new)]
    return [row.name, *times, change, interval, remark.strip()]


def grid(verdict: Verdict) -> text.Table:
    timed = verdict.rows[0].ratio is not None
    heading = ["time" if timed else "counter", "base", "new", "change", *["interval"] * timed, ""]
    return [heading, *map(cells, verdict.rows)]


def plain(verdict: Verdict) -> str:
    lines = [*verdict.notes, verdict.summary]
    if verdict.rows:
        rows = grid(verdict)
        lines = [text.table(rows, left=(0, len(rows[0]) - 1)), "", *lines]
    return text.printable("\n".join(lines))


def matters(row: Row, verdict: Verdict) -> bool:
    """A counter that moved; a time that is gated, a headline, clearly moved, or named."""
    if not row.ratio:
        return row.new != row.base
    named = f"grew most: {row.name} (" in verdict.summary and "noise" not in verdict.summary
    return row.gated or row.name in HEADLINE or bool(row.mark) or named


def markdown(verdict: Verdict) -> str:
    def literal(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(text.printable(words).split()))

    def pipes(rows: Sequence[Row]) -> list[str]:
        cell_rows = [grid(verdict)[0], *map(cells, rows)]
        heading, *body = (f"| {' | '.join(map(literal, row))} |" for row in cell_rows)
        return [heading, "|---|" + "--:|" * (len(cell_rows[0]) - 2) + "---|", *body, ""]

    lines = [f"**{literal(verdict.summary)}**", ""]
    if shown := [row for row in verdict.rows if matters(row, verdict)]:
        lines += pipes(shown)
    if rest := [row for row in verdict.rows if row not in shown]:
        summary = f"<details><summary>{text.plural(len(rest), 'other row')}</summary>"
        lines += [summary, "", *pipes(rest), "</details>", ""]
    return "\n".join(lines + [f"- {literal(note)}" for note in verdict.notes]) + "\n"


def junit(verdict: Verdict) -> str:
    def outcome(failed: bool, undecided: bool = False) -> str:
        if failed or (undecided and verdict.status == Exit.INCONCLUSIVE):
            return "failure"
        return "skipped" if undecided else ""

    cases = {"comparable": outcome(verdict.status == Exit.NOT_COMPARABLE)}
    if verdict.status != Exit.NOT_COMPARABLE:
        cases["same answer"] = outcome(verdict.status == Exit.WRONG_ANSWER)
    cases |= {row.name: outcome(row.fails, row.undecided) for row in verdict.rows if row.gated}
    count = Counter(cases.values())
    totals = {"tests": str(len(cases)), "failures": str(count["failure"]), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name="stoa-perf", skipped=str(count["skipped"])
    )
    for name, result in cases.items():
        case = ElementTree.SubElement(
            suite, "testcase", classname="stoa-perf", name=text.printable(name)
        )
        if result:
            ElementTree.SubElement(case, result, message=text.printable(verdict.summary))
    ElementTree.SubElement(suite, "system-out").text = plain(verdict)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def benchmark_json(verdict: Verdict) -> str:
    """For `tool: customSmallerIsBetter`. Tiny phases would raise false alerts, so are left out."""
    entries = []
    for row in verdict.rows:
        if row.gated or row.name in HEADLINE:
            entry = {"name": row.name, "unit": "s" if row.ratio else "count", "value": row.new}
            if len(row.samples) > 1:
                entry["range"] = f"± {statistics.stdev(row.samples):.3g}"
            entries.append(entry | {"extra": f"base: {row.base:.6g}"})
    return json.dumps(entries, indent=1) + "\n"


def publish(verdict: Verdict, arguments: argparse.Namespace) -> Exit:
    print(plain(verdict))
    for path, render in (
        (arguments.markdown, markdown),
        (arguments.junit, junit),
        (arguments.benchmark_json, benchmark_json),
    ):
        if path:
            write_text(path, render(verdict))
    return verdict.status
