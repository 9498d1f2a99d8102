"""The verdict on two sets of runs: comparable, the same answer, and no slower."""

import argparse
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stoa_perf import options, text
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import stats
from stoa_perf.reading.reports import Counts, Report, clock_notes
from stoa_perf.running.pairing import LEAST_PAIRS

HEADLINE = ("total", "setup", "step", "rebuild")
NOTABLE = 0.01  # of the total: smaller changes in ungated times go unmarked
THRESHOLD = 0.05

Times = Mapping[str, float]
StepAndAmr = tuple[float, float]


@dataclass(frozen=True)
class Row:
    name: str
    base: float
    new: float
    ratio: stats.Ratio | None  # None for a counter, which is exact
    gated: bool
    mark: str = ""  # slower or faster; for a counter, more or fewer
    samples: Sequence[float] = ()  # of the new side
    undecided: bool = False  # gated, and neither shown to be slower nor cleared

    @property
    def fails(self) -> bool:
        return self.gated and self.mark in ("slower", "more")


@dataclass
class Verdict:
    status: Exit
    summary: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the gate")
    group.add_argument(
        "--gate",
        type=options.names,
        default=["total"],
        metavar="NAMES",
        help="the times that can fail it: total (default), setup, step, rebuild, or phases",
    )
    group.add_argument(
        "--threshold",
        type=options.percent,
        metavar="PERCENT",
        help="growth that is let through (5 for times, 0 for counters)",
    )
    group.add_argument(
        "--require-verdict",
        action="store_true",
        help="exit 5, not 0, if the noise allows no verdict",
    )
    group.add_argument(
        "--tolerance",
        type=options.amount,
        default=1e-9,
        help="how closely the sums of two builds must agree (1e-9)",
    )
    group.add_argument(
        "--different-builds",
        action="store_true",
        help="compare sums, not hashes, though the reports name one commit and compiler",
    )


def time_threshold(arguments: argparse.Namespace) -> float:
    return THRESHOLD if arguments.threshold is None else float(arguments.threshold)


def check_names(names: Sequence[str], known: Sequence[str], flag: str) -> None:
    for name in names:
        if name not in known:
            raise Failure(f"{flag}: '{name}' is not one of {', '.join(known)}")


def other_work(base: Counts, new: Counts) -> str | None:
    for run in (base, new):
        if not run.completed:
            return f"the run in {run.path} did not complete ({run.status})"
    for noun, a, b in (
        ("ranks", base.ranks, new.ranks),
        ("cycles", base.last_cycle, new.last_cycle),
        ("final blocks", base.blocks, new.blocks),
        ("timed zone-cycles", base.zone_cycles, new.zone_cycles),
    ):
        if a != b:
            return f"{noun} differ, {a:,} against {b:,}"
    if base.blocks_by_cycle != new.blocks_by_cycle:
        return "the meshes differ on the way, though they end alike"
    for key, value in base.config.items():
        is_shape = key.startswith(("parthenon/mesh/nx", "parthenon/meshblock/nx"))
        if is_shape and new.config.get(key, value) != value:
            return f"{key} differs, {value} against {new.config[key]}"
    return None


def other_sums(base: Counts, new: Counts, tolerance: float) -> str | None:
    """Momenta and kinetic energy can cancel to nothing, so the total energy sets their scale."""
    if not base.sums or base.sums.keys() != new.sums.keys():
        return "a report lacks its sums"
    mass, energy = abs(base.sums.get("mass", 0)), abs(base.sums.get("tot-E", 0))
    for name, a in base.sums.items():
        partner = mass if name.endswith("mom") else abs(a) if name == "KE" else 0
        if abs(new.sums[name] - a) > tolerance * max(abs(a), math.sqrt(partner * energy)):
            return f"the sum {name} differs, {a:.15g} against {new.sums[name]:.15g}"
    return None


def is_one_build(base: Counts, new: Counts) -> bool:
    return bool(base.build) and (base.build, base.backend) == (new.build, new.backend)


def differences(base: Mapping[str, object], new: Mapping[str, object]) -> str:
    return "; ".join(
        f"{name} {base.get(name, 'unset')} -> {new.get(name, 'unset')}"
        for name in {**base, **new}
        if base.get(name) != new.get(name)
    )


def shared_differences(base: Mapping[str, object], new: Mapping[str, object]) -> str:
    """Less what only one side has, as when a release adds a key or a counter."""
    return differences({**new, **base}, {**base, **new})


def changed_keys(base: Counts, new: Counts) -> list[str]:
    changes = shared_differences(base.settings, new.settings)
    return [f"Deck keys that differ: {changes}."] if changes else []


def not_comparable(reason: str, notes: Sequence[str] = ()) -> Verdict:
    return Verdict(Exit.NOT_COMPARABLE, f"NOT COMPARABLE: {reason}", notes=list(notes))


def other_clocks(reports: Sequence[Report]) -> str | None:
    kinds = {report.simulated: report.path for report in reports}
    if len(kinds) == 1:
        return None
    return f"the times in {kinds[True]} are simulated, and those in {kinds[False]} are real"


def not_repeats(runs: Sequence[Counts]) -> str | None:
    first, *others = (run.build | {"backend": run.backend} | run.settings for run in runs)
    for run, facts in zip(runs[1:], others, strict=True):
        if changes := differences(first, facts):
            return f"{runs[0].path} and {run.path} are not repeats of one run: {changes}"
    return None


def refusal(base: Counts, new: Counts, one_build: bool, tolerance: float) -> Verdict | None:
    """Why the two runs' costs must not be compared, if there is a reason."""
    notes = changed_keys(base, new)
    if reason := other_work(base, new):
        return not_comparable(reason, notes)
    reason = other_sums(base, new, tolerance)
    if one_build and base.hash != new.hash:
        if not reason:
            notes.append("The sums agree. If the compiler flags differ, give --different-builds.")
        reason = f"state_hash differs within one build, {base.hash} against {new.hash}"
    return Verdict(Exit.WRONG_ANSWER, f"WRONG ANSWER: {reason}", notes=notes) if reason else None


def refusal_of_sets(
    base: Sequence[Counts], new: Sequence[Counts], arguments: argparse.Namespace
) -> Verdict | None:
    if reason := not_repeats(base) or not_repeats(new):
        return not_comparable(reason)
    across = is_one_build(base[0], new[0]) and not arguments.different_builds
    checks = [(base[0], new[0], across)]
    checks += [(s[0], run, is_one_build(s[0], run)) for s in (base, new) for run in s[1:]]
    verdicts = (refusal(*check, arguments.tolerance) for check in checks)
    return next(filter(None, verdicts), None)


def refusal_of_times(
    base: Sequence[Report], new: Sequence[Report], arguments: argparse.Namespace
) -> Verdict | None:
    reason = other_clocks([*base, *new])
    return not_comparable(reason) if reason else refusal_of_sets(base, new, arguments)


def paired(runs: Sequence[tuple[Times, Times]]) -> dict[str, stats.Pairs]:
    """Each time that all runs have, as pairs."""
    names = [name for name in runs[0][0] if all(name in a and name in b for a, b in runs)]
    return {name: [(a[name], b[name]) for a, b in runs] for name in names}


def series(base: Sequence[Report], new: Sequence[Report]) -> dict[str, stats.Pairs]:
    return paired([(a.times(), b.times()) for a, b in zip(base, new, strict=True)])


def describe(row: Row) -> str:
    assert row.ratio
    low, high = text.change(row.ratio.low), text.change(row.ratio.high)
    return f"{row.name} {text.change(row.ratio.value)} ({low} to {high})"


def grew_most(rows: Sequence[Row], gated: Sequence[str]) -> str:
    """By seconds. Set-up lies outside the total, so its phases count only if it is gated."""
    with_setup = any(name.startswith("setup") for name in gated)
    phases = [
        row for row in rows if "/" in row.name and (with_setup or not row.name.startswith("setup/"))
    ]
    phases = phases or [row for row in rows if row.name in ("step", "rebuild")]  # of a log
    worst = max(phases, key=lambda row: row.new - row.base, default=None)
    if worst is None or worst.new <= worst.base:
        return "no phase grew"
    doubt = "" if worst.ratio and worst.ratio.low > 1 else ", within the noise"
    return f"grew most: {worst.name} (+{text.seconds(worst.new - worst.base)}{doubt})"


def judge_times(
    times: dict[str, stats.Pairs], ratios: dict[str, stats.Ratio], arguments: argparse.Namespace
) -> Verdict:
    check_names(arguments.gate, list(times), "--gate")
    threshold = time_threshold(arguments)
    notable = NOTABLE * times["total"][0][0]
    rows = []
    for name, pairs in times.items():
        ratio, gated = ratios[name], name in arguments.gate
        base, new = (stats.trimmed_mean(side) for side in zip(*pairs, strict=True))
        mark = "slower" if ratio.slower(threshold) else "faster" if ratio.faster(threshold) else ""
        if not gated and abs(new - base) < notable:
            mark = ""
        # Two pairs that happen to agree give a narrow interval, however noisy the machine.
        passes = ratio.passes(threshold) and not 1 < len(pairs) < LEAST_PAIRS
        undecided = gated and mark != "slower" and not passes
        if gated or name in HEADLINE or max(base, new) > 0:
            samples = [pair[1] for pair in pairs]
            rows.append(Row(name, base, new, ratio, gated, mark, samples, undecided))

    if shown := [row for row in rows if row.fails]:
        word, status, notes = "SLOWER", Exit.SLOWER, []
    elif shown := [row for row in rows if row.undecided]:
        word = "INCONCLUSIVE"
        status = Exit.INCONCLUSIVE if arguments.require_verdict else Exit.PASS
        notes = ["Too few runs, or too noisy, to show a slowdown or rule one out: run more pairs."]
    else:
        word, status, notes = "PASS", Exit.PASS, []
        shown = [row for row in rows if row.gated]
    notes += [
        f"{row.name} is slower, but only --gate {row.name} fails on it."
        for row in rows
        if status != Exit.SLOWER and row.name in HEADLINE and row.mark == "slower"
    ]
    summary = f"{word}: {', '.join(map(describe, shown))}; {grew_most(rows, arguments.gate)}"
    return Verdict(status, summary, rows, notes)


def judge_repeats(
    runs: Sequence[tuple[Times, Times]],
    cycles: Sequence[tuple[StepAndAmr, StepAndAmr]],
    arguments: argparse.Namespace,
) -> Verdict:
    """`cycles` are the first pair's. If it is the only one, their scatter stands in for noise."""
    times = paired(runs)
    if len(runs) > 1:
        ratios = {name: stats.paired_ratio(pairs) for name, pairs in times.items()}
        method = f"{len(runs)} pairs of runs; {stats.CONFIDENCE:.0%} intervals."
    else:
        by_cycle = {
            "total": [(sum(a), sum(b)) for a, b in cycles],
            "step": [(a[0], b[0]) for a, b in cycles],
            "rebuild": [(a[1], b[1]) for a, b in cycles],
        }
        ratios = {
            name: stats.single_ratio(*pairs[0], by_cycle.get(name, []), arguments.noise)
            for name, pairs in times.items()
        }
        method = (
            f"One run a side: the intervals assume that equal runs differ by {arguments.noise:.0%} "
            "(--noise), or as much as their cycles scatter. Repeats measure the noise."
        )
    verdict = judge_times(times, ratios, arguments)
    verdict.notes.insert(0, method)
    return verdict


def judge_pairs(
    base: Sequence[Report], new: Sequence[Report], arguments: argparse.Namespace
) -> Verdict:
    cycles = zip(base[0].cycles, new[0].cycles, strict=True)
    verdict = judge_repeats(
        [(a.times(), b.times()) for a, b in zip(base, new, strict=True)],
        [((a.step, a.amr), (b.step, b.amr)) for a, b in cycles],
        arguments,
    )
    verdict.notes += context(base[0], new[0])
    return verdict


def context(base: Report, new: Report) -> list[str]:
    """What else differs between the sides, as clues to the cause."""
    changes = {
        "Builds differ": differences(base.build, new.build),
        "Variables that differ": differences(base.variables, new.variables),
    }
    if base.counts_repeat and new.counts_repeat:
        changes["Counters that differ"] = shared_differences(base.counters, new.counters)
    notes = [f"{title}: {change}." for title, change in changes.items() if change]
    return [*changed_keys(base, new), *notes, *clock_notes([base, new])]


def judge_counters(base: Counts, new: Counts, threshold: float, ignored: Sequence[str]) -> Verdict:
    check_names(ignored, list(base.counters | new.counters), "--ignore")
    if lost := [name for name in base.counters if name not in new.counters]:
        return not_comparable(f"{new.path} lacks {', '.join(lost)}")
    rows = []
    for name, a in base.counters.items():
        b = new.counters[name]
        mark = "more" if b > a * (1 + threshold) else "fewer" if b < a else ""
        rows.append(Row(name, a, b, None, name not in ignored, mark))
    if grown := [f"{row.name} {row.base:,} -> {row.new:,}" for row in rows if row.fails]:
        return Verdict(Exit.SLOWER, f"SLOWER: counters grew: {'; '.join(grown)}", rows)
    verdict = Verdict(Exit.PASS, "PASS: no gated counter grew past the threshold", rows)
    if any(row.gated and row.mark for row in rows):
        verdict.notes.append("Some counts fell: --update the baseline to keep the gain.")
    if added := [name for name in new.counters if name not in base.counters]:
        verdict.notes.append(f"Not gated until you --update the baseline: {', '.join(added)}.")
    return verdict
