"""What each part of an acceptance shows. Every check gives lines for the verdict's table."""

import argparse
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from stoa_perf import places, text
from stoa_perf.drawing import probe
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import answers, diagnose, gate, probe_gate
from stoa_perf.judging.finding import FIRST_EXCHANGE, Finding
from stoa_perf.reading.documents import Node, read_document
from stoa_perf.reading.reports import Report, read_report
from stoa_perf.running.trials import Plan

TIMED = {"tuned": "Tuned rebuilds", "legacy": "Legacy rebuilds", "vibe": "VIBE"}
SERIOUS = 0.2  # of the time loop: a diagnosis that costs less does not reach the verdict
NOISY = 0.15  # the range of the repeats, over their median


class Grade(IntEnum):
    """The worst decides the verdict."""

    OK = 0
    UNSURE = 1
    LOOK = 2
    FAILED = 3
    WRONG = 4


@dataclass(frozen=True)
class Line:
    grade: Grade
    subject: str
    words: str


def reports(plan: Plan, kind: str) -> list[Report]:
    return [read_report(plan.result(trial)) for trial in plan.finished(kind)]


def typical(runs: Sequence[Report]) -> Report:
    return sorted(runs, key=lambda run: run.total)[(len(runs) - 1) // 2]


def rebuild_time(run: Report) -> float:
    return run.amr / max(len(run.rebuilds), 1)


def unfinished(plan: Plan, failures: Mapping[str, str]) -> Iterator[Line]:
    causes: dict[str, list[str]] = {}
    for trial in plan.pending():
        cause = failures.get(trial.name) or plan.status(trial) or "has not run, or left no result"
        causes.setdefault(cause, []).append(trial.name)
    for cause, names in causes.items():
        yield Line(Grade.FAILED, "Runs", f"{', '.join(names)}: {cause}")
    counts = {run.ranks for kind in ("answer", *TIMED) for run in reports(plan, kind)}
    if others := counts - {plan.ranks}:
        words = f"They ran on {text.plural(min(others), 'rank')}, not {plan.ranks}: "
        yield Line(Grade.FAILED, "Runs", words + "does the launcher belong to stoa's MPI?")


def known_answers(plan: Plan) -> Iterator[Line]:
    for trial, run in zip(plan.finished("answer"), reports(plan, "answer"), strict=True):
        reference = places.REFERENCES / f"{trial.name}.hst"
        history = plan.outputs(trial) / f"{run.name}.out0.hst"
        subject = f"Answer: {trial.name}"
        try:
            right, words = answers.check(reference, history, run.last_cycle, trial.tiles)
        except Failure as failure:
            yield Line(Grade.FAILED, subject, str(failure))
            continue
        peer = "VIBE" if run.package == "burgers" else "AthenaPK"
        words = f"Against {peer}, over {text.plural(run.last_cycle, 'cycle')}: {words}."
        yield Line(Grade.OK if right else Grade.WRONG, subject, words)


def same_answers(plan: Plan) -> Iterator[Line]:
    for subject, kinds in (("legacy and tuned", ("tuned", "legacy")), ("VIBE", ("vibe",))):
        runs = [run for kind in kinds for run in reports(plan, kind)]
        if odd := [run for run in runs if run.hash != runs[0].hash]:
            words = f"{odd[0].path.name} and {runs[0].path.name} differ in their state_hash."
            yield Line(Grade.WRONG, f"Answer: {subject}", words)
        elif len(runs) > 1:
            yield Line(Grade.OK, f"Answer: {subject}", f"All {len(runs)} runs give one state_hash.")


def probe_files(plan: Plan) -> list[Node]:
    return [read_document(plan.result(trial)) for trial in plan.finished("probe")]


def probe_findings(plan: Plan) -> Iterator[Line]:
    for root in probe_files(plan):
        for subject, found, otherwise in (
            ("Probe: cliffs", list(map(probe.cliff, root["cliffs"].items())), "None was found."),
            ("Probe: first use", probe.slow_first_uses(root), "It is not slow."),
        ):
            more = f" And {len(found) - 1} more." if len(found) > 1 else ""
            grade, words = (Grade.LOOK, found[0] + more) if found else (Grade.OK, otherwise)
            yield Line(grade, subject, words)


def presets(plan: Plan) -> Iterator[Line]:
    sides = reports(plan, "legacy"), reports(plan, "tuned")
    if not all(sides):
        return
    legacy, tuned = map(typical, sides)
    step = statistics.median([cycle.step for cycle in tuned.cycles] or [0])
    words = (
        f"A rebuild takes {text.seconds(rebuild_time(legacy))} the legacy way and "
        f"{text.seconds(rebuild_time(tuned))} tuned, beside a tuned step of {text.seconds(step)}."
    )
    if min(legacy.rate, tuned.rate) > 0:
        words += f" In all, tuned is {text.faster(tuned.rate / legacy.rate)}."
    behind = min(run.total for run in sides[1]) > 1.1 * max(run.total for run in sides[0])
    yield Line(Grade.LOOK if behind else Grade.OK, "Legacy against tuned", words)


def vibe(plan: Plan) -> Iterator[Line]:
    if runs := reports(plan, "vibe"):
        run = typical(runs)
        side, levels = (run.config.get(f"parthenon/mesh/{key}") for key in ("nx1", "numlevel"))
        words = (
            f"{run.rate:.2e} zone-cycles a second, on a root grid of {side}^3 cells with numlevel "
            f"= {levels}, over {run.last_cycle} of the benchmark's 250 cycles."
        )
        yield Line(Grade.OK, "VIBE", words)


def is_serious(finding: Finding, run: Report, kind: str) -> bool:
    """Legacy is slow by design, so only Summit's own fault, a slow first exchange, counts there."""
    if finding.phases and finding.phases[0] in FIRST_EXCHANGE and finding.cost > run.amr / 2:
        return True
    return kind != "legacy" and finding.cost > SERIOUS * run.loop


def faults(plan: Plan) -> Iterator[Line]:
    """What `explain` finds in every repeat."""
    for kind, subject in TIMED.items():
        runs = reports(plan, kind)
        causes = [
            {f.cause: f for f in diagnose.findings(run) if is_serious(f, run, kind)} for run in runs
        ]
        for cause, finding in causes[0].items() if causes else ():
            if all(cause in others for others in causes):
                cost = f"{text.share(finding.cost, runs[0].loop)} of the loop"
                words = f"{cause}: {cost} in runs/{runs[0].path.name}. {finding.evidence}"
                yield Line(Grade.LOOK, subject, f"{words} {finding.advice}")


def noise(plan: Plan) -> Iterator[Line]:
    for kind, subject in TIMED.items():
        totals = [run.total for run in reports(plan, kind)]
        if totals and max(totals) - min(totals) > NOISY * statistics.median(totals):
            ends = f"{text.seconds(min(totals))} to {text.seconds(max(totals))}"
            yield Line(Grade.UNSURE, subject, f"The repeats took {ends}: is the machine shared?")


def held_against(plan: Plan, earlier: Plan, kind: str) -> gate.Verdict | None:
    """As `compare` would judge them."""
    base, new = reports(earlier, kind), reports(plan, kind)
    count = min(len(base), len(new))
    if not new:
        return None
    if not base:
        return gate.not_comparable(f"{earlier.folder} has no such run")
    rules = argparse.Namespace(
        gate=["total"],
        threshold=None,
        require_verdict=True,
        different_builds=True,
        # VIBE's weights jump at ties, which another processor's round-off may break otherwise.
        tolerance=1e-2 if kind == "vibe" else answers.TOLERANCE,
    )
    verdict = gate.refusal_of_times(base, new, rules)
    if not verdict and count == 1:
        ratio = text.change(new[0].total / base[0].total)
        return gate.Verdict(Exit.INCONCLUSIVE, f"INCONCLUSIVE: total {ratio}, from one run")
    return verdict or gate.judge_pairs(base[:count], new[:count], rules)


def changes(plan: Plan, earlier: Plan) -> Iterator[Line]:
    grades = {Exit.PASS: Grade.OK, Exit.SLOWER: Grade.LOOK, Exit.WRONG_ANSWER: Grade.WRONG}
    verdicts = {subject: held_against(plan, earlier, kind) for kind, subject in TIMED.items()}
    base, new = probe_files(earlier), probe_files(plan)
    if base and new:
        # One probe a side shows no less than a factor of two.
        rules = argparse.Namespace(threshold=1, noise=0.5, require_verdict=True)
        verdicts["Probe"] = probe_gate.judge(base, new, rules)
    for subject, verdict in verdicts.items():
        if verdict:
            grade = grades.get(verdict.status, Grade.UNSURE)
            yield Line(grade, f"{subject} against {earlier.folder.name}", verdict.summary)


def all_lines(plan: Plan, earlier: Plan | None, failures: Mapping[str, str]) -> list[Line]:
    lines = list(unfinished(plan, failures))
    for check in (known_answers, same_answers, probe_findings, presets, vibe, faults, noise):
        lines += check(plan)
    return lines + (list(changes(plan, earlier)) if earlier else [])
