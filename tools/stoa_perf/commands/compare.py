"""Gate on stored reports, logs or probe files: on their times, or on a report's counters."""

import argparse
from pathlib import Path

from stoa_perf import options
from stoa_perf.drawing import formats
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate, log_gate, probe_gate
from stoa_perf.reading.documents import read_document, write_text
from stoa_perf.reading.files import read_repeats
from stoa_perf.reading.reports import Counts, Report, is_probe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for side in ("base", "new"):
        parser.add_argument(
            side, type=Path, metavar=side.upper(), help="a report or log, or a folder of repeats"
        )
    parser.add_argument(
        "--noise",
        type=options.percent,
        metavar="PERCENT",
        help="with one run a side, how far equal runs are taken to differ (10; the probe: 200)",
    )
    group = parser.add_argument_group("counters")
    group.add_argument(
        "--counters-only", action="store_true", help="gate on counts, which no noise moves"
    )
    group.add_argument(
        "--ignore", type=options.names, default=[], metavar="NAMES", help="counters left ungated"
    )
    group.add_argument(
        "--update", action="store_true", help="write NEW's counts to BASE, as the baseline"
    )
    gate.add_arguments(parser)
    formats.add_arguments(parser)


def compare_times(arguments: argparse.Namespace) -> gate.Verdict:
    roots, logs = zip(*map(read_repeats, (arguments.base, arguments.new)), strict=True)
    if not any(logs) and all(is_probe(root) for side in roots for root in side):
        return probe_gate.judge(roots[0], roots[1], arguments)
    if arguments.noise is None:
        arguments.noise = 0.1
    if any(logs):
        if any(roots):
            raise Failure("one side has logs and the other reports: give the logs of both")
        return log_gate.judge(logs[0], logs[1], arguments)
    base, new = (list(map(Report, side)) for side in roots)
    if refused := gate.refusal_of_times(base, new, arguments):
        return refused
    count = min(len(base), len(new))
    verdict = gate.judge_pairs(base[:count], new[:count], arguments)
    if len(base) != len(new):
        verdict.notes.append(f"Of {len(base)} and {len(new)} reports, the first {count} pair up.")
    return verdict


def read_counts(path: Path) -> Counts:
    roots, logs = read_repeats(path)
    if logs:
        raise Failure(f"{logs[0].path} is a log, and only a report has counters")
    runs = list(map(Counts, roots))
    if reason := gate.not_repeats(runs):
        raise Failure(reason, Exit.NOT_COMPARABLE)
    if not runs[0].counts_repeat:
        raise Failure(
            f"the run in {runs[0].path} placed its blocks by their measured times, so its counters "
            "cannot repeat: gate a run with stoa/balance/cost=model",
            Exit.NOT_COMPARABLE,
        )
    return runs[0]


def run(arguments: argparse.Namespace) -> Exit:
    if not arguments.counters_only:
        if arguments.update or arguments.ignore:
            raise Failure("--update and --ignore need --counters-only")
        return formats.publish(compare_times(arguments), arguments)
    new = read_counts(arguments.new)
    if arguments.update:
        if not new.completed:
            raise Failure(f"the run in {new.path} did not complete ({new.status})")
        if arguments.base.exists() and read_document(arguments.base)["phases"]:
            raise Failure(f"{arguments.base} is a full report: --update replaces only a baseline")
        write_text(arguments.base, new.baseline())
        print(f"Wrote {arguments.base}")
        return Exit.PASS
    base = read_counts(arguments.base)
    verdict = gate.refusal_of_sets([base], [new], arguments) or gate.judge_counters(
        base, new, arguments.threshold or 0, arguments.ignore
    )
    return formats.publish(verdict, arguments)
