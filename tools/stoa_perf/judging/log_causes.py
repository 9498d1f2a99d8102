"""Where a log's time went, what it cannot tell, and the command that would."""

import itertools
import math
import shlex
from collections.abc import Sequence

from stoa_perf import places
from stoa_perf.judging import log_events
from stoa_perf.judging.finding import MATERIAL, Finding
from stoa_perf.judging.log_events import Event
from stoa_perf.reading.parthenon_log import Interval, Log
from stoa_perf.text import Table, about, brief, plural, seconds, share

MOST_ROWS = 8
LARGE = 0.1  # of the time loop
LARGE_TREE = 50_000  # blocks
REBUILDS, AFTERSHOCKS = "Slow rebuilds", "Aftershocks"
EVERY_CYCLE, ALL_AMR = "AMR in cycles that change nothing", "AMR on every line"
BLOCK_KEYS = "parthenon/meshblock/nx1, nx2, nx3"


def cycle_list(intervals: Sequence[Interval]) -> str:
    names = [cycle_range(interval) for interval in intervals[:MOST_ROWS]]
    if len(intervals) > MOST_ROWS:
        names.append(f"{len(intervals) - MOST_ROWS:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def cycle_range(i: Interval) -> str:
    return f"{i.cycle - i.cycles + 1}-{i.cycle}" if i.cycles > 1 else str(i.cycle)


def overview(log: Log) -> str:
    words = f"A log of {plural(log.cycles, 'cycle')} that took {seconds(log.loop)}"
    if log.adaptive:
        words += f", {share(log.amr, log.loop)} of it in wsec_AMR"
    words += f". A typical step takes {seconds(log.typical_step)}"
    if any(interval.has_rate for interval in log.intervals):
        words += f", on about {brief(log.zones / log.cycles)} cells"
    if log.blocks:
        words += f" in {about(log.blocks)} blocks"
    return words + "." + f" Set-up took {seconds(log.setup)}." * bool(log.setup)


def reported(log: Log) -> list[str]:
    """What MPI, the scheduler and the driver said themselves."""
    facts, said = log.facts, []
    if facts.timeouts:
        said.append(
            f"MPI itself reports {plural(facts.timeouts, 'network timeout')}. Each holds up a "
            "message until it is sent again, and with it every rank at the next collective call, "
            "so any figure here may include them. Take the log to the site; "
            "MPICH_OFI_CXI_COUNTER_REPORT=3 adds the network cards' counters."
        )
    if facts.mpi_messages:
        quotes = "; ".join(f'"{line}"' for line in facts.mpi_messages[:3])
        more = f", and {len(facts.mpi_messages) - 3} more" if len(facts.mpi_messages) > 3 else ""
        said.append(f"MPI itself reports: {quotes}{more}.")
    if facts.ending:
        said.append(f'The run ended after cycle {log.intervals[-1].cycle}: "{facts.ending}"')
    return said


def costliest(log: Log) -> Table:
    """Of the lines with a rebuild. Only the heading if there is none."""
    rows, step = [["cycle", "wsec_AMR", "in steps", "blocks after", "aftershock"]], log.typical_step
    events = sorted(log_events.events(log)[0], key=lambda event: -event.interval.amr - event.excess)
    for event in events[:MOST_ROWS]:
        line, slow = event.interval, plural(event.slow_steps, "step")
        wake = f"{slow} up to {event.worst:.1f}x, +{seconds(event.excess)}"
        rows.append(
            [
                cycle_range(line),
                seconds(line.amr),
                f"{line.amr / step:,.1f}" if step > 0 else "-",
                f"{line.blocks:,}" if line.blocks else "-",
                wake if event.slow_steps else "-",
            ]
        )
    return rows


def block_shape(log: Log) -> tuple[int, int] | None:
    """The dimensions, and the cells along a side if blocks are cubes."""
    if not log.block_cells:
        return None
    dimensions = log.facts.dimensions
    side = max(log.block_cells ** (1 / dimensions), 2)
    usual = 2 ** round(math.log2(side))
    return dimensions, usual if abs(side / usual - 1) < 0.3 / dimensions else 2 * round(side / 2)


def fewer_blocks(log: Log) -> str:
    if not (shape := block_shape(log)):
        return f"Larger blocks ({BLOCK_KEYS}) leave fewer to handle."
    dimensions, side = shape
    return (
        f"Blocks of {2 * side}^{dimensions} in place of {side}^{dimensions} ({BLOCK_KEYS}) leave "
        f"up to {2**dimensions} times fewer to handle."
    )


def fewer_messages(log: Log) -> str:
    if log.facts.is_stoa:
        return "`stoa-perf sweep` finds the best stoa/comm keys."
    return (
        "parthenon/mesh/do_coalesced_comms=true, in a Parthenon that has it, sends one message to "
        "each neighbouring rank in place of one for each variable and boundary."
    )


def amr_keys(log: Log) -> str:
    """The keys of Parthenon's that the log gives a reason to try."""
    facts, advice = log.facts, []
    if log.blocks and log.blocks > LARGE_TREE:
        advice.append(
            f"Every rank holds the whole tree of {about(log.blocks)} blocks, and wsec_AMR comes to "
            f"{seconds(log.amr / log.cycles / log.blocks)} a cycle for each. {fewer_blocks(log)}"
        )
    if facts.created and facts.destroyed and facts.destroyed > 0.2 * facts.created:
        advice.append(
            f"Of {facts.created:,} blocks created, {facts.destroyed:,} were destroyed again: a "
            "larger parthenon/mesh/derefine_count merges them less often."
        )
    return " ".join(advice) or fewer_blocks(log)


def amr(log: Log, events: list[Event]) -> list[Finding]:
    split, step = log_events.amr_split(log), log.typical_step
    slow = [e.interval for e in events if e.interval.amr > step * e.interval.cycles]
    gathering = "Every cycle gathers all ranks' flags, and there rank 0 waits for the slowest."
    found = []
    if not split.exact and split.unchanged > max(LARGE * log.loop, split.changed):
        evidence = (
            f"Even the cheapest lines spend {seconds(split.unchanged / log.cycles)} a cycle in "
            f"wsec_AMR, so up to {seconds(split.unchanged)} may be paid whether or not the mesh "
            f"changes, and at least {seconds(split.changed)} is for changing it. {gathering}"
        )
        return [Finding(ALL_AMR, log.amr, evidence, amr_keys(log))]
    if split.exact and split.unchanged > LARGE * log.loop:
        each = split.unchanged / max(log.cycles - len(events) * log.announces, 1)
        evidence = f"A cycle that leaves the mesh alone spends {seconds(each)} in wsec_AMR. "
        advice = f"No key skips the gathering. If the wait is for slow steps: {fewer_messages(log)}"
        found.append(Finding(EVERY_CYCLE, split.unchanged, evidence + gathering, advice))
    if events and split.changed > (MATERIAL if slow else LARGE) * log.loop:
        evidence = (
            f"The mesh changes in {len(events):,} of {plural(log.cycles, 'cycle')}, which takes "
            f"{seconds(split.changed / len(events))} each time."
            if split.exact
            else "This is what wsec_AMR takes beyond the rate of its cheapest lines, and so the "
            "least that changes of the mesh cost."
        )
        if slow:
            evidence += f" On {plural(len(slow), 'line')} it is longer than the steps."
        found.append(Finding(REBUILDS, split.changed, evidence, amr_keys(log)))
    return found


def aftershocks(log: Log, events: list[Event]) -> list[Finding]:
    shocks = [event.excess for event in events if event.slow_steps]
    if sum(shocks) <= MATERIAL * log.loop:
        return []
    evidence = (
        f"Steps stay slow after {plural(len(shocks), 'rebuild')}. The first use of new buffers or "
        "requests looks like this, and so does an output in those cycles."
    )
    return [Finding(AFTERSHOCKS, sum(shocks), evidence, fewer_messages(log))]


def stall_finding(log: Log, cause: str, lines: list[Interval], why: str, advice: str) -> Finding:
    stalled = {line.cycle for line in lines}
    calm = [i.step / i.cycles for i in log.intervals if i.cycle not in stalled]
    usual, spent = log_events.lower_quartile(calm), sum(line.step for line in lines)
    which = (
        f"Cycles {cycle_list(lines)} hold" if len(lines) > 1 else f"Cycle {cycle_list(lines)} holds"
    )
    evidence = (
        f"{which} {seconds(spent)} of {seconds(log.loop)} ({share(spent, log.loop)}) in wsec_step, "
        f"where a step usually takes {seconds(usual)}. {why}"
    )
    return Finding(cause, spent - usual * sum(line.cycles for line in lines), evidence, advice)


def stalls(log: Log, events: list[Event]) -> list[Finding]:
    spells = log_events.stalls(log, events)
    first = log.intervals[0]
    start = spells.pop(0) if spells and spells[0][0] is first and log.setup else []
    lone = [line for spell in spells if len(spell) <= 2 for line in spell]
    lasting = [line for spell in spells if len(spell) > 2 for line in spell]
    gaps = [b.time - a.time for a, b in itertools.pairwise(lone)]
    output = "Output is the likely cause, as writing files counts as step time."
    if gaps and max(gaps) < 1.3 * min(gaps):
        output += (
            f" They are about {sum(gaps) / len(gaps):.2g} apart in time: is that an output's dt?"
        )
    kinds = [
        (
            "Stalled steps",
            lone,
            output,
            "Hold the files' dates against those cycles. Try a larger dt, fewer variables or "
            "hdf5_compression_level = 0 in the parthenon/output blocks.",
        ),
        (
            "Steps that stay slow",
            lasting,
            "That lasts too long for an output, and the mesh does not explain it.",
            "Look for a change in the physics there, or ask the site about the nodes and network.",
        ),
        (
            "A slow start",
            start,
            "The first cycles also connect the ranks and touch new memory.",
            "parthenon/time/perf_cycle_offset leaves them out of the final rate.",
        ),
    ]
    found = (stall_finding(log, *kind) for kind in kinds if kind[1])
    return [finding for finding in found if finding.cost > LARGE * log.loop]


def findings(log: Log) -> list[Finding]:
    """The costliest first."""
    events = log_events.events(log)[0]
    found = (finding for rule in (amr, aftershocks, stalls) for finding in rule(log, events))
    return sorted(found, key=lambda finding: -finding.cost)


def without_findings(log: Log) -> str:
    if not log_events.rebuild_indices(log):
        return "No rebuild shows in wsec_AMR, and no step stalls."
    return "No rebuild is slow beside the steps, and no step stalls."


def enough_cycles(log: Log) -> int:
    """To see a line that is no cheaper than the mean, and what follows it."""
    mean = log.loop / log.zones
    costly = (i.cycle for i in log.intervals if i.step + i.amr >= mean * i.zones)
    return min(max(next(costly, 0) + 10, 20), log.intervals[-1].cycle)


def stand_in(log: Log) -> list[str]:
    """Stoa's arguments for a mesh like the log's."""
    facts, (dimensions, side) = log.facts, block_shape(log) or (3, 16)
    roots = sum(count / 2 ** (dimensions * level) for level, count in facts.first_levels.items())
    roots = roots or log.intervals[0].zones / log.intervals[0].cycles / side**dimensions
    grid = facts.root_grid or [max(round(roots ** (1 / dimensions)), 1)] * 3
    words = ["-i", str(places.INPUTS / ("vibe.in" if facts.package == "burgers" else "mimic.in"))]
    sides = [side if axis < dimensions else 1 for axis in range(3)]
    words += [
        f"parthenon/mesh/nx{a + 1}={grid[a] * n if n > 1 else 1}" for a, n in enumerate(sides)
    ]
    if (facts.package, sides) != ("burgers", [16] * 3):
        words += [f"parthenon/meshblock/nx{axis}={n}" for axis, n in enumerate(sides, 1)]
    words.append(f"parthenon/mesh/numlevel={max(facts.levels, 2)}")
    return [*words, f"parthenon/time/nlim={min(enough_cycles(log), 50)}"]


def next_step(log: Log, in_rebuilds: bool) -> tuple[str, str]:
    """What the log cannot tell, and the one command that would."""
    launcher = f"srun -N {log.nodes}" if log.nodes else "srun"
    doubt = "which part of a rebuild is slow" if in_rebuilds else "a slow network from a slow rank"
    words = (
        f"A log has rank 0's clock alone, so it cannot tell {doubt}: time in a collective call "
        "includes waiting for the slowest rank. "
    )
    if log.facts.is_stoa:
        return f"{words}The run's report has each phase over all ranks:", (
            "stoa-perf explain PROBLEM_ID.report.json"
        )
    if in_rebuilds:
        size = "burgers/num_scalars" if log.facts.package == "burgers" else "stoa/mimic/variables"
        words += (
            f"On the same ranks, and with {size} as in your run, this sends Parthenon's messages "
            "on such a mesh. Its report, for `stoa-perf explain`, times each part on every rank:"
        )
        return words, f"{launcher} stoa {shlex.join(stand_in(log))} stoa/comm/preset=parthenon"
    last = enough_cycles(log)
    took = log.setup + sum(i.step + i.amr for i in log.intervals if i.cycle <= last)
    words += (
        f"This times each kind of MPI call on every rank of your run, in about {seconds(took)}. "
        "The rank that spends least in a collective call came last, and its time is the call's own:"
    )
    record = f"{launcher} stoa-record -o traffic PROGRAM -i DECK parthenon/time/nlim={last}"
    return words, f"{record} && stoa-perf traffic traffic"


def next_step_for(log: Log, found: Sequence[Finding]) -> tuple[str, str] | None:
    """None where nothing points at MPI."""
    rebuilds = sum(f.cost for f in found if f.cause in (REBUILDS, AFTERSHOCKS))
    always = sum(f.cost for f in found if f.cause in (EVERY_CYCLE, ALL_AMR))
    return next_step(log, rebuilds > always) if rebuilds or always else None


def notes(log: Log) -> list[str]:
    said, step = log.facts.clock_notes(), log.typical_step
    events, measured = log_events.events(log)
    rebuilt = {event.interval.cycle for event in events}
    if waits := [i for i in log.intervals if i.amr > step * i.cycles and i.cycle not in rebuilt]:
        said.append(
            f"At cycle {cycle_list(waits)} wsec_AMR is longer than a step, yet no new mesh is "
            "announced. Every cycle gathers flags, and there rank 0 waits for the slowest rank."
        )
    if (span := max(interval.cycles for interval in log.intervals)) > 1 and events:
        said.append(
            f"A line covers {span} cycles, so it may hold several rebuilds, and it dilutes their "
            "aftershocks. parthenon/time/ncycle_out=1 and a negative ncycle_out_mesh part the "
            "cycles that change the mesh from those that do not."
        )
    elif events and not log.announces:
        said.append(
            "Rebuilds were told by wsec_AMR alone, so a short one may be a wait for another rank. "
            "A negative parthenon/time/ncycle_out_mesh announces each new mesh."
        )
    if events and not measured:
        said.append("Too few lines lie clear of a rebuild to measure aftershocks.")
    if ends := [a.cycle for a, b in itertools.pairwise(log.intervals) if a.stretch != b.stretch]:
        where = ", ".join(map(str, ends[:MOST_ROWS]))
        said.append(f"Lines are missing after cycle {where}. The figures are of those present.")
    if (spoilt := [i for i in log.intervals if not i.has_rate]) and spoilt != log.intervals:
        said.append(f"Ignored the rate at cycle {spoilt[0].cycle}, which perf_cycle_offset spoils.")
    return said
