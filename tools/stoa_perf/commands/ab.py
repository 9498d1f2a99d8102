"""Run two builds, MPI libraries or settings in turn, and fail if the new one is slower."""

import argparse
import filecmp
import os
import shlex
import shutil
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.drawing import formats
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate, stats
from stoa_perf.reading.reports import Report
from stoa_perf.running import launch
from stoa_perf.running.pairing import run_pairs

SIDES = ("base", "new")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for side in SIDES:
        parser.add_argument(
            f"--{side}",
            required=True,
            metavar="'CMD'",
            help="a shell command that ends in stoa's arguments",
        )
    parser.add_argument(
        "--time-limit",
        type=options.amount,
        default=85,
        metavar="SECONDS",
        help="when to give a verdict at the latest, once three pairs have run (85)",
    )
    parser.add_argument("--pairs", type=options.count, metavar="N", help="run just this many")
    parser.add_argument(
        "--ranks", "-n", type=options.count, help="put the launcher before both commands"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the reports, in DIR/base and DIR/new"
    )
    gate.add_arguments(parser)
    formats.add_arguments(parser)
    launch.add_launcher_arguments(parser)


def program(command: str) -> str | None:
    """The file that a command runs as stoa: the word before its first flag for a deck."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    flag = next((i for i, word in enumerate(words) if word in ("-i", "-r")), len(words))
    found = (shutil.which(os.path.expanduser(os.path.expandvars(w))) for w in words[:flag][::-1])
    return next(filter(None, found), None)


def run_different_programs(commands: list[str]) -> bool:
    """A report does not show compiler flags or uncommitted edits, but the files do."""
    base, new = map(program, commands)
    return bool(base and new and not filecmp.cmp(base, new, shallow=False))


def collect(commands: list[str], folder: Path, arguments: argparse.Namespace) -> gate.Verdict:
    def run_side(side: int, pair: int) -> Report:
        path = folder / SIDES[side] / f"{pair + 1:04}.json"
        path.parent.mkdir(exist_ok=True)
        return launch.measure(commands[side], path, arguments.timeout)

    base: list[Report] = []
    new: list[Report] = []
    with text.Progress() as progress:
        progress.show("running base and new in turn")
        for a, b in run_pairs(run_side, arguments.time_limit, arguments.pairs):
            base.append(a)
            new.append(b)
            if refused := gate.refusal_of_times([base[0], a], [new[0], b], arguments):
                return refused
            times = gate.series(base, new)
            gate.check_names(arguments.gate, list(times), "--gate")
            gated = [times[name] for name in arguments.gate]
            if not arguments.pairs and stats.is_settled(gated, gate.time_threshold(arguments)):
                break
            so_far = text.change(stats.paired_ratio(gated[0]).value)
            progress.show(f"{text.plural(len(base), 'pair')}: {arguments.gate[0]} {so_far}")
    return gate.judge_pairs(base, new, arguments)


def run(arguments: argparse.Namespace) -> Exit:
    commands = [arguments.base, arguments.new]
    if not all(command.strip() for command in commands):
        raise Failure("--base and --new each need a command")
    if arguments.pairs == 1:
        raise Failure("an interval needs --pairs 2 or more")
    if arguments.launcher and not arguments.ranks:
        raise Failure("--launcher needs --ranks")
    if arguments.keep and any(any((arguments.keep / side).glob("*.json")) for side in SIDES):
        raise Failure(f"{arguments.keep} already holds reports: --keep needs a new folder")
    arguments.different_builds |= run_different_programs(commands)
    if arguments.ranks:
        prefix = launch.launcher(arguments, arguments.ranks)
        commands = [f"{prefix} env {command}" for command in commands]  # for a leading NAME=value
    with launch.workspace(arguments.keep) as folder:
        return formats.publish(collect(commands, folder, arguments), arguments)
