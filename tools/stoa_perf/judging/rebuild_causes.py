"""The causes that lie in a rebuild, or in its wake."""

import math
import statistics
from collections.abc import Sequence

from stoa_perf.judging.finding import (
    FIRST_EXCHANGE,
    MATERIAL,
    Finding,
    allreduce_time,
    exchanges,
    matters_to_rebuilds,
    try_keys,
    typical,
)
from stoa_perf.reading.reports import Rebuild, Report
from stoa_perf.text import seconds

WAKE = (1, 2, 3)  # the steps after a rebuild that its aftershock covers


def per_rebuild(rebuilds: Sequence[Rebuild], counter: str) -> str:
    mean = statistics.fmean(rebuild.counters.get(counter, 0) for rebuild in rebuilds)
    return f"{mean:,.0f}" if mean >= 10 else f"{mean:.2g}"


def weight(report: Report) -> float:
    """The rebuilds that one record stands for, under stoa/report/max_rebuilds."""
    return report.rebuild_count / max(len(report.rebuilds), 1)


def shared_time(report: Report, phase: str) -> float:
    """What every rank spent in a phase that ends with a wait for the others."""
    in_each = sum(rebuild.phases[phase].min for rebuild in report.rebuilds) * weight(report)
    return min(in_each or math.inf, report.phases[phase].min)


def shocks(report: Report) -> dict[int, float]:
    """Each rebuild's aftershock, less what its mesh goes on costing afterwards.

    The report expects a step to take as long for each cell on every mesh. Latency does not shrink
    with the mesh, so by that measure every step on a small mesh is slow."""
    starts = [report.cycles[0].cycle - 1] if report.cycles else []
    starts += [rebuild.cycle for rebuild in report.rebuilds]
    disturbed = {start + later for start in starts for later in WAKE}
    calm = [cycle for cycle in report.cycles if cycle.cycle not in disturbed]
    if not calm:
        return {}
    per_block = statistics.median(cycle.step / max(cycle.blocks, 1) for cycle in calm)
    steps: dict[int, list[float]] = {}
    for cycle in calm:
        steps.setdefault(cycle.blocks, []).append(cycle.step)
    usual = {blocks: statistics.median(times) for blocks, times in steps.items()}
    blocks_at = {cycle.cycle: cycle.blocks for cycle in report.cycles}

    def lasting(blocks: int) -> float:
        nearest = blocks if blocks in usual else min(usual, key=lambda size: abs(size - blocks))
        return max(usual[nearest] - per_block * blocks, 0)

    return {
        r.cycle: r.aftershock
        - sum(lasting(blocks_at[r.cycle + later]) for later in WAKE if r.cycle + later in blocks_at)
        for r in report.rebuilds
        if r.aftershock is not None
    }


def aftershock(report: Report) -> Finding | None:
    if not (extra := shocks(report)):
        return None
    step = statistics.median(cycle.step for cycle in report.cycles)
    # Rebuilds less than three cycles apart share steps, which must count once.
    disturbed = {cycle + later for cycle in extra for later in WAKE}
    cost = sum(extra.values()) * len(disturbed) / (len(WAKE) * len(extra))
    usual = statistics.median_low(extra.values())
    if cost < MATERIAL * report.loop or usual < 0.5 * step:
        return None
    worst = max(extra, key=lambda cycle: extra[cycle])
    return Finding(
        "Aftershock",
        cost,
        f"The three steps after a rebuild typically take {seconds(usual)} more than usual, "
        f"beside a step of {seconds(step)}; after cycle {worst}, {seconds(extra[worst])} more. "
        "Flux buffers are first used there.",
        try_keys(
            report,
            "Try stoa/comm/memory=host, and stoa/report/trace to see which phase is slow.",
            buffers="pooled",
            requests="reuse",
        ),
        ("step/flux_correction", "step/wait"),
    )


def first_use_cure(report: Report, renewed: Sequence[Rebuild]) -> str:
    wanted = {"buffers": "pooled", "requests": "reuse"}
    if any(rebuild.counters.get("requests_created") for rebuild in renewed):
        # A message that changes its size or place needs a new request, whatever is reused.
        wanted["messages"] = "per_rank"
        if report.comm("messages") == "per_rank" and report.comm("transport") == "persistent":
            wanted["transport"] = "isend"
    return try_keys(
        report,
        "Buffers are pooled already, so this ends when the pool stops growing. stoa-probe "
        "times first use on its own.",
        **wanted,
    )


def first_use_in(report: Report, renewed: Sequence[Rebuild]) -> Finding | None:
    if not renewed or not report.cycles:
        return None
    steady_start = report.phases["step/start"].mean / exchanges(report)
    steady_wait = report.phases["step/wait"].mean / exchanges(report)
    start = typical(renewed, "rebuild/first_start", of="mean")
    wait = typical(renewed, "rebuild/first_wait")
    # A mesh that is larger than usual may have more messages.
    size = statistics.median(rebuild.blocks_after for rebuild in renewed)
    growth = max(size / max(statistics.fmean(report.blocks_by_cycle), 1), 1)
    excess = [a - b for a, b in ((start, steady_start), (wait, steady_wait)) if a > 2 * growth * b]
    count = len(renewed) * weight(report)
    if not matters_to_rebuilds(report, sum(excess) * count):
        return None
    spent = statistics.fmean(r.phases.sum(*FIRST_EXCHANGE) for r in renewed)
    cost = count * max(spent - steady_start - steady_wait, sum(excess))
    if weight(report) > 1:  # the records favour the slowest
        cost = min(cost, report.phases.sum(*FIRST_EXCHANGE))
    evidence = (
        f"The first exchange after a rebuild takes {seconds(start)} to start and {seconds(wait)} "
        f"to arrive, against {seconds(steady_start)} and {seconds(steady_wait)} for an ordinary "
        f"one. A rebuild makes {per_rebuild(renewed, 'comm_allocations')} buffer allocations and "
        f"{per_rebuild(renewed, 'requests_created')} requests, and MPI may register or set up "
        "each when it first meets it."
    )
    if wake := aftershock(report):
        cost += wake.cost
        evidence += f" The steps that follow lose {seconds(wake.cost)} of this, as an aftershock."
    return Finding(
        "First use of new buffers and requests",
        cost,
        evidence,
        first_use_cure(report, renewed),
        (*FIRST_EXCHANGE, "step/flux_correction", "step/wait"),
    )


def first_use(report: Report) -> Finding | None:
    """It may show only in the few rebuilds in which a pool grows, or that miss MPI's cache."""
    allocating = [r for r in report.rebuilds if r.counters.get("comm_allocations")]
    novelties = ("comm_allocations", "requests_created")
    renewed = [r for r in report.rebuilds if any(map(r.counters.get, novelties))]
    found = [first_use_in(report, allocating), first_use_in(report, renewed)]
    worst = max((r.phases.sum(*FIRST_EXCHANGE) for r in renewed), default=0)
    few = first_use_in(report, [r for r in renewed if r.phases.sum(*FIRST_EXCHANGE) > worst / 2])
    if few and few.cost > 0.1 * report.loop:  # a smaller one is as likely a stray stall
        found.append(few)
    return max(filter(None, found), key=lambda finding: finding.cost, default=None)


def first_use_or_aftershock(report: Report) -> Finding | None:
    return first_use(report) or aftershock(report)


def allocation(report: Report) -> Finding | None:
    # The ranks agree there that all had the memory.
    cost = shared_time(report, "rebuild/allocate") - report.rebuild_count * allreduce_time(report)
    if not report.rebuilds or not matters_to_rebuilds(report, cost):
        return None
    advice = try_keys(report, "", blocks="pooled", buffers="pooled")
    if not advice and cost < 3 * MATERIAL * report.loop:
        return None
    return Finding(
        "Allocation",
        cost,
        f"A rebuild makes {per_rebuild(report.rebuilds, 'block_allocations')} allocations for "
        f"blocks and {per_rebuild(report.rebuilds, 'comm_allocations')} for buffers.",
        advice or "The pools are in use, so this falls once the mesh stops growing.",
        ("rebuild/allocate",),
    )


def requests(report: Report) -> Finding | None:
    cost = report.phases["rebuild/requests"].mean
    kind = {"rma": "windows", "neighbor": "graphs"}.get(report.comm("transport"))
    if kind:  # the ranks agree whether those of ghosts and of fluxes still fit
        cost -= 2 * report.rebuild_count * allreduce_time(report)
    if not report.rebuilds or not matters_to_rebuilds(report, cost):
        return None
    made = per_rebuild(report.rebuilds, "requests_created")
    cure = try_keys(report, "Try stoa-perf sweep.", transport="isend")
    return Finding(
        "Making requests",
        cost,
        f"A rebuild renews its {kind}."
        if kind
        else f"A rebuild creates {made} persistent requests.",
        try_keys(report, cure, requests="reuse", messages="per_rank"),
        ("rebuild/requests",),
    )


def migration(report: Report) -> Finding | None:
    cost = report.phases["rebuild/migrate"].mean
    moved = any(rebuild.counters.get("blocks_migrated") for rebuild in report.rebuilds)
    if not moved or cost < 2 * MATERIAL * report.loop:
        return None
    rarer = "A larger parthenon/mesh/derefine_count changes the mesh less often."
    if report.policy != "sticky":
        rarer = f"Try stoa/balance/policy=sticky, which moves the fewest. {rarer}"
    return Finding(
        "Migration",
        cost,
        f"A rebuild moves {per_rebuild(report.rebuilds, 'blocks_migrated')} blocks between ranks.",
        try_keys(report, rarer, buffers="pooled"),
        ("rebuild/migrate",),
    )
