"""A run's JSON report, checked as it is read. docs/timers.md has its fields."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stoa_perf.exits import Failure
from stoa_perf.reading import bindings
from stoa_perf.reading.documents import SCHEMA, Node, read_document
from stoa_perf.reading.phases import Phases, charge_kernels, read_phases
from stoa_perf.text import plural

BUILD_FIELDS = ("version", "commit", "compiler", "build_options", "vector_width", "mpi_library")


@dataclass(frozen=True)
class Rebuild:
    cycle: int
    blocks_before: int
    blocks_after: int
    wsec: float
    aftershock: float | None
    phases: Phases
    counters: dict[str, int]
    resident_bytes: int | None


@dataclass(frozen=True)
class Cycle:
    cycle: int
    blocks: int
    step: float
    amr: float


def read_counters(node: Node) -> dict[str, int]:
    if not node.members():
        raise node.fault("a set of counts")
    return {name: count.integer() for name, count in node.members().items()}


def read_texts(node: Node) -> dict[str, str]:
    return {name: value.text() for name, value in node.members().items()}


def read_rebuild(node: Node) -> Rebuild:
    aftershock = node["aftershock_wsec"]
    return Rebuild(
        node["cycle"].integer(),
        node["blocks_before"].integer(),
        node["blocks_after"].integer(),
        node["wsec"].real(),
        aftershock.real() if aftershock else None,
        read_phases(node["phases"]),
        read_counters(node["counters"]),
        node["resident_bytes"].integer() if node["resident_bytes"] else None,
    )


def read_cycles(node: Node) -> list[Cycle]:
    columns = [node[name].reals() for name in ("cycle", "blocks", "wsec_step", "wsec_amr")]
    if not node or len(set(map(len, columns))) > 1:
        raise node.fault("four columns of one length")
    return [
        Cycle(int(cycle), int(blocks), step, amr)
        for cycle, blocks, step, amr in zip(*columns, strict=True)
    ]


def is_probe(root: Node) -> bool:
    return bool(root["sizes"]) and not root["run"]


class Counts:
    """What a run computed and counted: the part of a report that no clock touches."""

    def __init__(self, root: Node) -> None:
        run, environment = root["run"], root["environment"]
        if is_probe(root):
            raise Failure(
                f"{root.file} is from stoa-probe: `stoa-perf report` draws it, and "
                "`compare` takes two such files"
            )
        if not run:
            raise run.fault("an object")
        self.path = root.file
        self.status = run["status"].text()
        self.ranks = run["ranks"].integer()
        if self.ranks < 1:
            raise run["ranks"].fault("at least 1")
        self.backend = run["backend"].text()
        self.last_cycle = run["cycles"].integer()
        self.blocks = run["blocks"].integer()
        self.zone_cycles = run["zone_cycles"].integer()
        self.sums = {name: sum_.real() for name, sum_ in run["sums"].members().items() if sum_}
        self.hash = run["state_hash"].text()
        self.counters = read_counters(root["counters"])
        self.blocks_by_cycle = list(map(int, root["cycles"]["blocks"].reals()))
        self.build = {name: environment[name].text() for name in BUILD_FIELDS if environment}
        self.deck = {name: read_texts(block) for name, block in root["config"].members().items()}
        self.config = {
            f"{block}/{key}": value
            for block, keys in self.deck.items()
            for key, value in keys.items()
        }

    @property
    def settings(self) -> dict[str, str]:
        """The deck's keys, less the one that every repeat of a run has its own value for."""
        return {key: value for key, value in self.config.items() if key != "stoa/report/file"}

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @property
    def policy(self) -> str:
        return self.config.get("stoa/balance/policy", "even")

    @property
    def has_timed_costs(self) -> bool:
        return self.config.get("stoa/balance/cost") == "measured"

    @property
    def counts_repeat(self) -> bool:
        """They do not if the clock decides where blocks go."""
        return not self.has_timed_costs or self.policy == "even" or self.ranks == 1

    def baseline(self) -> str:
        """A report fit to commit: no times, hosts or hash, so it changes only with the counts."""
        run = {
            "status": self.status,
            "ranks": self.ranks,
            "cycles": self.last_cycle,
            "blocks": self.blocks,
            "zone_cycles": self.zone_cycles,
            "sums": self.sums,
        }
        parts = {"run": run, "counters": self.counters, "cycles": {"blocks": self.blocks_by_cycle}}
        return json.dumps({"schema": SCHEMA, **parts}, indent=1) + "\n"


class Report(Counts):
    def __init__(self, root: Node) -> None:
        super().__init__(root)
        run, environment = root["run"], root["environment"]
        if not run["wsec_total"] and not root["phases"]:
            raise Failure(f"{self.path} holds counts but no times: use compare --counters-only")
        self.setup = run["wsec_setup"].real()
        self.total = run["wsec_total"].real()
        self.amr = run["wsec_amr"].real()
        self.warmup = run["wsec_warmup"].real() if run["wsec_warmup"] else 0
        self.peak_bytes = run["peak_bytes"].integer()
        first, last = (run["resident_bytes"][end] for end in ("first", "last"))
        self.resident_bytes = (first.integer(), last.integer()) if first and last else None
        self.time = run["time"].real() if run["time"] else 0
        self.modelled = run["modelled"].value is True
        self.simulated = run["simulated"].value is True
        self.started = run["started"].text()
        self.command = run["command"].text()
        self.package = run["package"].text()
        self.threads = run["threads"].integer() if run["threads"] else 1
        self.imbalance = run["imbalance"].real() if run["imbalance"] else None
        self.device = read_phases(root["device"])
        self.phases = charge_kernels(read_phases(root["phases"]), self.device)
        if not self.phases:
            raise root["phases"].fault("a set of phases")
        self.rebuilds = [read_rebuild(node) for node in root["rebuilds"].items()]
        self.rebuild_count = run["rebuilds"].integer() if run["rebuilds"] else len(self.rebuilds)
        self.cycles = read_cycles(root["cycles"])
        self.hosts = environment["hosts"].texts()
        self.seats = [read_texts(seat) for seat in environment["devices"].items()]
        self.variables = read_texts(environment["variables"])

    @property
    def name(self) -> str:
        return self.config.get("parthenon/job/problem_id") or self.path.stem

    @property
    def rate(self) -> float:
        return self.zone_cycles / self.total if self.total > 0 else 0

    def time_to_solution(self, yardstick: "Report") -> float:
        """The seconds to get as far in the problem's time as `yardstick` did. Unlike zone-cycles a
        second, this ranks runs whose meshes or time steps differ."""
        try:
            start = float(self.config.get("parthenon/time/start_time", 0))
        except ValueError:
            start = 0
        own, wanted = self.time - start, yardstick.time - start
        return self.total * (wanted / own if min(own, wanted) > 0 else 1)

    @property
    def loop(self) -> float:
        """The whole time loop, warm-up included, as the phases cover it."""
        return self.phases.sum("step/", "rebuild/")

    @property
    def loop_phases(self) -> list[str]:
        return [name for name in self.phases if not name.startswith("setup/")]

    def comm(self, key: str) -> str:
        return self.config.get(f"stoa/comm/{key}", "")

    @property
    def has_load(self) -> bool:
        return self.config.get("stoa/load/pattern", "none") != "none"

    def machine(self) -> list[str]:
        """Where it ran, for the top of a page."""
        hosts = self.hosts[0] if len(self.hosts) == 1 else plural(len(self.hosts), "host")
        ranks = plural(self.ranks, "simulated rank" if self.simulated else "rank")
        threads = f" of {self.threads} threads" if self.threads > 1 else ""
        devices = ", ".join(dict.fromkeys(filter(None, (s.get("name") for s in self.seats))))
        library = self.build.get("mpi_library", "").partition(",")[0]
        return [f"{ranks}{threads} on {hosts}", devices or self.backend, library]

    def shared_cores(self) -> str:
        seats = ((seat.get("host", ""), seat.get("cores", "")) for seat in self.seats)
        return "" if self.simulated else bindings.shared_cores(seats, self.threads)

    def seat(self, rank: int) -> str:
        """A rank, and where it ran."""
        seat = next((seat for seat in self.seats if seat.get("rank") == str(rank)), {})
        labels = {"host": "on", "cores": "cores", "pci_id": "GPU"}
        places = [f"{label} {seat[key]}" for key, label in labels.items() if seat.get(key)]
        return f"rank {rank}" + (f" ({', '.join(places)})" if places else "")

    def times(self) -> dict[str, float]:
        """The four headline times, then each phase's mean over the ranks."""
        headline = {
            "total": self.total,
            "setup": self.setup,
            "step": self.total - self.amr,
            "rebuild": self.amr,
        }
        return headline | {name: phase.mean for name, phase in self.phases.items()}


def clock_notes(reports: Sequence[Report]) -> list[str]:
    """How the times differ from plain measurements."""
    notes = {
        "The times are simulated.": any(report.simulated for report in reports),
        "The times include a modelled delay (stoa/model).": any(r.modelled for r in reports),
    }
    if shared := next(filter(None, (report.shared_cores() for report in reports)), ""):
        notes[f"The times include waiting for a core: {shared}."] = True
    return [note for note, applies in notes.items() if applies]


def read_report(path: Path) -> Report:
    return Report(read_document(path))


def read_finished(path: Path) -> Report | None:
    """None for a run that is still to do: absent, cut short or stopped."""
    try:
        report = read_report(path)
    except Failure:
        return None
    return report if report.completed else None
