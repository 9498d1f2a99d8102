"""Tickets from recordings and reports. A report's run is repeated under stoa-record."""

import argparse
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from stoa_perf import text
from stoa_perf.commands.explain import explain_report
from stoa_perf.drawing import traffic
from stoa_perf.drawing.ticket import Side, Ticket, host_list, of_fault, side_of, verbatim
from stoa_perf.exits import Failure
from stoa_perf.judging import diagnose, gate
from stoa_perf.judging.accept_checks import IN_MPI, Line
from stoa_perf.judging.finding import Finding
from stoa_perf.reading.documents import Node, write_text
from stoa_perf.reading.recordings import Recording, read_recording
from stoa_perf.reading.reports import Report
from stoa_perf.running import launch, patterns

LONGEST_RECORDING = "00:01:00"
MOST_GROWN = 5
RECORDED = "stoa-record, a PMPI library of the mini-app Stoa, counted this program's MPI calls."
STOA = (
    "Stoa is a block-structured adaptive-mesh mini-app. In a rebuild its mesh changes, and with it "
    "the messages between the ranks."
)


def grown(slow: Mapping[str, float], good: Mapping[str, float]) -> tuple[str, str]:
    """A title, and a table of the seconds that grew most."""
    names = sorted(slow, key=lambda name: good.get(name, 0) - slow[name])[:MOST_GROWN]
    rows = [[name, text.seconds(slow[name]), text.seconds(good.get(name, 0))] for name in names]
    title = "{} takes {}, against {} in a good run".format(*rows[0])
    return title, text.table([["grew most", "the slow run", "the good run"], *rows])


def side_of_recording(recording: Recording) -> Side:
    first, hosts = recording.ranks[0], sorted({rank.host for rank in recording.ranks})
    facts = {"mpi_library": first.library, "hosts": host_list(hosts), "command": first.command}
    pattern = patterns.of_recording(recording)
    side = Side(len(recording.ranks), first.library, first.variables, facts, pattern)
    side.in_words = " ".join(traffic.notes(recording))
    return side


def call_times(recording: Recording) -> dict[str, float]:
    times = recording.calls("time")
    return {f"MPI_{call}": 1e-9 * spent / len(recording.ranks) for call, spent in times.items()}


def of_recording(slow: Recording, good: Recording | None = None) -> Ticket:
    times = call_times(slow)
    if not any(times.values()) and not slow.unfinished():
        raise Failure(f"{slow.folder} has no MPI call to replay")
    ticket = Ticket("", RECORDED, [traffic.describe(slow)], side_of_recording(slow))
    if where := slow.unfinished():
        ticket.title, ticket.expected = f"A run stops with {where}", "It runs to its end."
    elif good:
        ticket.title, rows = grown(times, call_times(good))
        ticket.evidence.insert(0, rows)
    else:
        call = max(times, key=times.__getitem__)
        elapsed = sum(rank.elapsed for rank in slow.ranks) / len(slow.ranks)
        ticket.title = f"{call} takes {text.share(times[call], elapsed)} of a run's time"
    ticket.good = side_of_recording(good) if good else None
    return ticket


def quoted(value: str) -> str:
    """As stoa reads it back."""
    value = value.replace("\n", " ").replace("\r", " ")
    plain = not set(value) & set("#;") and value[:1] not in "\"' " and value[-1:] not in "& "
    return value if plain or not value else '"' + value.replace('"', '""') + '"'


def deck_text(settings: Mapping[str, str]) -> str:
    blocks: dict[str, list[str]] = {}
    for name, value in settings.items():
        block, _, key = text.printable(name).replace("\n", " ").rpartition("/")
        blocks.setdefault(block, [f"<{block}>"]).append(f"{key} = {quoted(value)}")
    return "\n\n".join(map("\n".join, blocks.values())) + "\n"


def deck(report: Report, stoa: str, folder: Path) -> str:
    """Less the switches that its preset gives anyway, so that another preset can change them."""
    keys = json.loads(launch.key_listing(stoa, "", 120))["keys"]
    defaults = {f"{key['block']}/{key['name']}": str(key["default"]) for key in keys}
    known = {
        k: v for k, v in report.settings.items() if k in defaults or not k.startswith("stoa/comm/")
    }
    free = {key: value for key, value in known.items() if "preset" not in defaults.get(key, "")}
    # The preset alone may not suit the other switches, so they are left out of this trial.
    trial = {
        k: v for k, v in free.items() if not k.startswith("stoa/comm/") or k.endswith("/preset")
    }
    write_text(folder / "trial.in", deck_text(trial))
    given = launch.resolved_deck([stoa, "-i", str(folder / "trial.in")])
    return deck_text({k: v for k, v in known.items() if k in free or given.get(k) != v})


def prefix(arguments: argparse.Namespace, side: Side, others: Sequence[Side]) -> str:
    """The launcher, with this side's variables and none that only the others had."""
    if not arguments.launcher and side.ranks > 4 * (os.cpu_count() or 1):
        raise Failure(f"{side.ranks} ranks are too many for this host: give --launcher")
    unset = [f"--unset={n}" for other in others for n in other.variables if n not in side.variables]
    settings = [word for word in side.settings() if launch.TUNING.fullmatch(word.partition("=")[0])]
    return f"{launch.launcher(arguments, side.ranks)} {shlex.join(['env', *unset, *settings])}"


def record(
    ticket: Ticket, side: Side, report: Report, name: str, arguments: argparse.Namespace
) -> None:
    """Gives the side its pattern, and the ticket its deck. Outputs go to a scratch folder."""
    ticket.files[name] = deck_text(report.settings)
    command = f"mpirun -n {side.ranks} stoa-record stoa -i {name}"
    try:
        with launch.workspace(None) as folder:
            stoa = launch.find_stoa(arguments.stoa)
            ticket.files[name] = deck(report, stoa, folder)
            write_text(folder / name, ticket.files[name])
            words = [
                launch.find_recorder(stoa),
                "-o",
                str(folder / "traffic"),
                stoa,
                "-i",
                str(folder / name),
            ]
            words += ["-d", str(folder), "-t", LONGEST_RECORDING, "stoa/report/file=none"]
            line = f"{prefix(arguments, side, ticket.sides())} {shlex.join(words)}"
            try:
                launch.execute(line, arguments.timeout)
            except launch.RunFailure:
                if report.completed:
                    raise
            recording = read_recording(folder / "traffic")
    except Failure as failure:
        cure = f"Where the run was made, run `{command}` and then `stoa-perf ticket traffic`."
        raise Failure(f"{report.path}'s traffic could not be recorded: {failure}\n{cure}") from None
    if len(recording.ranks) != side.ranks:
        raise Failure("stoa ran on too few ranks: does the launcher belong to its MPI?")
    side.pattern = patterns.of_recording(recording)


def mpi_finding(report: Report) -> Finding | None:
    found = diagnose.findings(report)
    return next((f for f in found if f.phases and f.phases[0] in IN_MPI), None)


def badness(root: Node) -> tuple[float, float]:
    report = Report(root)
    finding = mpi_finding(report)
    return finding.cost / report.loop if finding else 0, report.loop / max(report.zone_cycles, 1)


def loop_times(report: Report) -> dict[str, float]:
    return {name: report.phases[name].mean for name in report.loop_phases}


def of_reports(root: Node, others: Sequence[Node], arguments: argparse.Namespace) -> Ticket:
    """The first of `others` is the good run. A run that cannot be recorded leaves a problem."""
    slow, reports = Report(root), list(map(Report, others))
    ticket = Ticket(
        "No fault of MPI was found",
        STOA,
        explain_report(slow),
        side_of(root["environment"], slow.ranks),
    )
    ticket.backend = slow.backend * (slow.comm("memory") != "host")
    ticket.bad.in_words = "Its times should resemble the run's."
    if finding := mpi_finding(slow):
        ticket.title = f"{finding.cause}: {text.share(finding.cost, slow.loop)} of a run's time"
    runs = [(ticket.bad, slow, "ticket.in")]
    if reports:
        title, rows = grown(loop_times(slow), loop_times(reports[0]))
        ticket.title = text.printable(title).replace("\n", " ")
        ticket.evidence[:0] = [
            rows,
            *(text.paragraph(note) for r in reports for note in gate.context(r, slow)),
        ]
        ticket.good = side_of(others[0]["environment"], reports[0].ranks)
        ticket.good.in_words = "Its times should resemble the good run's."
        runs.append((ticket.good, reports[0], "ticket-good.in"))
    commands = []
    for side, report, name in runs:
        try:
            record(ticket, side, report, name, arguments)
        except Failure as failure:
            text.aside(f"stoa-perf: warning: the ticket lacks a program, as {failure}")
        former = f"# was: {' '.join(report.command.split())}"
        commands.append(f"{former}\n{side.launcher()} stoa -i {name}")
    ticket.appendix = ["## To repeat it with Stoa", "Each deck is whole.", verbatim(*commands)]
    return ticket


def of_line(line: Line, arguments: argparse.Namespace) -> Ticket:
    """An acceptance's finding."""
    if line.fault:
        return of_fault(line.fault, *line.files)
    if line.recording:
        ticket = of_recording(read_recording(line.recording))
        ticket.evidence.insert(0, line.words)
        return ticket
    ticket = of_reports(line.files[0], line.files[1:], arguments)
    enclose(ticket, line.files)
    return ticket


def enclose(ticket: Ticket, roots: Sequence[Node]) -> None:
    ticket.files |= {
        f"reports/{n}-{root.file.name}": root.dumps() for n, root in enumerate(roots, 1)
    }
