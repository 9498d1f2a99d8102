"""Accept a new machine or MPI library: answers, the probe, the presets, and VIBE."""

import argparse
import contextlib
import math
import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.drawing import accept_results, ticket
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import accept_checks
from stoa_perf.reading.documents import digest, write_text
from stoa_perf.running import launch, slurm, tickets
from stoa_perf.running.trials import Machine, Plan, Trial, trials

GPU_MEMORY = 8 * 2**30  # a login node cannot ask the GPU
OWN_KEYS = ("stoa/comm/preset", "stoa/report/file")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="block/key=value", help="for every run of stoa")
    parser.add_argument("--ranks", "-n", type=options.count, metavar="N")
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        default=Path("acceptance"),
        metavar="DIR",
        help="for the page and the runs (acceptance); the same command resumes it if interrupted",
    )
    parser.add_argument("--against", type=Path, metavar="DIR", help="an earlier --out")
    parser.add_argument(
        "--memory",
        type=options.size,
        metavar="SIZE",
        help="what one rank may use, such as 2G (8G of a GPU, or its share of half this host's)",
    )
    parser.add_argument("--repeats", type=options.count, default=3, metavar="N", help="default: 3")
    parser.add_argument("--stoa", metavar="PATH", help="default: beside this tool, or on PATH")
    parser.add_argument("--probe", metavar="PATH", help="default: the stoa-probe beside stoa")
    launch.add_launcher_arguments(parser)
    slurm.add_arguments(parser)


def machine(arguments: argparse.Namespace, stoa: str) -> Machine:
    """From totals, not from what is free just now: two acceptances must get the same sizes."""
    facts = launch.build_facts(stoa)
    is_gpu = facts.get("back end", "").startswith(("cuda", "hip"))
    sharing = min(arguments.ranks, arguments.ranks_per_node or os.cpu_count() or 1)
    host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 / sharing
    memory = arguments.memory or (GPU_MEMORY if is_gpu else host)
    # The programs must notice a hang before --timeout ends them, as only they can say where it is.
    patience = math.ceil(min(30 + arguments.ranks / 50, (arguments.timeout or math.inf) / 3))
    return Machine(arguments.ranks, memory, is_gpu, patience * ("SMPI" not in facts.get("MPI", "")))


def make_plan(arguments: argparse.Namespace) -> Plan:
    launch.check_overrides(arguments.words)
    for key in (word.partition("=")[0].strip().lower() for word in arguments.words):
        if key in OWN_KEYS:
            raise Failure(f"accept sets {key} itself, for each of its runs")
    stoa = launch.find_stoa(arguments.stoa)
    probe = launch.find_probe(arguments.probe, stoa)
    runs = trials(machine(arguments, stoa), stoa, probe, arguments.words, arguments.repeats)
    around = {} if arguments.slurm else launch.surroundings(arguments)
    return Plan(arguments.out.resolve(), arguments.ranks, digest(Path(stoa)), runs, around)


def set_aside(plan: Plan, reason: str) -> None:
    """The folder's runs become an acceptance of their own, in place of the one before them."""
    earlier = plan.folder / "earlier"
    if (earlier / "accept.json").exists():
        shutil.rmtree(earlier)
    earlier.mkdir()
    for name in ("accept.json", "accept.html", "runs", "tickets"):
        if (plan.folder / name).exists():
            (plan.folder / name).rename(earlier / name)
    text.aside(f"Running everything again, as {reason}. The stored runs are now in {earlier}")
    prepare(plan)


def prepare(plan: Plan) -> None:
    """Stored runs are kept only to finish an interrupted acceptance of the same setting."""
    if any((plan.folder / "runs").glob("*.json")):
        old = Plan.load(plan.folder)
        if replace(old, surroundings=plan.surroundings) != plan:
            raise Failure(
                f"{plan.folder} holds runs of another build or size: choose another --out"
            )
        sides = old.surroundings, plan.surroundings
        changed = sorted({name for name, _ in sides[0].items() ^ sides[1].items()}) * all(sides)
        if all(old.failure(trial).exists() for trial in old.pending()):
            return set_aside(plan, "that acceptance is over")
        if changed:
            return set_aside(plan, f"{', '.join(changed)} changed")
    (plan.folder / "runs").mkdir(parents=True, exist_ok=True)
    plan.save()


def command(plan: Plan, trial: Trial, arguments: argparse.Namespace) -> str:
    """Less the name of stoa's report."""
    place = ["-d", str(plan.outputs(trial))]
    if trial.kind == "probe":
        place = ["--json", str(plan.result(trial))]
    return f"{launch.launcher(arguments, plan.ranks)} {shlex.join([*trial.command, *place])}"


def write_job(plan: Plan, arguments: argparse.Namespace) -> None:
    lines = {}
    for trial in plan.trials:
        line, path = command(plan, trial, arguments), plan.result(trial)
        line = line if trial.kind == "probe" else launch.with_report(line, path)
        log, failure = (
            shlex.quote(str(p))
            for p in (plan.failure(trial).with_suffix(".log"), plan.failure(trial))
        )
        lines[path] = f"{{ rm -f {failure}; {line} >{log} 2>&1 || ! cp {log} {failure}; }}"
    slurm.write_job(plan.folder, plan.ranks, lines, arguments)
    against = ["--against", str(arguments.against)] if arguments.against else []
    slurm.print_next_step("accept", "--collect", "--out", str(arguments.out), *against)


def execute(plan: Plan, trial: Trial, arguments: argparse.Namespace) -> None:
    line = command(plan, trial, arguments)
    plan.failure(trial).unlink(missing_ok=True)
    plan.result(trial).unlink(missing_ok=True)
    try:
        if trial.kind == "probe":
            launch.execute(line, arguments.timeout)
        else:
            launch.measure(line, plan.result(trial), arguments.timeout)
    except launch.RunFailure as failure:
        write_text(plan.failure(trial), f"{failure.cause}\n{failure.output}")
        if trial.kind != "probe" or not plan.status(trial):
            text.aside(f"stoa-perf: error: {failure}")
        if trial.kind != "probe" and not failure.refused and not failure.before_stoa:
            record_failure(plan, trial, arguments)


def record_failure(plan: Plan, trial: Trial, arguments: argparse.Namespace) -> None:
    """For a ticket. One is enough, as each hang takes its time."""
    if any(plan.recording(other).exists() for other in plan.trials):
        return
    with contextlib.suppress(Failure):
        recorder = [launch.find_recorder(trial.command[0]), "-o", str(plan.recording(trial))]
        recorded = replace(trial, command=[*recorder, *trial.command, "stoa/report/file=none"])
        launch.execute(command(plan, recorded, arguments), arguments.timeout)


def run_pending(plan: Plan, arguments: argparse.Namespace) -> None:
    """The repeats of a run that fails are dropped, and the others go on."""
    if len(plan.pending()) < len(plan.trials):
        # Only a run shows which library the ranks get, and which variables.
        execute(plan, plan.trials[0], arguments)
        if changes := accept_checks.other_settings(plan):
            set_aside(plan, f"the setting changed ({changes})")
    pending, failures = plan.pending(), dict[tuple[str, ...], Path]()
    if done := len(plan.trials) - len(pending):
        text.aside(f"{done} of the {len(plan.trials)} runs in {arguments.out} are kept from before")
    with text.Progress() as progress:
        for number, trial in enumerate(pending, done + 1):
            if failure := failures.get(tuple(trial.command)):
                shutil.copyfile(failure, plan.failure(trial))
                continue
            progress.show(f"run {number} of {len(plan.trials)}: {trial.name}")
            execute(plan, trial, arguments)
            if plan.failure(trial).exists():
                failures[tuple(trial.command)] = plan.failure(trial)


def publish(plan: Plan, earlier: Plan | None, arguments: argparse.Namespace) -> Exit:
    """Writes the tickets that need no further run, and then the verdict."""
    lines, count = accept_checks.all_lines(plan, earlier), 0
    for place, line in enumerate(lines):
        if line.fault or line.recording:
            count += 1
            folder = plan.folder / "tickets" / str(count)
            with contextlib.suppress(Failure):  # a run that died early leaves no whole recording
                found = tickets.of_line(line, arguments)
                ticket.write_programs(found, folder)
                ticket.write_letter(found, folder)
                lines[place] = replace(line, words=f"{line.words} Ticket: tickets/{count}")
    return accept_results.publish(plan, earlier, lines)


def run(arguments: argparse.Namespace) -> Exit:
    earlier = Plan.load(arguments.against) if arguments.against else None
    if earlier and earlier.folder == arguments.out.resolve():
        raise Failure("--against names the --out folder itself")
    if arguments.collect:
        return publish(Plan.load(arguments.out), earlier, arguments)
    if not arguments.ranks:
        raise Failure("give the number of ranks, as in --ranks 8")
    slurm.check_arguments(arguments)
    launch.launcher(arguments, arguments.ranks)  # refuses a bad template before anything is written
    plan = make_plan(arguments)
    if earlier and earlier.folder == plan.folder / "earlier":
        raise Failure(f"a new run replaces {arguments.against}: move it, or add --collect")
    prepare(plan)
    if arguments.slurm:
        write_job(plan, arguments)
        return Exit.PASS
    run_pending(plan, arguments)
    return publish(plan, earlier, arguments)
