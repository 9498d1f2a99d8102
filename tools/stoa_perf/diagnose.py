"""Where a run's time went, and which key to try. Each rule in RULES looks for one cause."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from .reports import Report
from .text import plural, seconds, share

MATERIAL = 0.03  # of the time loop
STAGES = {"rk1": 1, "rk3": 3}  # ghost exchanges in a step; the other integrators make two
# These never wait for another rank.
LOCAL_WORK = ("step/hydro", "step/local_copy", "step/prolong", "step/tag")


@dataclass(frozen=True)
class Finding:
    cause: str
    cost: float  # seconds
    evidence: str
    advice: str


def try_keys(report: Report, otherwise: str, **wanted: str) -> str:
    """Advises the stoa/comm values that the run did not have already."""
    if "messages" in wanted and report.comm("buffers") == "per_block":
        wanted["buffers"] = "pooled"  # per_block cannot serve one message a rank
    keys = [f"stoa/comm/{k}={v}" for k, v in wanted.items() if report.comm(k) not in (v, "")]
    return f"Try {' '.join(keys)}." if keys else otherwise


def matters_to_rebuilds(report: Report, cost: float) -> bool:
    """A short run dilutes its rebuilds, so a large part of them counts too."""
    floor = max(0.05 * report.phases.sum("rebuild/"), 0.005 * report.loop)
    return cost > min(MATERIAL * report.loop, floor)


def per_rebuild(report: Report, counter: str) -> str:
    mean = statistics.fmean(rebuild.counters.get(counter, 0) for rebuild in report.rebuilds)
    return f"{mean:,.0f}" if mean >= 10 else f"{mean:.2g}"


def first_use(report: Report) -> Finding | None:
    novelties = ["comm_allocations"] + ["requests_created"] * (report.comm("requests") != "reuse")
    renewed = [r for r in report.rebuilds if any(map(r.counters.get, novelties))]
    if not renewed or not report.cycles:
        return None
    stages = STAGES.get(report.config.get("parthenon/time/integrator", ""), 2)
    exchanges = stages * len(report.cycles)
    steady_start = report.phases["step/start"].mean / exchanges
    steady_wait = report.phases["step/wait"].mean / exchanges
    # Only the wait that all ranks share: the rest is spent waiting for a busier rank.
    start = statistics.fmean(r.phases["rebuild/first_start"].mean for r in renewed)
    wait = statistics.fmean(r.phases["rebuild/first_wait"].min for r in renewed)
    excess = sum(a - b for a, b in ((start, steady_start), (wait, steady_wait)) if a > 2 * b)
    if not matters_to_rebuilds(report, excess * len(renewed)):
        return None
    return Finding(
        "First use of new buffers and requests",
        excess * len(renewed),
        f"The first exchange after a rebuild takes {seconds(start)} to start and {seconds(wait)} "
        f"to arrive, against {seconds(steady_start)} and {seconds(steady_wait)} for an ordinary "
        f"one. A rebuild makes {per_rebuild(report, 'comm_allocations')} buffer allocations and "
        f"{per_rebuild(report, 'requests_created')} requests, and MPI may register each "
        "allocation when it first sees it.",
        try_keys(
            report,
            "Buffers are pooled already, so this ends when the pool stops growing. stoa-probe "
            "times first use on its own.",
            buffers="pooled",
            requests="reuse",
        ),
    )


def allocation(report: Report) -> Finding | None:
    cost = report.phases["rebuild/allocate"].mean
    if not report.rebuilds or not matters_to_rebuilds(report, cost):
        return None
    advice = try_keys(report, "", blocks="pooled", buffers="pooled")
    if not advice and cost < 3 * MATERIAL * report.loop:
        return None
    return Finding(
        "Allocation",
        cost,
        f"A rebuild makes {per_rebuild(report, 'block_allocations')} allocations for blocks and "
        f"{per_rebuild(report, 'comm_allocations')} for buffers.",
        advice or "The pools are in use, so this falls once the mesh stops growing.",
    )


def requests(report: Report) -> Finding | None:
    cost = report.phases["rebuild/requests"].mean
    if not report.rebuilds or not matters_to_rebuilds(report, cost):
        return None
    return Finding(
        "Making requests",
        cost,
        f"A rebuild creates {per_rebuild(report, 'requests_created')} persistent requests.",
        try_keys(report, "Try stoa-perf sweep.", requests="reuse", messages="per_rank"),
    )


def migration(report: Report) -> Finding | None:
    cost = report.phases["rebuild/migrate"].mean
    moved = any(rebuild.counters.get("blocks_migrated") for rebuild in report.rebuilds)
    if not moved or cost < 2 * MATERIAL * report.loop:
        return None
    return Finding(
        "Migration",
        cost,
        f"A rebuild moves {per_rebuild(report, 'blocks_migrated')} blocks between ranks.",
        try_keys(
            report,
            "A larger parthenon/mesh/derefine_count changes the mesh less often.",
            buffers="pooled",
        ),
    )


def aftershock(report: Report) -> Finding | None:
    shocks = {r.cycle: r.aftershock for r in report.rebuilds if r.aftershock is not None}
    if not shocks or not report.cycles:
        return None
    step = statistics.median(cycle.step for cycle in report.cycles)
    # Rebuilds less than three cycles apart share steps, which must count once.
    disturbed = {cycle + later for cycle in shocks for later in (1, 2, 3)}
    cost = sum(shocks.values()) * len(disturbed) / (3 * len(shocks))
    typical = statistics.median(shocks.values())
    if cost < MATERIAL * report.loop or typical < 0.5 * step:
        return None
    worst = max(shocks, key=lambda cycle: shocks[cycle])
    return Finding(
        "Aftershock",
        cost,
        f"The three steps after a rebuild typically take {seconds(typical)} more than usual, "
        f"beside a step of {seconds(step)}; after cycle {worst}, {seconds(shocks[worst])} more. "
        "Flux buffers are first used there.",
        try_keys(
            report,
            "Try stoa/comm/memory=host, and stoa/report/trace to see which phase is slow.",
            buffers="pooled",
            requests="reuse",
        ),
    )


def fullest_over_mean(report: Report) -> float:
    """The fullest rank's blocks over the mean, through the run. Counts differ by one at most."""
    blocks = report.blocks_by_cycle
    fullest = sum(-(-count // report.ranks) for count in blocks)
    return fullest * report.ranks / sum(blocks) if any(blocks) else 1


def imbalance(report: Report) -> Finding | None:
    excess = fullest_over_mean(report) - 1
    cost = excess * (report.device or report.phases).sum(*LOCAL_WORK)
    if cost <= MATERIAL * report.loop:
        return None
    return Finding(
        "Imbalance",
        cost,
        f"With about {plural(round(statistics.fmean(report.blocks_by_cycle)), 'block')} on "
        f"{report.ranks} ranks, the fullest rank has {excess:.0%} more than the mean, and the "
        "others wait for it.",
        "Try smaller blocks (parthenon/meshblock/nx1, nx2, nx3), or a rank count that divides "
        "the blocks: `stoa -m RANKS` shows the loads.",
    )


def slow_rank(report: Report) -> Finding | None:
    hydro = (report.device or report.phases)["step/hydro"]
    if report.ranks < 2:
        return None
    others = (hydro.mean * report.ranks - hydro.max) / (report.ranks - 1)
    load = fullest_over_mean(report)
    if others <= 0 or load >= report.ranks:
        return None
    expected = others * load * (report.ranks - 1) / (report.ranks - load)
    cost = hydro.max - expected
    if hydro.max < 1.25 * expected or cost < MATERIAL * report.loop:
        return None
    return Finding(
        "A slow rank",
        cost,
        f"In step/hydro, {report.seat(hydro.slowest_rank)} spends {seconds(hydro.max)} and the "
        f"others {seconds(others)}, which its share of the blocks does not explain.",
        "Check the launcher's binding and stoa/device/map, and whether that node is shared or "
        "throttled. If the slowness stays with the host, exclude it.",
    )


def communication(report: Report) -> Finding | None:
    cost = report.phases["step/start"].min + report.phases["step/wait"].min
    if report.ranks < 2 or cost < 0.2 * report.loop or has_queued_kernels(report):
        return None
    messages = report.counters.get("messages_sent", 0) / report.ranks / max(len(report.cycles), 1)
    return Finding(
        "Communication",
        cost,
        f"Even the rank that waits least spends this long on ghost messages. A rank sends "
        f"about {messages:,.0f} a cycle.",
        try_keys(report, "Try stoa-perf sweep, or more blocks a rank.", messages="per_rank"),
    )


def output(report: Report) -> Finding | None:
    cost = report.phases["step/output"].mean
    if cost < 0.1 * report.loop:
        return None
    return Finding(
        "Output",
        cost,
        "Writing files counts as step time, as it does in Parthenon.",
        "Try a larger dt in the parthenon/output blocks.",
    )


RULES: list[Callable[[Report], Finding | None]] = [
    first_use,
    allocation,
    requests,
    migration,
    aftershock,
    imbalance,
    slow_rank,
    communication,
    output,
]


def findings(report: Report) -> list[Finding]:
    """The costliest first."""
    found = [rule(report) for rule in RULES] if report.loop > 0 else []
    return sorted(filter(None, found), key=lambda finding: -finding.cost)


def has_queued_kernels(report: Report) -> bool:
    synced = report.config.get("stoa/report/sync_timers", "").lower() in ("true", "yes", "on", "1")
    return report.backend in ("cuda", "hip") and not synced


def overview(report: Report) -> str:
    rebuilding = report.phases.sum("rebuild/")
    words = (
        f"Set-up took {seconds(report.setup)}, and {plural(len(report.cycles), 'cycle')} took "
        f"{seconds(report.loop)}"
    )
    if not report.rebuilds or not report.cycles:
        return words + ". The mesh never changed."
    worst = max(report.rebuilds, key=lambda rebuild: rebuild.wsec)
    phase = max(worst.phases, key=lambda name: worst.phases[name].mean, default="")
    step = statistics.median(cycle.step for cycle in report.cycles)
    return (
        f"{words}, {share(rebuilding, report.loop)} of it in "
        f"{plural(len(report.rebuilds), 'rebuild')}. The worst, at cycle {worst.cycle}, took "
        f"{seconds(worst.wsec)} ({share(worst.phases[phase].mean, worst.wsec)} in {phase}) beside "
        f"a typical step of {seconds(step)}."
    )


def caveats(report: Report) -> list[str]:
    notes = []
    if not report.completed:
        notes.append(f"The run did not complete ({report.status}).")
    if report.status.startswith("timeout"):
        notes.append("After a timeout, the figures are those of one rank.")
    if report.simulated:
        notes.append("The times are simulated.")
    if report.modelled:
        delay = report.config.get("stoa/model/first_use_us", "?")
        notes.append(f"The times include a modelled delay: stoa/model/first_use_us = {delay}.")
    if has_queued_kernels(report):
        notes.append(
            "Phases are host time, so a kernel's cost shows in the phase that waits for it. "
            "stoa/report/sync_timers=true puts it where it belongs."
        )
    if report.rebuilds and all(rebuild.aftershock is None for rebuild in report.rebuilds):
        notes.append("Too few steps lie clear of a rebuild to measure aftershocks.")
    return notes
