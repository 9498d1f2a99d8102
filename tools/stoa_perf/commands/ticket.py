"""Write a folder for a vendor: the finding, and an MPI-only C program that repeats its pattern."""

import argparse
import json
import shlex
import textwrap
from pathlib import Path

from stoa_perf.commands.explain import explain_report
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import diagnose, gate
from stoa_perf.judging.finding import Finding
from stoa_perf.reading.documents import read_document, write_text
from stoa_perf.reading.reports import Report, is_probe
from stoa_perf.running import reproducer
from stoa_perf.text import paragraph, plural, printable, seconds, share, table

GPU_FLAGS = {"cuda": "-DUSE_CUDA -lcudart", "hip": "-DUSE_HIP -D__HIP_PLATFORM_AMD__ -lamdhip64"}
MOST_HOSTS = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports",
        nargs="+",
        type=Path,
        metavar="REPORT",
        help="the slow run, any runs to hold it against, and files of stoa-probe to enclose",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder")


def verbatim(*parts: str) -> str:
    """An indented block, in which Markdown leaves whatever came from a report as it is."""
    return textwrap.indent(printable("\n\n".join(parts)), "    ")


def mpi_finding(report: Report) -> Finding | None:
    found = diagnose.findings(report)
    return next((f for f in found if f.phases and f.phases[0] in reproducer.TIMERS), None)


def badness(report: Report) -> tuple[float, float]:
    finding = mpi_finding(report)
    return finding.cost / report.loop if finding else 0, report.loop / max(report.zone_cycles, 1)


def environment(report: Report) -> str:
    hosts = " ".join(report.hosts[:MOST_HOSTS]) + " ..." * (len(report.hosts) > MOST_HOSTS)
    facts = {"machine": "; ".join(report.machine()), "hosts": hosts, "backend": report.backend}
    facts |= {"started": report.started} | report.build
    return table([[name, value] for name, value in facts.items() if value], left=(0, 1))


def exports(report: Report) -> str:
    settings = (f"{name}={value}".replace("\n", " ") for name, value in report.variables.items())
    lines = [f"export {shlex.quote(setting)}" for setting in settings]
    return "\n".join(lines) or "# no tuning variable was set"


def deck(report: Report) -> str:
    """Less the name of the report, which a repeat would overwrite."""
    blocks = (
        "\n".join(
            [f"<{block}>"]
            + [f"{key} = {keys[key]}" for key in keys if f"{block}/{key}" in report.settings]
        )
        for block, keys in report.deck.items()
    )
    return printable("\n\n".join(blocks)) + "\n"


def contrast(slow: Report, other: Report, phase: str, name: str) -> str:
    rows = [["", "the slow run", name]]
    rows.append(["ranks", str(slow.ranks), str(other.ranks)])
    rows.append(["time loop", seconds(slow.loop), seconds(other.loop)])
    rows.append([phase, seconds(slow.phases[phase].mean), seconds(other.phases[phase].mean)])
    return verbatim(table(rows), *map(paragraph, gate.context(slow, other)))


def program(report: Report, phase: str) -> list[str]:
    value = {name: pair[0] for name, pair in reproducer.settings(report, phase).items()}
    messages = plural(int(value["MESSAGES"]), "message")
    timers = " and ".join(f"`{timer}`" for timer in reproducer.TIMERS[phase])
    commands = ["mpicc -O2 reproducer.c -o reproducer", f"mpirun -n {report.ranks} ./reproducer"]
    parts = [
        paragraph(
            f"`reproducer.c` needs only MPI. In each exchange a rank sends {messages} of "
            f"{8 * int(value['DOUBLES']):,} bytes, as in the run on average. Each round makes "
            f"{plural(int(value['NEW_BUFFERS']), 'buffer')} anew, and the requests of "
            f"{plural(int(value['NEW_REQUESTS']), 'message')}. Its table has {timers} for Stoa's "
            f"`{phase}`."
        ),
        verbatim("\n".join([exports(report), *commands])),
    ]
    if flags := GPU_FLAGS.get(report.backend):
        memory = "staged through the host" if report.comm("memory") == "host" else "on the GPU"
        parts.append(f"The run's data were {memory}. For device memory, build it with `{flags}`.")
    return parts


def letter(slow: Report, phase: str, others: dict[str, Report], files: list[str]) -> str:
    if finding := mpi_finding(slow):
        title = f"{finding.cause}: {share(finding.cost, slow.loop)} of a run's time"
    else:
        title = f"No fault of MPI was found; its longest phase is {phase}"
    command = f"mpirun -n {slow.ranks} stoa -i ticket.in"
    parts = [
        f"# {title}",
        paragraph(
            "Stoa is a block-structured adaptive-mesh mini-app. In a rebuild its mesh changes, "
            "and with it the messages between the ranks."
        ),
        "## The finding",
        verbatim(*explain_report(slow)),
    ]
    if others:
        parts.append("## Against other runs")
        parts += [contrast(slow, other, phase, name) for name, other in others.items()]
    parts += [
        "## Versions",
        verbatim(environment(slow)),
        "## To repeat it with MPI alone",
        *program(slow, phase),
        "## To repeat it with Stoa",
        "`ticket.in` is the run's whole deck. With the same variables:",
        verbatim(command),
        *(["The run itself was:", verbatim(slow.command)] if slow.command else []),
        "## Enclosed",
        verbatim("\n".join(files)),
    ]
    return "\n\n".join(parts) + "\n"


def run(arguments: argparse.Namespace) -> Exit:
    folder: Path = arguments.out
    roots = {
        f"reports/{number}-{path.name}": read_document(path)
        for number, path in enumerate(arguments.reports, 1)
    }
    reports = {name: Report(root) for name, root in roots.items() if not is_probe(root)}
    if not reports:
        raise Failure("a ticket needs a report of stoa: a file of stoa-probe is only enclosed")
    slow = reports.pop(max(reports, key=lambda name: badness(reports[name])))
    finding = mpi_finding(slow)
    longest = max(("step/start", "step/wait"), key=lambda name: slow.phases[name].mean)
    phase = finding.phases[0] if finding else longest

    files = {name: json.dumps(root.value, indent=1) + "\n" for name, root in roots.items()}
    files |= {"reproducer.c": reproducer.source(slow, phase), "ticket.in": deck(slow)}
    files["ticket.md"] = letter(slow, phase, reports, list(files))
    for name, text in files.items():
        write_text(folder / name, text)
    about = f"{finding.cause}, in {phase}" if finding else "No fault of MPI was found"
    print(printable(f"{about} ({slow.path}).\nWrote {plural(len(files), 'file')} to {folder}."))
    print("Before you send them, run reproducer.c where the run was slow, and read ticket.md")
    print("and the reports, which name hosts and variables.")
    return Exit.PASS
