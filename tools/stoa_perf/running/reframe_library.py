"""Base classes of ReFrame tests. A site derives its own, and gives them its references.

tools/reframe/stoa_tests.py does so. Only this module needs ReFrame."""

import os
import shlex
import statistics
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import (
    parameter,
    performance_function,
    run_before,
    sanity_function,
    variable,
)
from reframe.core.exceptions import SanityError

from stoa_perf import places
from stoa_perf.exits import Failure
from stoa_perf.judging import answers
from stoa_perf.reading.documents import Node, read_document
from stoa_perf.reading.reports import Report, read_report

RESULT = "result.json"


class StoaTest(rfm.RunOnlyRegressionTest):
    """Runs a program that is built already. It is sane if it completes, on the ranks asked for."""

    bindir = variable(str, value="")  # of stoa and stoa-probe; empty for PATH
    num_tasks = 2
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"stoa"}
    keep_files = [RESULT]

    def command(self) -> list[str]:
        raise NotImplementedError

    def faults(self) -> list[str]:
        """Of a run that completed."""
        return []

    @run_before("run")
    def set_command(self) -> None:
        program, *words = self.command()
        self.executable = shlex.quote(os.path.join(self.bindir, program))
        self.executable_opts: list[str] = [*map(shlex.quote, words), *self.executable_opts]

    @property
    def result(self) -> Path:
        return Path(self.stagedir, RESULT)

    @sanity_function
    def is_sane(self) -> object:
        try:
            root = read_document(self.result)
            run = root["run"] or root
            status, ranks = run["status"].text(), run["ranks"].integer()
            faults = self.faults() if status == "completed" else [status]
        except Failure as failure:
            raise SanityError(str(failure)) from None
        if ranks != self.job.num_tasks:
            faults.append(f"it ran on {ranks} ranks: does the launcher belong to stoa's MPI?")
        return sn.assert_false(faults, msg="; ".join(faults).replace("{", "{{").replace("}", "}}"))


class DeckTest(StoaTest):
    """`executable_opts` takes overrides, of the form block/key=value."""

    def arguments(self) -> list[str]:
        """The deck, and its overrides."""
        raise NotImplementedError

    def command(self) -> list[str]:
        return ["stoa", "-i", *self.arguments(), f"stoa/report/file={RESULT}"]

    @property
    def report(self) -> Report:
        return read_report(self.result)


class Answers(DeckTest):
    """The history is AthenaPK's or VIBE's, with every message checked."""

    case = parameter(["blast_amr", "blast_shear", "wave_static", "kh_2d", "vibe/amr_weno5"])
    cycles = variable(int, value=30)  # at most

    def arguments(self) -> list[str]:
        known = len(answers.read_history(places.REFERENCES / f"{self.case}.hst")) - 1
        length = f"parthenon/time/nlim={min(self.cycles, known)}"
        return [str(places.REFERENCES / f"{self.case}.in"), length, "stoa/comm/verify=true"]

    def faults(self) -> list[str]:
        reference, run = places.REFERENCES / f"{self.case}.hst", self.report
        history = Path(self.stagedir, f"{run.name}.out0.hst")
        right, words = answers.check(reference, history, run.last_cycle, 1)
        return [] if right else [words]


class Rebuild(DeckTest):
    """The median times of a rebuild and of a step, on a scripted mesh."""

    preset = parameter(["tuned", "parthenon", "legacy"])
    deck = variable(str, value=str(places.INPUTS / "summit_rebuild_small.in"))

    def arguments(self) -> list[str]:
        off_centre = "refinement/center=0.2,0.15,-0.1"  # or no block would change rank
        return [self.deck, off_centre, f"stoa/comm/preset={self.preset}"]

    def faults(self) -> list[str]:
        return [] if self.report.rebuilds else ["the mesh never changed"]

    @performance_function("s")
    def rebuild_time(self) -> float:
        return statistics.median(rebuild.wsec for rebuild in self.report.rebuilds)

    @performance_function("s")
    def step_time(self) -> float:
        return statistics.median(cycle.step for cycle in self.report.cycles)


class Vibe(DeckTest):
    """Parthenon-VIBE's figure of merit. Its rules let only the root grid change."""

    root_grid = variable(int, value=64)  # cells a side: a multiple of 16

    def arguments(self) -> list[str]:
        sides = [f"parthenon/mesh/nx{axis}={self.root_grid}" for axis in (1, 2, 3)]
        return [str(places.INPUTS / "vibe.in"), *sides]

    @performance_function("zone-cycles/s")
    def figure_of_merit(self) -> float:
        return self.report.rate


class Probe(StoaTest):
    """MPI alone, with every payload checked. `executable_opts` takes stoa-probe's flags."""

    pattern = parameter(["halo", "alltoall"])
    memory = variable(str, value="host")  # or device

    def command(self) -> list[str]:
        case = ["--pattern", self.pattern, "--memory", self.memory, "--layout", "contiguous"]
        return ["stoa-probe", "--study", "sizes", *case, "--json", RESULT]

    def rows(self) -> list[Node]:
        return read_document(self.result)["sizes"].items()

    def faults(self) -> list[str]:
        return [] if self.rows() else ["it timed nothing"]

    @performance_function("us")
    def latency(self) -> float:
        smallest = min(self.rows(), key=lambda row: row["bytes"].integer())
        return smallest["steady"]["median_us"].real()

    @performance_function("MB/s")
    def bandwidth(self) -> float:
        return max(row["mb_per_s"].real() for row in self.rows())

    @performance_function("cliffs")
    def cliffs(self) -> int:
        return len(read_document(self.result)["cliffs"].items())
