"""What each part of an acceptance shows. Every check gives lines for the verdict's table."""

import argparse
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from stoa_perf import places, text
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import answers, diagnose, gate, probe_faults, probe_gate
from stoa_perf.judging.finding import COLLECTIVES, FIRST_EXCHANGE, GHOST_MESSAGES, Finding
from stoa_perf.judging.probe_faults import Fault, Kind
from stoa_perf.reading.documents import Node, read_document, read_text
from stoa_perf.reading.recordings import is_recording
from stoa_perf.reading.reports import Report, read_report
from stoa_perf.running.launch import BANNER
from stoa_perf.running.trials import PRESETS, Plan, Trial

TIMED = {preset: f"{preset.capitalize()} rebuilds" for preset in PRESETS}
TIMED |= {"vibe": "VIBE", "vibe-parthenon": "VIBE with Parthenon's messages"}
IN_MPI = (
    *GHOST_MESSAGES,
    *COLLECTIVES,
    "rebuild/requests",
    "rebuild/migrate",
    "step/flux_correction",
)
SERIOUS = 0.2  # of the time loop: a diagnosis that costs less does not reach the verdict
COARSE_SOAK = 256  # bytes a call: real leaks are of a few hundred, and a crowded machine hides them
LAST_WORDS = r"(?i)assert|fatal|abort|signal|MPI_ERR|error occurred"
NOISY = 0.15  # the range of the repeats, over their median


class Grade(IntEnum):
    """The worst decides the verdict."""

    OK = 0
    UNSURE = 1
    LOOK = 2
    REJECT = 3
    FAILED = 4
    WRONG = 5


GRADES = {Kind.LEAK: Grade.REJECT, Kind.STOPPED: Grade.REJECT, Kind.WRONG: Grade.WRONG}


@dataclass(frozen=True)
class Line:
    grade: Grade
    subject: str
    words: str
    # What a ticket would rest on. The files are of the run, and then of an earlier one.
    files: Sequence[Node] = ()
    fault: Fault | None = None
    recording: Path | None = None


def reports(plan: Plan, kind: str) -> list[Report]:
    return [read_report(plan.result(trial)) for trial in plan.finished(kind)]


def typical(runs: Sequence[Report]) -> Report:
    return sorted(runs, key=lambda run: run.total)[(len(runs) - 1) // 2]


def rebuild_time(run: Report) -> float:
    return run.amr / max(run.rebuild_count, 1)


def ending(plan: Plan, trial: Trial) -> str:
    """How a run failed, as it goes on from "The library"; empty if it did not."""
    if not plan.failure(trial).exists():
        return ""
    output = read_text(plan.failure(trial))
    if re.search("--timeout|error: timeout", output):
        return "hangs."
    lines = (line.strip() for line in output.splitlines())
    said = next((line for line in lines if re.search(LAST_WORDS, line)), "")
    return f"aborts: {said[:200].rstrip('.')}." if said else "aborts."


def probe_file(plan: Plan, trial: Trial) -> Node | None:
    return read_document(plan.result(trial)) if plan.status(trial) else None


def probe_faults_of(plan: Plan, trial: Trial) -> list[Fault]:
    root = probe_file(plan, trial) if trial.kind == "probe" else None
    return probe_faults.faults(root, ending(plan, trial)) if root else []


def unfinished(plan: Plan) -> Iterator[Line]:
    """A hang or an abort is a finding on the library. Other failures leave no verdict on it."""
    causes: dict[tuple[Grade, str], list[Trial]] = {}
    for trial in plan.pending():
        if any(fault.row.place == "running" for fault in probe_faults_of(plan, trial)):
            continue
        output = read_text(plan.failure(trial)) if plan.failure(trial).exists() else ""
        own = re.findall("^stoa(?:-probe)?: error: (.*)", output, re.MULTILINE)
        cause, grade = (
            own[0] if own else output.partition("\n")[0] or plan.status(trial),
            Grade.FAILED,
        )
        if cause.startswith("timeout: "):
            cause, grade = (
                f"it hangs: {cause.removeprefix('timeout: ').rsplit('; ', 1)[0]}.",
                Grade.REJECT,
            )
        elif not own and BANNER in output and "--timeout" not in cause:
            cause, grade = f"it {ending(plan, trial)}", Grade.REJECT
        causes.setdefault((grade, cause or "has not run, or left no result"), []).append(trial)
    for (grade, cause), trials in causes.items():
        recording = next(filter(is_recording, map(plan.recording, trials)), None)
        names = ", ".join(trial.name for trial in trials)
        subject = "Runs" if grade == Grade.FAILED else "A hang or an abort"
        yield Line(grade, subject, f"{names}: {cause}", recording=recording)
    if changes := other_settings(plan):
        yield Line(Grade.FAILED, "Runs", f"They are not of one setting: {changes}.")
    counts = {run.ranks for kind in ("answer", *TIMED) for run in reports(plan, kind)}
    if others := counts - {plan.ranks}:
        words = f"They ran on {text.plural(min(others), 'rank')}, not {plan.ranks}: "
        yield Line(Grade.FAILED, "Runs", words + "does the launcher belong to stoa's MPI?")


def other_settings(plan: Plan) -> str:
    """What differs between the libraries and variables that the runs of stoa saw."""
    runs = [run for kind in ("answer", *TIMED) for run in reports(plan, kind)]
    seen = [run.variables | {"library": run.build.get("mpi_library", "")} for run in runs]
    # A launcher may give each job a value of its own.
    own = {name for name in (seen or [{}])[0] if len({s.get(name) for s in seen}) == len(seen) > 2}
    seen = [{name: value for name, value in s.items() if name not in own} for s in seen]
    return next(filter(None, (gate.differences(seen[0], other) for other in seen)), "")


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


def mesh(run: Report) -> str:
    """Parthenon's buffers may leave room only for a smaller one."""
    side, levels = (run.config.get(f"parthenon/mesh/{key}") for key in ("nx1", "numlevel"))
    return f"a root grid of {side}^3 cells with numlevel = {levels}"


def same_answers(plan: Plan) -> Iterator[Line]:
    for subject, kinds in (("the presets", PRESETS), ("VIBE", ("vibe", "vibe-parthenon"))):
        runs = [run for kind in kinds for run in reports(plan, kind)]
        first = {mesh(run): run for run in reversed(runs)}
        if odd := [run for run in runs if run.hash != first[mesh(run)].hash]:
            names = f"{odd[0].path.name} and {first[mesh(odd[0])].path.name}"
            yield Line(Grade.WRONG, f"Answer: {subject}", f"{names} differ in their state_hash.")
        elif len(runs) > len(first):
            words = f"All {len(runs)} runs give one state_hash" + " for each mesh" * (
                len(first) > 1
            )
            yield Line(Grade.OK, f"Answer: {subject}", f"{words}.")


def whole_probe(plan: Plan) -> Node | None:
    """All the parts' rows, as one file."""
    roots = [root for t in plan.trials if t.kind == "probe" and (root := probe_file(plan, t))]
    if not roots:
        return None
    whole = roots[0].value | {"status": "completed", "running": None}
    for name, value in roots[0].value.items():
        if isinstance(value, list):
            whole[name] = [row.value for root in roots for row in root[name].items()]
    whole["requests_held"] = max(root["requests_held"].value or 0 for root in roots)
    return Node(whole, plan.folder / "runs" / "probe.json")


def subject_of(fault: Fault) -> str:
    """A call that leaks with both sizes of message is one finding."""
    return fault.row["call"].text() if fault.kind == Kind.LEAK else fault.words


def probe_findings(plan: Plan) -> Iterator[Line]:
    root = whole_probe(plan)
    if not root:
        return
    found = [fault for trial in plan.trials for fault in probe_faults_of(plan, trial)]
    slight = {
        row["call"].text(): f" {row['call'].text()} keeps {leaked:.0f} bytes in each rebuild."
        for row in root["soak"].items()
        if (leaked := probe_faults.leaked(row))
    }
    turns = [r["turns"].integer() for r in root["soak"].items() if not probe_faults.rebuilds(r)]
    least = probe_faults.LEAST_GROWTH / min(turns, default=1)
    resolution = f"In an exchange, {least:,.0f} bytes each time would have shown."
    calls = len({row["call"].text() for row in root["soak"].items()})
    held = f"A rank held {root['requests_held'].integer():,} requests at once."
    costs = [words for words, _, _ in probe_faults.floods(root)]
    sound = {
        Kind.LEAK: f"None in {calls} calls. {resolution}{''.join(slight.values())}" * bool(calls),
        Kind.MATCHING: " ".join(costs),
        Kind.LIMIT: f"None was met. {held}" * bool(costs),
        Kind.CLIFF: "None was found." * bool(root["sizes"].items()),
        Kind.FIRST_USE: "It is not slow." * bool(root["first_use"].items()),
    }
    for kind in Kind:
        subject = f"Probe: {kind.value}"
        faults = list({subject_of(f): f for f in found if f.kind == kind}.values())
        shown = faults[:1] if kind in (Kind.CLIFF, Kind.FIRST_USE) else faults
        more = f" And {len(faults) - len(shown)} more." * (len(faults) > len(shown))
        for fault in shown:
            yield Line(GRADES.get(kind, Grade.LOOK), subject, fault.words + more, [root], fault)
        if not faults and sound.get(kind):
            coarse = kind == Kind.LEAK and least > COARSE_SOAK
            yield Line(Grade.UNSURE if coarse else Grade.OK, subject, sound[kind])


def presets(plan: Plan) -> Iterator[Line]:
    sides = reports(plan, "legacy"), reports(plan, "tuned")
    if not all(sides):
        return
    legacy, tuned = map(typical, sides)
    step = statistics.median([cycle.step for cycle in tuned.cycles] or [0])
    words = (
        f"A rebuild takes {text.seconds(rebuild_time(legacy))} the legacy way and "
        f"{text.seconds(rebuild_time(tuned))} tuned, beside a tuned step of {text.seconds(step)}."
        if tuned.rebuild_count
        else "The mesh did not change in so few cycles, so no rebuild was timed."
    )
    if min(legacy.rate, tuned.rate) > 0:
        words += f" In all, tuned is {text.faster(tuned.rate / legacy.rate)}."
    if tuned.rebuild_count and (others := reports(plan, "parthenon")):
        each = text.seconds(rebuild_time(typical(others)))
        words += f" With Parthenon's messages, a rebuild takes {each}"
        words += ", in smaller blocks." if mesh(others[0]) != mesh(tuned) else "."
    behind = min(run.total for run in sides[1]) > 1.1 * max(run.total for run in sides[0])
    yield Line(Grade.LOOK if behind else Grade.OK, "Legacy against tuned", words)


def vibe(plan: Plan) -> Iterator[Line]:
    if runs := reports(plan, "vibe"):
        run = typical(runs)
        words = (
            f"{run.rate:.2e} zone-cycles a second, on {mesh(run)}, over {run.last_cycle} of the "
            "benchmark's 250 cycles."
        )
        if others := reports(plan, "vibe-parthenon"):
            words += f" With Parthenon's messages, {typical(others).rate:.2e}"
            words += f", on {mesh(others[0])}." if mesh(others[0]) != mesh(run) else "."
        yield Line(Grade.OK, "VIBE", words)


def is_serious(finding: Finding, run: Report, kind: str) -> bool:
    """The other presets are slow by design, so only a slow first exchange counts there."""
    if finding.phases and finding.phases[0] in FIRST_EXCHANGE and finding.cost > run.amr / 2:
        return True
    if finding.cause.startswith("One phase") and finding.phases[0] not in IN_MPI:
        return False  # a rank's own work, whose share says nothing of the machine
    return kind in ("tuned", "vibe") and finding.cost > SERIOUS * run.loop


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
                files = [read_document(runs[0].path)]
                yield Line(Grade.LOOK, subject, f"{words} {finding.advice}", files)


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
    if not new or all(trial.kind != kind for trial in earlier.trials):
        return None
    if not base:
        return gate.not_comparable(f"{earlier.folder} has no such run")
    rules = argparse.Namespace(
        gate=["total"],
        threshold=None,
        require_verdict=True,
        different_builds=True,
        # VIBE's weights jump at ties, which another processor's round-off may break otherwise.
        tolerance=1e-2 if kind.startswith("vibe") else answers.TOLERANCE,
    )
    verdict = gate.refusal_of_times(base, new, rules)
    if not verdict and count == 1:
        ratio = text.change(new[0].total / base[0].total)
        return gate.Verdict(Exit.INCONCLUSIVE, f"INCONCLUSIVE: total {ratio}, from one run")
    return verdict or gate.judge_pairs(base[:count], new[:count], rules)


def changes(plan: Plan, earlier: Plan) -> Iterator[Line]:
    grades = {Exit.PASS: Grade.OK, Exit.SLOWER: Grade.REJECT, Exit.WRONG_ANSWER: Grade.WRONG}

    def line(subject: str, verdict: gate.Verdict, *files: Node, fault: Fault | None = None) -> Line:
        grade, name = grades.get(verdict.status, Grade.UNSURE), earlier.folder.name
        return Line(grade, f"{subject} against {name}", verdict.summary, files, fault)

    for kind, subject in TIMED.items():
        verdict = held_against(plan, earlier, kind)
        if verdict and verdict.status == Exit.SLOWER:
            runs = (typical(reports(side, kind)) for side in (plan, earlier))
            yield line(subject, verdict, *(read_document(run.path) for run in runs))
        elif verdict:
            yield line(subject, verdict)
    base, new = whole_probe(earlier), whole_probe(plan)
    if base and new:
        rules = argparse.Namespace(threshold=None, noise=None, require_verdict=False)
        verdict = probe_gate.judge([base], [new], rules)
        if verdict.status == Exit.PASS:
            verdict.summary = "No case takes three times as long, which one run a side could show."
        fault = probe_gate.slowest(base, new) if verdict.status == Exit.SLOWER else None
        yield line("Probe", verdict, *([new, base] if fault else []), fault=fault)


def all_lines(plan: Plan, earlier: Plan | None) -> list[Line]:
    checks = unfinished, known_answers, same_answers, probe_findings, presets, vibe, faults, noise
    lines = [line for check in checks for line in check(plan)]
    return lines + (list(changes(plan, earlier)) if earlier else [])
