"""Write a folder for a vendor: the finding, and an MPI-only C program that repeats it."""

import argparse
from pathlib import Path

from stoa_perf.drawing import ticket as letters
from stoa_perf.drawing.ticket import Ticket
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import accept_checks, probe_faults, probe_gate
from stoa_perf.reading.documents import Node, read_document
from stoa_perf.reading.recordings import read_recording
from stoa_perf.reading.reports import is_probe
from stoa_perf.running import launch, reproducer, tickets
from stoa_perf.running.trials import Plan
from stoa_perf.text import aside, printable

LONGEST_RUN = 300  # seconds, for a ticket's program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a recording, an acceptance's folder, a file of stoa-probe, or reports",
    )
    parser.add_argument("--against", type=Path, metavar="PATH", help="a good run, of the same kind")
    parser.add_argument(
        "--out", "-o", type=Path, default=Path("ticket"), metavar="DIR", help="default: ticket"
    )
    parser.add_argument("--stoa", metavar="PATH", help="default: beside this tool, or on PATH")
    parser.add_argument(
        "--mpicc", default="mpicc", metavar="COMMAND", help="to try the program with, or none"
    )
    launch.add_launcher_arguments(parser)


def of_files(roots: list[Node], good: Node | None, arguments: argparse.Namespace) -> list[Ticket]:
    reports = [root for root in roots if not is_probe(root)]
    if good and is_probe(good) == bool(reports):
        raise Failure(f"{good.file} is not of the same kind as {roots[0].file}")
    if not reports:
        found = [
            letters.of_fault(f, root)
            for root in roots
            for f in probe_faults.faults(root, "hangs or aborts.")
        ]
        slower = probe_gate.slowest(good, roots[0]) if good else None
        return [letters.of_fault(slower, roots[0], good)] + found if slower else found
    slow, *others = sorted(reports, key=tickets.badness, reverse=True)
    ticket = tickets.of_reports(slow, [*([good] if good else []), *others[::-1]], arguments)
    tickets.enclose(ticket, [*roots, *([good] if good else [])])
    return [ticket]


def of_folder(folder: Path, good: Path | None, arguments: argparse.Namespace) -> list[Ticket]:
    if not (folder / "accept.json").exists():
        return [
            tickets.of_recording(read_recording(folder), read_recording(good) if good else None)
        ]
    plan = Plan.load(folder)
    arguments.stoa = arguments.stoa or plan.trials[0].command[0]
    lines = accept_checks.all_lines(plan, Plan.load(good) if good else None)
    lines = sorted(
        (line for line in lines if line.files or line.recording), key=lambda line: -line.grade
    )
    return [tickets.of_line(line, arguments) for line in lines]


def try_programs(ticket: Ticket, folder: Path, arguments: argparse.Namespace) -> None:
    """What a program prints counts only if it ran on the library that its side had."""
    for side in ticket.sides():
        if not side.pattern or arguments.mpicc == "none":
            continue
        try:
            start = tickets.prefix(arguments, side, ticket.sides())
            path, limit = folder / f"{side.program}.c", arguments.timeout or LONGEST_RUN
            printed = reproducer.output(path, arguments.mpicc, start, limit)
            heading = f"# {side.ranks} ranks; {side.library}"
            if " ".join(heading.split()) not in " ".join(printed.split()):
                raise Failure(
                    f"--mpicc and --launcher did not give {side.ranks} ranks of {side.library}"
                )
            side.printed = "\n".join(printed.splitlines()[-80:])
        except Failure as failure:
            aside(f"stoa-perf: warning: the ticket lacks {side.program}.c's output: {failure}")


def run(arguments: argparse.Namespace) -> Exit:
    paths, good = arguments.paths, arguments.against
    if not any(path.is_dir() for path in paths):
        roots = list(map(read_document, paths))
        found = of_files(roots, read_document(good) if good else None, arguments)
    elif len(paths) == 1:
        found = of_folder(paths[0], good, arguments)
    else:
        raise Failure("give one folder, and any other with --against")
    if not found:
        raise Failure(f"{paths[0]} shows no fault to write a ticket for")
    for number, ticket in enumerate(found, 1):
        folder = arguments.out / str(number) if number > 1 else arguments.out
        letters.write_programs(ticket, folder)
        try_programs(ticket, folder, arguments)
        letters.write_letter(ticket, folder)
        print(printable(f"{ticket.title}. Wrote {folder / 'ticket.md'}"))
    print("Read it before you send the folder: it names hosts and variables.")
    return Exit.PASS
