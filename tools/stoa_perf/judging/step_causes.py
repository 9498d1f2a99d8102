"""The causes that every cycle pays for: uneven work, slow ranks, messages and collective calls."""

import math
import statistics

from stoa_perf.judging.finding import (
    COLLECTIVES,
    GHOST_MESSAGES,
    LOCAL_WORK,
    MATERIAL,
    Finding,
    allreduce_time,
    allreduces_in_output,
    allreduces_in_steps,
    exchanges,
    jitter,
    matters_to_rebuilds,
    others,
    sound_collective,
    stages,
    try_keys,
    typical,
)
from stoa_perf.judging.rebuild_causes import aftershock
from stoa_perf.reading.reports import Report
from stoa_perf.text import plural, seconds, size

WAITS = ("step/flux_correction", *GHOST_MESSAGES, *COLLECTIVES)  # where ranks wait for a late one
COLLECTIVE_TRANSPORTS = {"alltoallv": "MPI_Alltoallv", "neighbor": "MPI_Ineighbor_alltoallv"}
SOUND_EXCHANGE = 5e-5  # seconds: a quicker one is large only beside a tiny mesh
SLOW_LINK = 1e9  # bytes a second: a message that moves more slowly is held up by latency


def has_uneven_costs(report: Report) -> bool:
    """Whether the count of blocks says too little."""
    return report.has_load or report.has_timed_costs or report.policy == "sticky"


def fullest_over_mean(report: Report) -> float:
    """The fullest rank's cost over the mean, through the run."""
    if report.imbalance and has_uneven_costs(report):
        return report.imbalance
    blocks = report.blocks_by_cycle
    fullest = sum(-(-count // report.ranks) for count in blocks)
    return fullest * report.ranks / sum(blocks) if any(blocks) else 1


def better_balance(report: Report, excess: float) -> str:
    if report.policy == "even":
        return "Try stoa/balance/policy=weighted, which splits the same order by cost."
    if report.policy == "sticky" and excess < 2 * float(report.config["stoa/balance/tolerance"]):
        return "Try a smaller stoa/balance/tolerance, or stoa/balance/policy=weighted."
    if report.has_timed_costs:
        return (
            "Costs are renewed only every parthenon/loadbalancing/interval cycles: try fewer, or "
            "smaller blocks (parthenon/meshblock/nx1, nx2, nx3)."
        )
    smaller = "smaller blocks (parthenon/meshblock/nx1, nx2, nx3)"
    if report.policy == "lpt" or not report.has_load:
        return f"No policy can split a block. Try {smaller}."
    return f"Try stoa/balance/policy=lpt, which fits few blocks best, or {smaller}."


def imbalance(report: Report) -> Finding | None:
    excess = fullest_over_mean(report) - 1
    cost = excess * (report.device or report.phases).sum(*LOCAL_WORK)
    if cost <= MATERIAL * report.loop:
        return None
    if has_uneven_costs(report):
        return Finding(
            "Imbalance",
            cost,
            f"Under the policy {report.policy}, the fullest rank has {excess:.0%} more work than "
            "the mean, and the others wait for it.",
            better_balance(report, excess),
            ("step/hydro", *WAITS),
        )
    return Finding(
        "Imbalance",
        cost,
        f"With about {plural(round(statistics.fmean(report.blocks_by_cycle)), 'block')} on "
        f"{report.ranks} ranks, the fullest rank has {excess:.0%} more than the mean, and the "
        "others wait for it.",
        "Try smaller blocks (parthenon/meshblock/nx1, nx2, nx3), or a rank count that divides "
        "the blocks: `stoa -m RANKS` shows the loads.",
        ("step/hydro",),
    )


def slow_rank(report: Report) -> Finding | None:
    hydro = (report.device or report.phases)["step/hydro"]
    rest, load = others(report, hydro), fullest_over_mean(report)
    if rest <= 0 or load >= report.ranks or report.shared_cores():
        return None
    expected = rest * load * (report.ranks - 1) / (report.ranks - load)
    cost = hydro.max - expected
    passing = 0.1  # seconds that any core may lose to a neighbour or a daemon
    least = max(MATERIAL * report.loop, jitter(report) / 2, passing)
    if hydro.max < 1.35 * expected or cost < least:
        return None
    return Finding(
        "A slow rank",
        cost,
        f"In step/hydro, {report.seat(hydro.slowest_rank)} spends {seconds(hydro.max)} and the "
        f"others {seconds(rest)}, which its share of the blocks does not explain.",
        "Check the launcher's binding and stoa/device/map, and whether that node is shared or "
        "throttled. If the slowness stays with the host, exclude it, or give that rank less with "
        "stoa/balance/policy=weighted stoa/balance/cost=measured.",
        ("step/hydro", *WAITS),
    )


def uneven_work(report: Report) -> float:
    """The most that a rank can have waited because another had more to compute."""
    names = (*LOCAL_WORK, "step/pack", "step/unpack", "step/output", "step/other")
    return sum(report.phases[name].max - report.phases[name].min for name in names)


def is_slow_after_rebuilds_too(report: Report, phase: str, first: str) -> bool:
    """A total can be one bad moment. Each rebuild times one exchange, and names its slowest."""
    whole = report.phases[phase]
    timed = [r.phases[first] for r in report.rebuilds if r.phases[first].max > 0]
    alike = sum(
        one.slowest_rank == whole.slowest_rank and one.max > 0.25 * whole.max / exchanges(report)
        for one in timed
    )
    return 3 * alike >= 2 * len(timed)


def late_to_start(report: Report) -> str | None:
    start = report.phases["step/start"]
    rest = others(report, start)
    waited = uneven_work(report) if report.comm("transport") == "rma" else 0  # in the first fence
    if start.max - 3 * rest - waited < MATERIAL * report.loop:
        return None
    if not is_slow_after_rebuilds_too(report, "step/start", "rebuild/first_start"):
        return None
    return (
        f"To start its messages, {report.seat(start.slowest_rank)} takes {seconds(start.max)} and "
        f"the others {seconds(rest)}. They then wait for it."
    )


def late_to_finish(report: Report) -> str | None:
    """A long wait is usually another rank's fault, but not if the others then wait for this one."""
    start, wait, last = (report.phases[f"step/{name}"] for name in ("start", "wait", "dt"))
    late = (last.mean - last.min) * report.ranks / (report.ranks - 1)
    last_exchange = (start.max + wait.max) / stages(report)
    least = max(2 * MATERIAL * report.loop, 2 * uneven_work(report), 0.7 * last_exchange)
    if late < least or wait.slowest_rank == last.slowest_rank or wait.max < late:
        return None
    if not is_slow_after_rebuilds_too(report, "step/wait", "rebuild/first_wait"):
        return None
    return (
        f"To complete its messages, {report.seat(wait.slowest_rank)} takes {seconds(wait.max)}. "
        f"The others are done sooner, and wait {seconds(late)} for it in step/dt."
    )


def slow_rank_in_mpi(report: Report) -> Finding | None:
    if report.ranks < 2 or not report.cycles:
        return None
    starting = late_to_start(report)
    if not (evidence := starting or late_to_finish(report)):
        return None
    held_up = sum(report.phases[name].mean - report.phases[name].min for name in COLLECTIVES)
    fewer = try_keys(report, "", messages="per_rank")
    return Finding(
        "A slow rank in MPI",
        report.phases.sum(*GHOST_MESSAGES) + held_up,
        evidence,
        "Check that rank's binding to its core, GPU and network card (the launcher's flags, "
        "stoa/device/map). If the slowness stays with the host, exclude it."
        + (f" Fewer messages soften it. {fewer}" if fewer else ""),
        ("step/start" if starting else "step/wait", *WAITS),
    )


def steady_time(report: Report, part: str) -> float:
    """What every rank spends in that part of the exchanges, or 0 if it is quick after rebuilds.

    Ranks that wait for each other by turns all have a large total, but some exchanges are quick."""
    total = report.phases[f"step/{part}"].min
    firsts = sorted(rebuild.phases[f"rebuild/first_{part}"].min for rebuild in report.rebuilds)
    is_quick = firsts and 0 < firsts[len(firsts) // 5] < 0.3 * total / exchanges(report)
    return 0 if is_quick else total


def communication(report: Report) -> Finding | None:
    if report.ranks < 2 or not report.cycles:
        return None
    wake = shock.cost if (shock := aftershock(report)) else 0
    steady = steady_time(report, "start") + steady_time(report, "wait") - wake
    each = steady / exchanges(report)
    if steady < max(0.2 * report.loop, jitter(report) - wake):
        return None
    messages = max(report.counters.get("messages_sent", 0), 1)
    a_cycle = messages / report.ranks / len(report.cycles)
    length = report.counters.get("bytes_sent", 0) / messages
    is_latency = length * a_cycle * len(report.cycles) < SLOW_LINK * steady
    call = COLLECTIVE_TRANSPORTS.get(report.comm("transport"))
    wanted = {"messages": "per_rank", "sizes": "used", "packing": "kernel", "self": "copy"}
    if report.comm("transport") != "isend":
        wanted["transport"] = "persistent"
    cure = try_keys(report, "", **wanted)
    if not cure and report.policy == "lpt":
        cure = "Try stoa/balance/policy=hilbert: lpt puts neighbours on different ranks."
    if not cure and each < SOUND_EXCHANGE:
        return None
    hide = "Messages are as few as they can be. " + try_keys(report, "", overlap="true")
    return Finding(
        "A slow collective" if call else "Communication",
        steady + each * report.rebuild_count,
        f"Even the rank that waits least spends {seconds(each)} on each exchange of ghosts"
        f"{f' by {call}' if call else ''}, long after a rebuild too. A rank sends about "
        f"{a_cycle:,.0f} messages a cycle, of {size(length)} on average, so this looks like "
        f"{'latency' if is_latency else 'bandwidth'}.",
        cure
        or f"{hide.strip()} More cells a rank (parthenon/mesh/nx1, nx2, nx3) dilute it, "
        "stoa-perf sweep tries each stoa/comm/transport, and stoa-probe times MPI alone.",
        ("step/wait", *WAITS),
    )


def slow_rank_or_communication(report: Report) -> Finding | None:
    return slow_rank_in_mpi(report) or communication(report)


def slow_collective(report: Report) -> Finding | None:
    rebuilds, allreduce = report.rebuild_count, allreduce_time(report)
    gather = typical(report.rebuilds, "rebuild/flags")
    gathers = rebuilds
    if every_cycle := report.comm("flags") == "always":
        gathers = max(len(report.cycles), 1)
        gather = min(report.phases["rebuild/flags"].min / gathers, gather or math.inf)
    if max(allreduce, gather / 2) < sound_collective(report):
        return None
    reducing = allreduce * (allreduces_in_steps(report) + 2 * rebuilds)
    reducing += allreduces_in_output(report)
    cost, in_rebuilds = reducing + gather * gathers, 2 * allreduce * rebuilds + gather * gathers
    if cost < 2 * MATERIAL * report.loop and not (
        in_rebuilds > 0.25 * report.phases.sum("rebuild/")
        and matters_to_rebuilds(report, in_rebuilds)
    ):
        return None
    if not report.rebuilds and cost < jitter(report) / 2:  # step/dt's total is all there is
        return None
    # Releases without the key `signals` gathered the flags under every choice.
    sharing = "MPI_Allreduce" if report.comm("signals") and not every_cycle else "MPI_Allgather"
    wanted = {"verify": "false", "signals": "merged"}
    if reducing >= gather * gathers:
        guilty, call = "step/dt", f"MPI_Allreduce of a few bytes takes {seconds(allreduce)}"
        when = "Each cycle makes it, and each rebuild twice: in rebuild/allocate and rebuild/dt."
    else:
        guilty, call = "rebuild/flags", f"{sharing} of the flags takes {seconds(gather)}"
        when, wanted = f"Each {'cycle' if every_cycle else 'rebuild'} makes it.", {"flags": "new"}
    return Finding(
        "A slow collective",
        cost,
        f"{call}, even for the last rank to come to it. {when}",
        try_keys(report, "No stoa/comm key avoids the call.", discovery="local", **wanted)
        + " A larger parthenon/mesh/derefine_count makes fewer rebuilds. The cure is in the MPI "
        "library's choice of algorithm or offload (OMPI_MCA_coll, MPICH_COLL_OPT_OFF).",
        (guilty, *WAITS),
    )


def output(report: Report) -> Finding | None:
    cost = report.phases["step/output"].mean - allreduces_in_output(report)
    if cost < 0.1 * report.loop:
        return None
    return Finding(
        "Output",
        cost,
        "Writing files counts as step time, as it does in Parthenon.",
        "Try a larger dt in the parthenon/output blocks.",
        ("step/output",),
    )
