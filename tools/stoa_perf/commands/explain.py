"""Say where the time of runs went, and which key to try, from their reports or logs."""

import argparse
from collections.abc import Sequence

from stoa_perf.drawing import log_results
from stoa_perf.exits import Exit
from stoa_perf.judging import diagnose, log_causes, log_series, memory
from stoa_perf.judging.finding import Finding
from stoa_perf.reading.files import read_files
from stoa_perf.reading.parthenon_log import Log
from stoa_perf.reading.reports import Report
from stoa_perf.text import paragraph, plural, printable, seconds, share, table

MOST_ROWS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a report, LOG or LOG=NODES")


def numbered(found: Sequence[Finding], loop: float) -> list[str]:
    return [
        f"{number}. {finding.headline(loop)}\n"
        + "\n".join(paragraph(words, "   ") for words in (finding.evidence, finding.advice))
        for number, finding in enumerate(found, 1)
    ]


def largest_phases(report: Report) -> str:
    names = [name for name in report.phases if not name.startswith("setup/")]
    rows = [["phase", "mean", "of the loop", "max", "on rank"]]
    for name in sorted(names, key=lambda name: -report.phases[name].mean)[:MOST_ROWS]:
        phase = report.phases[name]
        portion = share(phase.mean, report.loop)
        rows.append(
            [name, seconds(phase.mean), portion, seconds(phase.max), str(phase.slowest_rank)]
        )
    return table(rows if report.ranks > 1 else [row[:3] for row in rows])


def explain_report(report: Report) -> list[str]:
    title = (
        f"{report.name}: {plural(report.blocks, 'block')} on {plural(report.ranks, 'rank')} "
        f"({report.backend}, preset {report.comm('preset')})"
    )
    title += "." if report.status.startswith("failed") else f", {report.rate:.3g} zone-cycles/s."
    parts = [paragraph(title), paragraph(diagnose.overview(report)), largest_phases(report)]
    found = diagnose.findings(report)
    parts += numbered(found, report.loop) or [paragraph(diagnose.without_findings(report))]
    return [*parts, *map(paragraph, memory.remarks(report) + diagnose.caveats(report))]


def explain_log(log: Log) -> list[str]:
    parts = [paragraph(words) for words in (log_causes.overview(log), *log_causes.reported(log))]
    if (rebuilds := log_causes.costliest(log))[1:]:
        parts += ["The costliest lines with a rebuild:", table(rebuilds, left=(0, 4))]
    found = log_causes.findings(log)
    parts += numbered(found, log.loop) or [log_causes.without_findings(log)]
    if step := log_causes.next_step_for(log, found):
        parts += [paragraph(step[0]), f"  {step[1]}"]
    return [*parts, *map(paragraph, log_causes.notes(log))]


def across(logs: Sequence[Log]) -> list[str]:
    if log_series.is_series(logs):
        return log_results.series_text(log_series.gather(logs))
    hint = "Given as LOG=NODES, logs of one problem are also judged as a scaling series."
    several = len({log.path for log in logs}) > 1
    return [table(log_results.overview(logs)), *[hint] * several]


def run(arguments: argparse.Namespace) -> Exit:
    roots, logs = read_files(arguments.files)
    sections = [(str(root.file), explain_report(Report(root))) for root in roots]
    sections += [(f"{log_results.label(x, logs)}, {x.span}", explain_log(x)) for x in logs]
    if len(logs) > 1:  # last, so that it stays on the screen
        sections.append((f"All {len(logs)} runs", across(logs)))
    parts = []
    for heading, body in sections:
        parts += [f"{heading}\n{'-' * len(heading)}"] * (len(sections) > 1) + body
    print(printable("\n\n".join(parts)))
    return Exit.PASS
