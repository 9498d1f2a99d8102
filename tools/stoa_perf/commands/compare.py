"""Gate on stored reports: on their times, or on their counters alone. Also on probe files."""

import argparse
from pathlib import Path

from stoa_perf import options
from stoa_perf.drawing import formats
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate, probe_gate, stats
from stoa_perf.reading.documents import read_document, write_text
from stoa_perf.reading.reports import Counts, Report, is_probe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for side in ("base", "new"):
        parser.add_argument(
            side, type=Path, metavar=side.upper(), help="a report, or a folder of repeats"
        )
    parser.add_argument(
        "--noise",
        type=options.percent,
        default=0.1,
        metavar="PERCENT",
        help="with one report a side, how far equal runs are taken to differ (10)",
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


def report_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise Failure(f"{path} holds no .json reports")
    return files


def judge_single(base: Report, new: Report, arguments: argparse.Namespace) -> gate.Verdict:
    both = list(zip(base.cycles, new.cycles, strict=True))
    by_cycle = {
        "total": [(a.step + a.amr, b.step + b.amr) for a, b in both],
        "step": [(a.step, b.step) for a, b in both],
        "rebuild": [(a.amr, b.amr) for a, b in both],
    }
    times = gate.series([base], [new])
    ratios = {
        name: stats.single_ratio(*pairs[0], by_cycle.get(name, []), arguments.noise)
        for name, pairs in times.items()
    }
    verdict = gate.judge_times(times, ratios, arguments)
    caveat = (
        f"One run a side: the intervals assume that equal runs differ by {arguments.noise:.0%} "
        "(--noise), or as much as their cycles scatter. ab measures the noise."
    )
    verdict.notes = [caveat, *verdict.notes, *gate.context(base, new)]
    return verdict


def compare_times(arguments: argparse.Namespace) -> gate.Verdict:
    roots = [list(map(read_document, report_files(p))) for p in (arguments.base, arguments.new)]
    if all(is_probe(root) for side in roots for root in side):
        return probe_gate.judge(roots[0], roots[1], arguments)
    base, new = (list(map(Report, side)) for side in roots)
    if refused := gate.refusal_of_times(base, new, arguments):
        return refused
    count = min(len(base), len(new))
    if count == 1:
        verdict = judge_single(base[0], new[0], arguments)
    else:
        verdict = gate.judge_pairs(base[:count], new[:count], arguments)
    if len(base) != len(new):
        verdict.notes.append(f"Of {len(base)} and {len(new)} reports, the first {count} pair up.")
    return verdict


def read_counts(path: Path) -> Counts:
    runs = [Counts(read_document(file)) for file in report_files(path)]
    if reason := gate.not_repeats(runs):
        raise Failure(reason, Exit.NOT_COMPARABLE)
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
