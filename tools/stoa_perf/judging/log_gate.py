"""The verdict on two sets of logs: one problem, the same time steps, and no slower."""

import argparse
from collections.abc import Sequence

from stoa_perf.exits import Exit
from stoa_perf.judging import gate, log_causes, log_series
from stoa_perf.reading.parthenon_log import ROUNDING, Log, on_common_cycles
from stoa_perf.text import brief


def times(log: Log) -> dict[str, float]:
    return {"total": log.loop, "setup": log.setup, "step": log.step, "rebuild": log.amr}


def refusal(a: Log, b: Log, tolerance: float) -> gate.Verdict | None:
    """Of two logs that have the same lines."""
    both = f"{a.path} and {b.path}"
    if a.facts.simulated != b.facts.simulated:
        return gate.not_comparable(f"of {both}, one is simulated and one real")
    if reason := log_series.other_problem(a, b):
        return gate.not_comparable(f"{both} are of different problems: {reason}")
    lines = list(zip(a.intervals, b.intervals, strict=True))
    for i, j in lines:
        if i.has_rate and j.has_rate and abs(j.zones / i.zones - 1) > ROUNDING:
            cells = f"{brief(i.zones / i.cycles)} cells against {brief(j.zones / j.cycles)}"
            return gate.not_comparable(f"the meshes of {both} differ at cycle {i.cycle}, {cells}")
    for i, j in lines:
        if abs(i.time - j.time) > tolerance * abs(i.time):
            reason = f"{both} reach the times {i.time:.15g} and {j.time:.15g} at cycle {i.cycle}"
            return gate.Verdict(Exit.WRONG_ANSWER, f"WRONG ANSWER: {reason}")
    return None


def judge(base: Sequence[Log], new: Sequence[Log], arguments: argparse.Namespace) -> gate.Verdict:
    count, whole = min(len(base), len(new)), [*base, *new]
    if not (cut := on_common_cycles(whole)):
        return gate.not_comparable("the logs time no cycle in common")
    for log in cut[1:]:
        if refused := refusal(cut[0], log, arguments.tolerance):
            return refused
    sides = cut[: len(base)], cut[len(base) :]
    lines = zip(sides[0][0].intervals, sides[1][0].intervals, strict=True)
    verdict = gate.judge_repeats(
        [(times(a), times(b)) for a, b in zip(*sides, strict=False)],
        [((i.step, i.amr), (j.step, j.amr)) for i, j in lines],
        arguments,
    )
    if len(base) != len(new):
        verdict.notes.append(f"Of {len(base)} and {len(new)} logs, the first {count} pair up.")
    if any(log.cycles > cut[0].cycles for log in whole):
        verdict.notes.append(f"Only the cycles that all the logs time are compared, {cut[0].span}.")
    verdict.notes += [f"{log.path}: {words}" for log in whole for words in log_causes.reported(log)]
    verdict.notes += dict.fromkeys(note for log in whole for note in log.facts.clock_notes())
    end = max(log.intervals[-1].cycle for log in base)
    short = [log for log in new if not log.facts.finished and log.intervals[-1].cycle < end]
    if short and verdict.status == Exit.PASS:  # a run that died must not pass
        verdict.status = Exit.INCONCLUSIVE if arguments.require_verdict else Exit.PASS
        so_far = verdict.summary.partition(": ")[2]
        verdict.summary = f"INCONCLUSIVE: {short[0].path} is cut off; until then, {so_far}"
    return verdict
