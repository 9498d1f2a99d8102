"""Where a run's time went, and which key to try. Each rule in RULES looks for one cause."""

import statistics
from collections.abc import Callable

from stoa_perf.judging import rebuild_causes, step_causes
from stoa_perf.judging.finding import (
    LOCAL_WORK,
    Finding,
    exchanges,
    jitter,
    try_keys,
    typical,
)
from stoa_perf.reading.reports import Report, clock_notes
from stoa_perf.text import plural, seconds, share

RULES: list[Callable[[Report], Finding | None]] = [
    rebuild_causes.first_use_or_aftershock,
    rebuild_causes.allocation,
    rebuild_causes.requests,
    rebuild_causes.migration,
    step_causes.imbalance,
    step_causes.slow_rank,
    step_causes.slow_rank_or_communication,
    step_causes.slow_collective,
    step_causes.output,
]
WAITING = ("step/wait", "step/dt", "rebuild/first_wait", "rebuild/dt", "rebuild/flags")
LARGER_BLOCKS = "Try larger blocks (parthenon/meshblock/nx1, nx2, nx3): it grows with their number."


def ranked(report: Report, *prefixes: str) -> list[str]:
    names = [name for name in report.phases if name.startswith(prefixes)]
    return sorted(names, key=lambda name: -report.phases[name].mean)


def dwarfing(report: Report, *prefixes: str) -> str | None:
    """The phase that takes half of the time, or a third and twice as much as any other."""
    first, second, *_ = [*ranked(report, *prefixes), "", ""]
    whole = report.phases.sum(*prefixes)
    least = min(whole / 2, max(whole / 3, 2 * report.phases[second].mean))
    return first if report.phases[first].mean > least else None


def waiting(report: Report) -> Finding:
    if shared := report.shared_cores():
        return Finding(
            "Ranks share cores",
            report.phases.sum(*WAITING),
            f"{shared}, so each waits for others that are not running.",
            "Start fewer ranks or threads, or check the launcher's binding.",
            ranked(report, *WAITING),
        )
    return Finding(
        "Waiting",
        report.phases.sum(*WAITING),
        "The ranks wait for each other, most of all in "
        f"{ranked(report, *WAITING)[0]}, yet no one rank, message or call is steadily slow.",
        "Check that nothing else runs on the nodes. stoa/report/trace=on shows who waits for whom.",
        ranked(report, *WAITING),
    )


def one_phase(report: Report, name: str) -> Finding:
    if name in WAITING and report.ranks > 1:
        return waiting(report)
    phase = report.phases[name]
    whole = "the rebuilds" if name.startswith("rebuild/") else "the steps"
    if name in (*LOCAL_WORK, "rebuild/tree", "rebuild/neighbors", "rebuild/partition"):
        advice = LARGER_BLOCKS
    else:
        tracing = "Try stoa-perf sweep, and stoa/report/trace=on to see when it is slow."
        advice = try_keys(report, tracing, messages="per_rank", buffers="pooled", refill="needed")
    return Finding(
        "One phase dwarfs the rest",
        phase.mean,
        f"{name} has {share(phase.mean, report.phases.sum(name.partition('/')[0]))} of {whole}, "
        f"and matches no known fault. It is longest on {report.seat(phase.slowest_rank)}.",
        advice,
        (name,),
    )


def unexplained(report: Report, found: list[Finding]) -> Finding | None:
    """What no rule names may still be the largest cost."""
    names = [dwarfing(report, "step/", "rebuild/")]
    if (name := dwarfing(report, "rebuild/")) and report.phases[name].mean > 0.1 * report.loop:
        names.append(name)
    suspects = [one_phase(report, name) for name in names if name and name != "step/hydro"]
    if report.ranks > 1 and report.phases.sum(*WAITING) > 0.5 * report.loop:
        suspects.append(waiting(report))
    explained = {name for finding in found for name in finding.phases}
    known = sum(finding.cost for finding in found)
    # A finding accounts for its phases, but not if it is far smaller than they are.
    left = [s for s in suspects if s.cost > known * (3 if s.phases[0] in explained else 1.5)]
    return max(left, key=lambda finding: finding.cost, default=None)


def findings(report: Report) -> list[Finding]:
    """The costliest first."""
    if report.loop <= 0:
        return []
    found = [finding for rule in RULES if (finding := rule(report))]
    return sorted(filter(None, [*found, unexplained(report, found)]), key=lambda f: -f.cost)


def without_findings(report: Report) -> str:
    """What to say when there are none."""
    for whole, prefixes in (("the loop", ("step/", "rebuild/")), ("the rebuilds", ("rebuild/",))):
        name = dwarfing(report, *prefixes)
        if name and name != "step/hydro" and report.phases[name].mean > 0.01 * report.loop:
            part = share(report.phases[name].mean, report.phases.sum(*prefixes))
            return f"No fault costs much, though {name} has {part} of {whole}."
    if dwarfing(report, "step/", "rebuild/") == "step/hydro":
        part = share(report.phases["step/hydro"].mean, report.loop)
        return f"Nothing stands out but the computing itself: step/hydro has {part} of the loop."
    return "Nothing stands out that a key would cure."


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
        f"{plural(report.rebuild_count, 'rebuild')}. The worst, at cycle {worst.cycle}, took "
        f"{seconds(worst.wsec)} ({share(worst.phases[phase].mean, worst.wsec)} in {phase}) beside "
        f"a typical step of {seconds(step)}."
    )


def caveats(report: Report) -> list[str]:
    notes = []
    if not report.completed:
        notes.append(f"The run did not complete ({report.status}).")
    if report.status.startswith("timeout"):
        notes.append("After a timeout, the figures are those of one rank.")
    notes += clock_notes([report])
    wake = rebuild_causes.aftershock(report)
    if (noise := jitter(report) - (wake.cost if wake else 0)) > 0.25 * report.loop:
        notes.append(
            f"Steps on equal meshes differ by {share(noise, report.loop)} of the loop, which can "
            "hide a smaller fault. Is the machine shared?"
        )
    start = typical(report.rebuilds, "rebuild/first_start", of="mean")
    steady = report.phases["step/start"].mean / max(exchanges(report), 1)
    if start > max(10 * steady, 1e-4) and not rebuild_causes.first_use(report):
        notes.append(
            f"The first start after a rebuild takes {seconds(start)}, against {seconds(steady)} "
            "later. That costs little here, but first use grows with a rank's messages."
        )
    if report.rebuilds and all(rebuild.aftershock is None for rebuild in report.rebuilds):
        notes.append("Too few steps lie clear of a rebuild to measure aftershocks.")
    return notes
