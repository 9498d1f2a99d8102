"""A folder for a vendor: the letter, the MPI-only program, and what they rest on."""

import re
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stoa_perf.judging.probe_faults import Fault, Kind, median
from stoa_perf.reading.documents import Node, write_text
from stoa_perf.reading.reports import BUILD_FIELDS, read_texts
from stoa_perf.running import patterns, reproducer
from stoa_perf.running.reproducer import Pattern
from stoa_perf.text import paragraph, plural, printable, table

GPU_FLAGS = {"cuda": "-DUSE_CUDA -lcudart", "hip": "-DUSE_HIP -D__HIP_PLATFORM_AMD__ -lamdhip64"}
MOST_HOSTS = 16
PROBE = (
    "stoa-probe, a part of the adaptive-mesh mini-app Stoa, found this. It times and checks an MPI "
    "library on the calls that such codes make."
)


@dataclass
class Side:
    """A run: the one with the fault, or one without it."""

    ranks: int
    library: str
    variables: Mapping[str, str]
    facts: Mapping[str, str]
    pattern: Pattern | None = None
    program: str = "reproducer"
    printed: str = ""  # by the program
    in_words: str = ""  # what it should print, as far as that is known without running it

    def settings(self) -> list[str]:
        named = filter(re.compile(r"\w+").fullmatch, self.variables)
        return [f"{name}={self.variables[name]}".replace("\n", " ") for name in named]

    def launcher(self) -> str:
        words = ["env", *self.settings()] if self.settings() else []
        return shlex.join([*words, "mpirun", "-n", str(self.ranks)])


@dataclass
class Ticket:
    title: str
    introduction: str
    evidence: list[str]
    bad: Side
    good: Side | None = None
    expected: str = ""  # without a good side
    backend: str = ""
    appendix: list[str] = field(default_factory=list)  # Markdown
    files: dict[str, str] = field(default_factory=dict)

    def sides(self) -> list[Side]:
        return [self.bad, *([self.good] if self.good else [])]


def verbatim(*parts: str) -> str:
    """An indented block, in which Markdown leaves whatever came from a run as it is."""
    return textwrap.indent(printable("\n\n".join(parts)), "    ")


def host_list(hosts: Sequence[str]) -> str:
    return " ".join(hosts[:MOST_HOSTS]) + " ..." * (len(hosts) > MOST_HOSTS)


def side_of(environment: Node, ranks: int) -> Side:
    """From a report, or a file of the probe."""
    facts = {name: environment[name].text() for name in BUILD_FIELDS}
    facts["hosts"] = host_list(environment["hosts"].texts())
    return Side(ranks, facts["mpi_library"], read_texts(environment["variables"]), facts)


def of_fault(fault: Fault, root: Node, earlier: Node | None = None) -> Ticket:
    row, ranks = fault.row, root["ranks"].integer()
    rounds = row["turns"].integer() if row["turns"] else 20
    if row["steady"] and not row["reversed"]:  # for about a second
        rounds = min(max(int(1 / max(median(row), 1e-9)), rounds), 1000)
    rounds = max(rounds, 4 * row["live_buffers"].integer()) if row["live_buffers"] else rounds
    bad = side_of(root["environment"], ranks)
    bad.pattern = patterns.of_case(row, ranks, rounds, fault.other_size)
    bad.pattern.settings |= {"PATIENCE": 20, "VERIFY": fault.kind == Kind.WRONG}
    bad.in_words = fault.words
    ticket = Ticket(f"The probe finds {fault.kind.value}", PROBE, [paragraph(fault.words)], bad)
    ticket.expected, ticket.files = fault.expected, {f"reports/{root.file.name}": root.dumps()}
    ticket.backend = root["backend"].text() * (row["memory"].text() == "device")
    if earlier:
        ticket.title, ticket.good = "The probe is slower", side_of(earlier["environment"], ranks)
        ticket.good.pattern, ticket.good.in_words = bad.pattern, fault.expected
        ticket.files[f"reports/earlier-{earlier.file.name}"] = earlier.dumps()
    return ticket


def showing(side: Side, heading: str, otherwise: str) -> list[str]:
    commands = (
        f"mpicc -O2 {side.program}.c -o {side.program}",
        f"{side.launcher()} ./{side.program}",
    )
    result = side.printed.strip() or paragraph(f"Not run here. {side.in_words or otherwise}")
    return [heading, verbatim(f"# with {side.library}\n" + "\n".join(commands), result)]


def program(ticket: Ticket) -> list[str]:
    pattern = ticket.bad.pattern
    if not pattern:
        return []
    messages = plural(sum(flow.number for flow in pattern.flows), "message")
    calls = plural(sum(series.number for series in pattern.series), "collective call")
    words = [f"`reproducer.c` needs only MPI. It replays {messages} and {calls}.", *pattern.remarks]
    if flags := GPU_FLAGS.get(ticket.backend):
        words.append(f"The run's data were on a GPU. For device memory, build it with `{flags}`.")
    parts = ["## To repeat it with MPI alone", paragraph(" ".join(words))]
    parts += showing(ticket.bad, "Observed:", "")
    if ticket.good and ticket.good.pattern:
        return parts + showing(ticket.good, "Expected, as in the good run:", ticket.expected)
    return parts + ["Expected:", verbatim(paragraph(ticket.expected))] * bool(ticket.expected)


def write_programs(ticket: Ticket, folder: Path) -> None:
    if ticket.good and ticket.good.pattern != ticket.bad.pattern:
        ticket.good.program = "reproducer-good"
    for side in ticket.sides():
        if side.pattern:
            ticket.files[f"{side.program}.c"] = reproducer.source(side.pattern)
    for name, text in ticket.files.items():
        write_text(folder / name, text)


def write_letter(ticket: Ticket, folder: Path) -> None:
    sides = ticket.sides()
    facts = [[name, *(side.facts.get(name, "") for side in sides)] for name in ticket.bad.facts]
    facts = [[row[0], *dict.fromkeys(row[1:])] for row in facts if any(row[1:])]
    rows = [[name, "; in the good run: ".join(values)] for name, *values in facts]
    parts = [
        f"# {ticket.title}",
        paragraph(ticket.introduction),
        "## The finding",
        verbatim(*ticket.evidence),
        *program(ticket),
        *ticket.appendix,
        "## Versions",
        verbatim(table(rows, left=(0, 1))),
        "## Enclosed",
        verbatim("\n".join([*sorted(ticket.files), "ticket.md"])),
    ]
    write_text(folder / "ticket.md", "\n\n".join(parts) + "\n")
