"""Run a strong or weak scaling study, or read one from logs, and give its table, CSV and page."""

import argparse
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.drawing import log_results, scale_results
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import log_series
from stoa_perf.reading.files import read_files
from stoa_perf.running import launch, slurm, variants
from stoa_perf.running.study import Run, Study, plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launch.add_deck_arguments(parser)
    parser.add_argument("--ranks", "-n", type=options.counts, metavar="1,2,4")
    parser.add_argument("--repeats", type=options.count, default=3, metavar="N", help="default: 3")
    parser.add_argument("--weak", action="store_true", help="grow the mesh with the ranks")
    parser.add_argument(
        "--variant",
        type=variants.parse,
        action="append",
        default=[],
        metavar="'NAME: ...'",
        help="a curve of its own, with block/key=value, VARIABLE=value, stoa=PATH or "
        "launcher=TEMPLATE; give it once for each",
    )
    parser.add_argument(
        "--logs",
        nargs="+",
        action="extend",
        metavar="FILE=NODES",
        help="run nothing: read finished logs of a Parthenon code or of Stoa",
    )
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        default=Path("scaling"),
        metavar="DIR",
        help="the study's folder (scaling); the same command resumes it",
    )
    launch.add_launcher_arguments(parser)
    slurm.add_arguments(parser)


def launched(study: Study, arguments: argparse.Namespace) -> dict[Run, str]:
    """Each run's command, less the report's name."""
    commands = [study.commands(number) for number in range(len(study.variants))]
    return {
        run: f"{launch.launcher(arguments, run.ranks, study.variants[run.variant].launcher)} "
        f"{commands[run.variant][run.ranks]}"
        for run in study.runs()
    }


def run_pending(study: Study, commands: dict[Run, str], timeout: float | None) -> None:
    """A failure at one rank count, or of one variant, does not cost the others their runs."""
    pending, failures = study.pending(), dict[tuple[int, int], Failure]()
    with text.Progress() as progress:
        for number, run in enumerate(pending, len(commands) - len(pending) + 1):
            if (run.variant, run.ranks) in failures:
                continue
            name = f", {study.variants[run.variant].name}" if len(study.variants) > 1 else ""
            ranks = text.plural(run.ranks, "rank")
            progress.show(text.printable(f"run {number} of {len(commands)}: {ranks}{name}"))
            try:
                launch.measure(commands[run], study.report_path(run), timeout)
            except launch.RunFailure as failure:
                failures[run.variant, run.ranks] = failure
    if failures:
        if len(study.pending()) < len(commands):
            scale_results.publish(study)
        raise next(iter(failures.values()))


def write_jobs(study: Study, commands: dict[Run, str], arguments: argparse.Namespace) -> None:
    """One for each rank count with runs to do, so that the variants meet on the same nodes."""
    for ranks in sorted({run.ranks for run in study.pending()}):
        paths = {study.report_path(run): run for run in commands if run.ranks == ranks}
        lines = {path: launch.with_report(commands[run], path) for path, run in paths.items()}
        slurm.write_job(study.folder, ranks, lines, arguments)
    slurm.print_next_step("scale", "--collect", "--out", str(arguments.out))


def from_logs(arguments: argparse.Namespace) -> Exit:
    if arguments.deck or arguments.ranks or arguments.variant or arguments.slurm:
        raise Failure("--logs runs nothing, so it takes no deck, --ranks, --variant or --slurm")
    if (arguments.out / "study.json").exists():
        raise Failure(f"{arguments.out} holds a study's runs: choose another --out")
    roots, logs = read_files([*arguments.logs, *arguments.words])
    if roots:
        raise Failure(f"{roots[0].file} is a report, not a log: `stoa-perf report` takes those")
    log_results.publish(log_series.gather(logs), arguments.out)
    return Exit.PASS


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.logs:
        return from_logs(arguments)
    if arguments.collect:
        return scale_results.publish(Study.load(arguments.out))
    if not arguments.ranks:
        raise Failure("give the rank counts, as in --ranks 1,2,4")
    slurm.check_arguments(arguments)
    study = plan(
        arguments.out,
        launch.deck_command(arguments),
        arguments.weak,
        arguments.ranks,
        arguments.repeats,
        arguments.variant,
        launch.surroundings(arguments),
    )
    commands = launched(study, arguments)
    (study.folder / "runs").mkdir(parents=True, exist_ok=True)
    study.save()
    if arguments.slurm:
        write_jobs(study, commands, arguments)
        return Exit.PASS
    run_pending(study, commands, arguments.timeout)
    return scale_results.publish(study)
