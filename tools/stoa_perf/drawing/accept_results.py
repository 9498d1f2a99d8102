"""An acceptance's verdict, as text and as one page."""

import shlex
from collections.abc import Mapping, Sequence

from stoa_perf import text
from stoa_perf.drawing import markup, page, probe, side_by_side
from stoa_perf.drawing.markup import Markup, section, tag
from stoa_perf.exits import Exit
from stoa_perf.judging import gate
from stoa_perf.judging.accept_checks import (
    TIMED,
    Grade,
    Line,
    rebuild_time,
    reports,
    typical,
    whole_probe,
)
from stoa_perf.reading.documents import write_text
from stoa_perf.reading.reports import Report, clock_notes
from stoa_perf.running.trials import PRESETS, Plan

STYLES = {Grade.OK: "good", Grade.UNSURE: "neutral", Grade.LOOK: "mixed"}
EXITS = {Grade.REJECT: Exit.SLOWER, Grade.FAILED: Exit.USAGE, Grade.WRONG: Exit.WRONG_ANSWER}


def verdict(lines: Sequence[Line], worst: Grade) -> str:
    subjects = "; ".join(dict.fromkeys(line.subject for line in lines if line.grade == worst))
    return {
        Grade.OK: "ACCEPTED: the answers are right, and no fault was found.",
        Grade.UNSURE: f"ACCEPTED: the answers are right. Noise leaves doubt in: {subjects}.",
        Grade.LOOK: f"ACCEPTED, WITH FINDINGS: the answers are right, but look at: {subjects}.",
        Grade.REJECT: f"REJECTED: see {subjects}.",
        Grade.FAILED: "FAILED: not every run completed as planned.",
        Grade.WRONG: f"WRONG ANSWER: do not trust this machine or build. See {subjects}.",
    }[worst]


def tiles(runs: Mapping[str, Report]) -> Markup:
    figures = []
    for kind, run in runs.items():
        figures.append((f"{run.rate:.2e}", f"{kind}: zone-cycles a second"))
        if kind in PRESETS:
            figures.append((text.seconds(rebuild_time(run)), f"{kind}: one rebuild"))
    return markup.tiles(figures)


def checks(lines: Sequence[Line]) -> Markup:
    rows = [
        [tag("b", line.grade.name, class_=f"grade {STYLES.get(line.grade, 'bad')}")]
        + [line.subject, line.words]
        for line in lines
    ]
    return section("Checks", markup.table([["", "check", "result"], *rows], "facts checks"))


def then_and_now(plan: Plan, earlier: Plan) -> list[Markup]:
    sections = []
    for kind, subject in TIMED.items():
        old, new = reports(earlier, kind), reports(plan, kind)
        if old and new and not gate.other_clocks([*old, *new]):
            runs = {"earlier": typical(old), "now": typical(new)}
            parts = side_by_side.phase_bars(runs), side_by_side.differences(runs)
            sections.append(section(f"{subject} against {earlier.folder.name}", *parts))
    return sections


def details(plan: Plan, earlier: Plan | None, runs: Mapping[str, Report]) -> list[Markup]:
    presets = {kind: run for kind, run in runs.items() if kind in PRESETS}
    parts = []
    if presets:
        about = "Summit's meshes, rebuilt under each preset. Each bar is the median run."
        bars = side_by_side.phase_bars(presets)
        parts.append(section("The presets", bars, about=about))
    parts += then_and_now(plan, earlier) if earlier else []
    if root := whole_probe(plan):
        parts.append(probe.article(root, whole_probe(earlier) if earlier else None))
    parts += (markup.folded(f"The {kind} run", page.run_article(run)) for kind, run in runs.items())
    commands = [[trial.name, shlex.join(trial.command)] for trial in plan.trials]
    return [*parts, markup.folded("Commands", markup.table([["run", ""], *commands], "facts"))]


def publish(plan: Plan, earlier: Plan | None, lines: Sequence[Line]) -> Exit:
    worst = max(line.grade for line in lines)
    timed = {kind.replace("vibe", "VIBE"): reports(plan, kind) for kind in TIMED}
    runs = {kind: typical(repeats) for kind, repeats in timed.items() if repeats}
    known = [*runs.values(), *reports(plan, "answer")]
    facts = [text.plural(plan.ranks, "rank")]
    for run in known[:1]:
        build = run.build.get("compiler", ""), f"commit {run.build.get('commit')}"
        facts = [*run.machine(), *build, run.started]
    notes, summary = clock_notes(known), verdict(lines, worst)
    title = "Acceptance" + (" (simulated)" if any(run.simulated for run in known) else "")
    body = [
        markup.heading(title, facts, notes),
        tag("p", summary, class_=f"verdict {STYLES.get(worst, 'bad')}"),
        tiles(runs),
        checks(lines),
        *details(plan, earlier, runs),
    ]
    path = plan.folder / "accept.html"
    write_text(path, markup.document(f"Stoa: {title.lower()}", body))
    table = [f"{line.grade.name:7} {line.subject}. {line.words}" for line in lines]
    heading = f"{title}: {', '.join(filter(None, facts))}"
    print(text.printable("\n".join([heading, "", *table, "", *notes, f"Wrote {path}", summary])))
    return EXITS.get(worst, Exit.PASS)
