"""Fits reproducer.c to a run: the sizes, counts and renewals of its messages."""

import math
import statistics
from pathlib import Path

from stoa_perf.judging.finding import exchanges
from stoa_perf.reading.reports import Rebuild, Report

TRANSPORTS = ("persistent", "isend", "alltoallv", "neighbor", "rma")
MOST_PEERS = 26  # under per_boundary, where a report does not count them
EXCHANGE = ("start", "wait")
FIRST_EXCHANGE = ("first_start", "first_wait")
# The program's timers that stand for each phase of Stoa.
TIMERS = {
    "rebuild/flags": ("allgather",),
    "step/dt": ("allreduce",),
    "rebuild/dt": ("allreduce",),
    "rebuild/allocate": ("allocate",),
    "rebuild/requests": ("requests",),
    "rebuild/first_start": FIRST_EXCHANGE,
    "rebuild/first_wait": FIRST_EXCHANGE,
    "rebuild/migrate": FIRST_EXCHANGE,
    "step/flux_correction": (*FIRST_EXCHANGE, *EXCHANGE),
    "step/start": EXCHANGE,
    "step/wait": EXCHANGE,
}


def model_rebuild(report: Report, phase: str) -> Rebuild | None:
    """The worst for a phase of the rebuilds, and otherwise one that made a mesh of middle size."""
    if not report.rebuilds:
        return None
    if phase.startswith("rebuild/"):
        return max(report.rebuilds, key=lambda rebuild: rebuild.phases[phase].mean)
    size = statistics.median(report.blocks_by_cycle or [0])
    return min(report.rebuilds, key=lambda rebuild: abs(rebuild.blocks_after - size))


def traffic(report: Report, rebuild: Rebuild | None, counter: str) -> float:
    """What a rank sends in one exchange of ghosts.

    A rebuild's count is just that, unless blocks migrate. The steps' count has fluxes in it."""
    in_rebuilds = sum(r.counters.get(counter, 0) for r in report.rebuilds)
    in_a_step = (report.counters.get(counter, 0) - in_rebuilds) / (exchanges(report) + 1)
    if not rebuild:
        return in_a_step / report.ranks
    sent: float = rebuild.counters.get(counter, 0)
    if rebuild.counters.get("blocks_migrated"):
        growth = rebuild.blocks_after / max(statistics.fmean(report.blocks_by_cycle or [0]), 1)
        sent = min(sent, in_a_step * max(growth, 1))
    return sent / report.ranks


def key_count(report: Report, key: str, default: int) -> int:
    value = report.config.get(key, "")
    return int(value) if value.isdecimal() else default


def settings(report: Report, phase: str) -> dict[str, tuple[int | str, str]]:
    """Each macro's value and meaning. No text of the report's reaches the program."""
    rebuild = model_rebuild(report, phase)

    def renewed(counter: str) -> float:
        return rebuild.counters.get(counter, 0) / report.ranks if rebuild else 0

    transport = report.comm("transport") if report.comm("transport") in TRANSPORTS else "isend"
    if transport == "rma" and report.ranks == 1:
        transport = "isend"
    messages = max(round(traffic(report, rebuild, "messages_sent")), 1)
    peers = min(messages, max(report.ranks - 1, 1))
    if report.comm("messages") == "per_rank":
        messages = peers
    else:
        peers = min(peers, MOST_PEERS)
    doubles = max(round(traffic(report, rebuild, "bytes_sent") / messages / 8), 1)
    new_buffers = min(math.ceil(renewed("comm_allocations")), messages)
    blocks = math.ceil((rebuild.blocks_after if rebuild else report.blocks) / report.ranks)
    buffers = max(new_buffers, min(blocks, messages) * (report.comm("buffers") == "per_block"), 1)
    new_requests = min(math.ceil(renewed("requests_created") / 2), messages)
    if rebuild and report.comm("requests") == "recreate":
        new_requests = messages
    change = abs(rebuild.blocks_after - rebuild.blocks_before) if rebuild else 0
    run = key_count(report, "parthenon/mesh/nghost", 2) * (report.comm("packing") == "datatype")
    guilty = " | ".join(f"1 << {timer.upper()}" for timer in TIMERS[phase])
    return {
        "TRANSPORT": (transport.upper(), "one of those above"),
        "PEERS": (peers, "that a rank sends to"),
        "MESSAGES": (messages, "that a rank sends in one exchange"),
        "DOUBLES": (doubles, "in one message"),
        "INDEXED_RUN": (run, "doubles in each run of an MPI_Type_indexed; 0 for packed data"),
        "BUFFERS": (buffers, "allocations that hold the messages"),
        "NEW_BUFFERS": (new_buffers, "of them that each round makes anew"),
        "NEW_REQUESTS": (new_requests, "messages whose requests, window or graph it makes anew"),
        "POLL": (int(report.comm("completion") == "poll"), "1 for MPI_Test, 0 for MPI_Wait"),
        "FENCE_EVERY": (key_count(report, "stoa/comm/rma_fence_every", 0), "gets; 0 for never"),
        "FLAGS": (max(change // report.ranks, 1), "that a rank gathers to all"),
        "ROUNDS": (9, "that are timed"),
        "GUILTY": (f"({guilty})", "the timers to mark"),
    }


def source(report: Report, phase: str) -> str:
    macros = (
        f"#ifndef {name}\n#define {name} {value} /* {meaning} */\n#endif"
        for name, (value, meaning) in settings(report, phase).items()
    )
    template = Path(__file__).with_suffix(".c").read_text(encoding="utf-8")
    return template.replace("/* SETTINGS */", "\n".join(macros))
