"""Runs as Slurm jobs."""

import argparse
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from stoa_perf.exits import Failure
from stoa_perf.running import launch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("batch jobs")
    group.add_argument("--slurm", action="store_true", help="write jobs in place of running")
    group.add_argument(
        "--sbatch",
        action="append",
        default=[],
        metavar="OPTIONS",
        help="an #SBATCH line, as in --sbatch='-A project -t 20'",
    )
    group.add_argument("--prologue", type=Path, metavar="FILE", help="sourced before the runs")
    group.add_argument(
        "--collect", action="store_true", help="run nothing: sum up the reports in --out"
    )


def check_arguments(arguments: argparse.Namespace) -> None:
    if (arguments.sbatch or arguments.prologue) and not arguments.slurm:
        raise Failure("--sbatch and --prologue need --slurm")
    if arguments.prologue and not arguments.prologue.is_file():
        raise Failure(f"cannot read the prologue {arguments.prologue}")


def output_directive(job: Path) -> list[str]:
    """None for a path that an #SBATCH line cannot hold: Slurm then names the log itself."""
    stem = str(job.with_suffix(""))
    if not stem.isprintable() or {'"', "\\"} & set(stem):
        return []
    return [f'--output="{stem.replace("%", "%%")}.%j.log"']


def write_job(
    folder: Path, ranks: int, commands: Mapping[Path, str], arguments: argparse.Namespace
) -> None:
    """`commands` has the file that each one leaves. Submitted again, a job skips those done."""
    job = folder / "jobs" / f"ranks{ranks}.sbatch"
    size = [f"--ntasks={ranks}"]
    if arguments.ranks_per_node:
        size.append(f"--ntasks-per-node={min(arguments.ranks_per_node, ranks)}")
        size.append(f"--nodes={launch.node_count(arguments, ranks)}")
    own = [line for lines in arguments.sbatch for line in lines.splitlines()]
    directives = [f"--job-name=stoa-{ranks}", *size, *output_directive(job), *own]
    lines = ["#!/bin/bash", *(f"#SBATCH {directive}" for directive in directives)]
    lines.append(f"cd {shlex.quote(str(Path.cwd()))} || exit")
    if arguments.prologue:
        lines.append(f"source {shlex.quote(str(arguments.prologue.resolve()))} || exit")
    lines.append("""is_done() { grep -qs '"status": *"completed"' "$1"; }""")
    lines.append("export SLURM_KILL_BAD_EXIT=1 # or a rank that fails leaves the others waiting")
    lines.append("status=0")
    for path, command in commands.items():
        done = f"is_done {shlex.quote(str(path))}"  # a run that a signal stops exits with 0
        lines.append(f"{done} ||\n  {command}\n{done} || status=1")
    job.parent.mkdir(parents=True, exist_ok=True)
    job.write_bytes(os.fsencode("\n".join([*lines, 'exit "$status"', ""])))
    print(f"sbatch {shlex.quote(str(job))}")


def print_next_step(*words: str) -> None:
    command = shlex.join(["stoa-perf", *words])
    print(f"# Afterwards: {command}".replace("\n", "\n# "))
