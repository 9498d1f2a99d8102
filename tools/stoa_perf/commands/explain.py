"""Say where the time of a run went, and which key to try. Also reads a Parthenon log."""

import argparse
import itertools
import re
import textwrap
from pathlib import Path

from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import diagnose
from stoa_perf.judging.finding import MATERIAL
from stoa_perf.reading import parthenon_log
from stoa_perf.reading.documents import read_text
from stoa_perf.reading.parthenon_log import Event, Interval, Log
from stoa_perf.reading.reports import Report, read_report
from stoa_perf.text import plural, printable, seconds, share, table

MOST_ROWS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="REPORT_OR_LOG")


def paragraph(words: str, indent: str = "") -> str:
    wrapper = textwrap.TextWrapper(96, indent, indent, break_long_words=False)
    wrapper.break_on_hyphens = False
    tied = re.sub(r"(\d) ([mun]?s)\b", "\\1\N{NO-BREAK SPACE}\\2", printable(words))
    return wrapper.fill(tied).replace("\N{NO-BREAK SPACE}", " ")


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
        f"({report.backend}, preset {report.comm('preset')}), {report.rate:.3g} zone-cycles/s."
    )
    parts = [paragraph(title), paragraph(diagnose.overview(report)), largest_phases(report)]
    found = diagnose.findings(report)
    for number, finding in enumerate(found, 1):
        cost = f"{seconds(finding.cost)}, {share(finding.cost, report.loop)} of the loop"
        body = (paragraph(words, "   ") for words in (finding.evidence, finding.advice))
        parts.append("\n".join([f"{number}. {finding.cause}: {cost}", *body]))
    if not found:
        parts.append(paragraph(diagnose.without_findings(report)))
    return parts + [paragraph(note) for note in diagnose.caveats(report)]


def event_row(event: Event, step: float) -> list[str]:
    interval = event.interval
    first = f"{interval.cycle - interval.cycles + 1}-" if interval.cycles > 1 else ""
    wake = f"{plural(event.slow_steps, 'step')} up to {event.worst:.1f}x, +{seconds(event.excess)}"
    return [
        f"{first}{interval.cycle}",
        seconds(interval.amr),
        f"{interval.amr / step:,.1f}" if step > 0 else "-",
        f"{interval.blocks:,}" if interval.blocks else "-",
        wake if event.slow_steps else "-",
    ]


def explain_rebuilds(log: Log, events: list[Event], measured: bool, whole: float) -> list[str]:
    if not events:
        return ["No rebuild shows in wsec_AMR."]
    step = parthenon_log.typical_step(log)
    costliest = sorted(events, key=lambda event: -event.interval.amr - event.excess)[:MOST_ROWS]
    rows = [["cycle", "wsec_AMR", "in steps", "blocks after", "aftershock"]]
    parts = [
        f"Rebuilds show on {plural(len(events), 'line')}. The costliest:",
        table(rows + [event_row(event, step) for event in costliest], left=(0, 4)),
    ]
    slow = [e.interval.amr for e in events if e.interval.amr > step]
    shocks = [event.excess for event in events if event.slow_steps]
    shaken = sum(shocks) > MATERIAL * whole
    if slow:
        parts.append(
            f"Slow rebuilds: {plural(len(slow), 'line')} with more than a step's time in wsec_AMR, "
            f"which costs {seconds(sum(slow))}, {share(sum(slow), whole)} of the loop."
        )
    if shaken:
        parts.append(
            f"Aftershocks: steps stay slow after {plural(len(shocks), 'rebuild')}, which costs "
            f"{seconds(sum(shocks))}, {share(sum(shocks), whole)} of the loop. The first use of "
            "new buffers or requests looks like this, and so does an output in those cycles."
        )
    if not measured:
        parts.append("Too few lines lie clear of a rebuild to measure aftershocks.")
    if slow or shaken:
        parts.append(
            "A log cannot say which part of a rebuild is slow. Run the same deck and ranks in Stoa "
            "with stoa/comm/preset=legacy, explain its report, then try stoa/comm/buffers=pooled."
        )
    else:
        parts.append("No rebuild is slow beside the steps.")
    return [part if "\n" in part else paragraph(part) for part in parts]


def cycle_list(intervals: list[Interval]) -> str:
    more = ", ..." if len(intervals) > MOST_ROWS else ""
    return ", ".join(str(interval.cycle) for interval in intervals[:MOST_ROWS]) + more


def log_notes(log: Log, events: list[Event]) -> list[str]:
    notes, step = [], parthenon_log.typical_step(log)
    rebuilt = {event.interval.cycle for event in events}
    if stalls := [i for i in log.intervals if i.amr > step * i.cycles and i.cycle not in rebuilt]:
        notes.append(
            f"At cycle {cycle_list(stalls)} wsec_AMR is longer than a step, yet no new mesh is "
            "announced. Every cycle gathers flags, and there rank 0 waits for the slowest rank."
        )
    if not log.announces and any(
        not e.interval.announced and e.interval.amr < step for e in events
    ):
        notes.append(
            "Rebuilds were told by wsec_AMR alone, so a short one may be a wait for another rank. "
            "A negative parthenon/time/ncycle_out_mesh announces each new mesh."
        )
    if (span := max(interval.cycles for interval in log.intervals)) > 1:
        notes.append(
            f"A line covers {span} cycles, so it may hold several rebuilds, and it dilutes their "
            "aftershocks. parthenon/time/ncycle_out=1 separates them."
        )
    if ends := [a for a, b in itertools.pairwise(log.intervals) if a.stretch != b.stretch]:
        notes.append(
            f"Lines are missing after cycle {cycle_list(ends)}. The figures are of those present."
        )
    if resets := [interval for interval in log.intervals if interval.zones is None]:
        notes.append(
            f"Ignored the rate at cycle {cycle_list(resets)}, which perf_cycle_offset spoils."
        )
    return notes


def explain_log(log: Log) -> list[str]:
    amr = sum(interval.amr for interval in log.intervals)
    whole = amr + sum(interval.step for interval in log.intervals)
    cycles = sum(interval.cycles for interval in log.intervals)
    overview = (
        f"A log of {plural(cycles, 'cycle')} that took {seconds(whole)}, {share(amr, whole)} of it "
        f"in wsec_AMR. A typical step takes {seconds(parthenon_log.typical_step(log))}."
    )
    if log.setup:
        overview += f" Set-up took {seconds(log.setup)}."
    events, measured = parthenon_log.events(log)
    rebuilds = explain_rebuilds(log, events, measured, whole)
    return [paragraph(overview), *rebuilds, *map(paragraph, log_notes(log, events))]


def explain_logs(path: Path, content: str) -> list[str]:
    logs = parthenon_log.parse(content)
    if not logs and parthenon_log.CYCLE.search(content) and "wsec_step=" not in content:
        raise Failure(
            f"the cycle lines of {path} have no wsec_step, so they do not say what a cycle took "
            "(Athena++ prints none, nor did Parthenon before February 2021)"
        )
    if not logs:
        raise Failure(
            f"{path} is neither a Stoa report nor a log in which a `cycle=... wsec_step=...` "
            "line times a cycle (is parthenon/time/ncycle_out 0?)"
        )
    if len(logs) == 1:
        return explain_log(logs[0])
    parts = [f"This file holds {len(logs)} runs. Each is explained on its own."]
    for number, log in enumerate(logs, 1):
        first, last = log.intervals[0], log.intervals[-1]
        heading = f"Run {number}, from cycle {first.cycle - first.cycles} to {last.cycle}"
        parts += [f"{heading}\n{'-' * len(heading)}", *explain_log(log)]
    return parts


def run(arguments: argparse.Namespace) -> Exit:
    path: Path = arguments.file
    # A pipe can be read only once, and is taken for a log.
    content = read_text(path)
    if path.is_file() and (path.suffix == ".json" or content.lstrip().startswith("{")):
        parts = explain_report(read_report(path))
    else:
        parts = explain_logs(path, content)
    print("\n\n".join(parts))
    return Exit.PASS
