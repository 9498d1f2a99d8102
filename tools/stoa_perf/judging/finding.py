"""A cause of lost time, and the measures that the rules for causes share."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from stoa_perf.reading.phases import Spread
from stoa_perf.reading.reports import Rebuild, Report
from stoa_perf.text import seconds, share

MATERIAL = 0.03  # of the time loop
STAGES = {"rk1": 1, "rk3": 3}  # ghost exchanges in a step; the other integrators make two
# These never wait for another rank.
LOCAL_WORK = ("step/hydro", "step/local_copy", "step/prolong", "step/tag")
BY_BOUNDARY = ("per_block", "per_size")  # buffers that cannot serve one message a rank
FIRST_EXCHANGE = ("rebuild/first_start", "rebuild/first_wait")
GHOST_MESSAGES = ("step/start", "step/wait", *FIRST_EXCHANGE)
# Each holds a collective call, and so also the wait for the last rank to come to it.
COLLECTIVES = ("step/dt", "rebuild/flags", "rebuild/allocate", "rebuild/dt")


@dataclass(frozen=True)
class Finding:
    cause: str
    cost: float  # seconds
    evidence: str
    advice: str
    phases: Sequence[str] = ()  # that it explains, the chief one first

    def headline(self, loop: float) -> str:
        return f"{self.cause}: {seconds(self.cost)}, {share(self.cost, loop)} of the loop"


def try_keys(report: Report, otherwise: str, **wanted: str) -> str:
    """Advises the stoa/comm values that the run did not have already."""
    if {"messages", "transport"} & wanted.keys() and report.comm("buffers") in BY_BOUNDARY:
        wanted["buffers"] = "pooled"
    keys = [f"stoa/comm/{k}={v}" for k, v in wanted.items() if report.comm(k) not in (v, "")]
    return f"Try {' '.join(keys)}." if keys else otherwise


def stages(report: Report) -> int:
    if report.config.get("stoa/physics/package") == "mimic":
        return int(report.config.get("stoa/mimic/stages", 2))
    return STAGES.get(report.config.get("parthenon/time/integrator", ""), 2)


def exchanges(report: Report) -> int:
    """The ordinary ones: those of the steps."""
    return stages(report) * len(report.cycles)


def others(report: Report, phase: Spread) -> float:
    """The mean of all ranks but the slowest."""
    return (phase.mean * report.ranks - phase.max) / max(report.ranks - 1, 1)


def typical(rebuilds: Sequence[Rebuild], *phases: str, of: str = "min") -> float:
    """The median time of these phases in a rebuild, or 0.

    A busy machine spoils some rebuilds, and a fault is in all of them. The rank that spends least
    came last, so none of its time is a wait for the others to come."""
    times = [sum(getattr(r.phases[name], of) for name in phases) for r in rebuilds]
    return float(statistics.median_low(times)) if times else 0


def jitter(report: Report) -> float:
    """The time that steps took beyond the quickest on the same mesh, outputs aside."""
    quickest: dict[int, float] = {}
    for cycle in report.cycles:
        quickest[cycle.blocks] = min(cycle.step, quickest.get(cycle.blocks, cycle.step))
    extra = sum(cycle.step - quickest[cycle.blocks] for cycle in report.cycles)
    return max(extra - report.phases["step/output"].max, 0)


def matters_to_rebuilds(report: Report, cost: float, part: float = 0.05) -> bool:
    """A short run dilutes its rebuilds, so a large part of them counts too."""
    floor = max(part * report.phases.sum("rebuild/"), 0.005 * report.loop)
    return cost > min(MATERIAL * report.loop, floor)


def sound_collective(report: Report) -> float:
    """No library is to blame for a small collective call that takes less."""
    return 1e-5 * (1 + math.log2(report.ranks))


def allreduces_in_steps(report: Report) -> int:
    return len(report.cycles) * (2 if report.comm("signals") == "separate" else 1)


def allreduce_time(report: Report) -> float:
    """One MPI_Allreduce, for the last rank to come to it."""
    spent = report.phases["step/dt"].min
    if not report.phases["step/tag"].mean:  # a fixed mesh also finds its time step there
        spent -= 0.25 * report.phases["step/hydro"].max
    each = max(spent, 0) / max(allreduces_in_steps(report), 1)
    return min(each, typical(report.rebuilds, "rebuild/dt") or each)


def allreduces_in_output(report: Report) -> float:
    """Their time, at most: a row of the history takes a sum and an agreement."""
    output = report.phases["step/output"]
    return min(output.min, 2 * output.calls * allreduce_time(report))
