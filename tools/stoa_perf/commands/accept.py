"""Accept a new machine or MPI library: answers, the probe, legacy against tuned, and VIBE."""

import argparse
import os
import shlex
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.drawing import accept_results
from stoa_perf.exits import Exit, Failure
from stoa_perf.reading.documents import digest
from stoa_perf.running import launch, slurm
from stoa_perf.running.trials import Machine, Plan, Trial, trials

GPU_MEMORY = 8 * 2**30  # a login node cannot ask the GPU


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="block/key=value", help="for every run of stoa")
    parser.add_argument("--ranks", "-n", type=options.count, metavar="N")
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        default=Path("acceptance"),
        metavar="DIR",
        help="the folder for the page and the runs (acceptance); the same command resumes it",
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
    is_gpu = launch.build_facts(stoa).get("back end", "").startswith(("cuda", "hip"))
    sharing = min(arguments.ranks, arguments.ranks_per_node or os.cpu_count() or 1)
    host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 / sharing
    return Machine(arguments.ranks, arguments.memory or (GPU_MEMORY if is_gpu else host), is_gpu)


def make_plan(arguments: argparse.Namespace) -> Plan:
    launch.check_overrides(arguments.words)
    stoa = launch.find_stoa(arguments.stoa)
    probe = launch.find_probe(arguments.probe, stoa)
    runs = trials(machine(arguments, stoa), stoa, probe, arguments.words, arguments.repeats)
    plan = Plan(arguments.out.resolve(), arguments.ranks, digest(Path(stoa)), runs)
    if any((plan.folder / "runs").glob("*.json")) and Plan.load(plan.folder) != plan:
        raise Failure(f"{arguments.out} holds runs of another build or size: choose another --out")
    return plan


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
        lines[path] = line if trial.kind == "probe" else launch.with_report(line, path)
    slurm.write_job(plan.folder, plan.ranks, lines, arguments)
    against = ["--against", str(arguments.against)] if arguments.against else []
    slurm.print_next_step("accept", "--collect", "--out", str(arguments.out), *against)


def run_pending(plan: Plan, arguments: argparse.Namespace) -> dict[str, str]:
    """Returns why each run failed that did. Its repeats are dropped, and the others go on."""
    pending, failures, broken = plan.pending(), {}, set()
    if done := len(plan.trials) - len(pending):
        kept = f"{done} of the {len(plan.trials)} runs in {arguments.out} are kept from before"
        text.aside(f"stoa-perf: warning: {kept}; a new test needs another --out")
    with text.Progress() as progress:
        for number, trial in enumerate(pending, done + 1):
            if tuple(trial.command) in broken:
                continue
            progress.show(f"run {number} of {len(plan.trials)}: {trial.name}")
            line = command(plan, trial, arguments)
            try:
                if trial.kind == "probe":
                    launch.execute(line, arguments.timeout)
                else:
                    launch.measure(line, plan.result(trial), arguments.timeout)
            except launch.RunFailure as failure:
                text.aside(f"stoa-perf: error: {failure}")
                failures[trial.name] = failure.cause
                broken.add(tuple(trial.command))
    return failures


def run(arguments: argparse.Namespace) -> Exit:
    earlier = Plan.load(arguments.against) if arguments.against else None
    if earlier and earlier.folder == arguments.out.resolve():
        raise Failure("--against names the --out folder itself")
    if arguments.collect:
        return accept_results.publish(Plan.load(arguments.out), earlier, {})
    if not arguments.ranks:
        raise Failure("give the number of ranks, as in --ranks 8")
    slurm.check_arguments(arguments)
    launch.launcher(arguments, arguments.ranks)  # refuses a bad template before anything is written
    plan = make_plan(arguments)
    (plan.folder / "runs").mkdir(parents=True, exist_ok=True)
    plan.save()
    if arguments.slurm:
        write_job(plan, arguments)
        return Exit.PASS
    return accept_results.publish(plan, earlier, run_pending(plan, arguments))
