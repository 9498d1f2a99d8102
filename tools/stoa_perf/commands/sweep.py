"""Try the exchange's and balance's choices, or block sizes, and print the best for a deck."""

import argparse
import itertools
import shlex
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stoa_perf import options, text
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import gate, stats
from stoa_perf.reading.reports import Report, clock_notes
from stoa_perf.running import launch
from stoa_perf.running.choices import (
    BALANCE,
    NEEDS,
    SHAPE,
    Choices,
    Settings,
    block_of,
    deck_blocks,
    overrides,
    read_choices,
    shapes,
    short_name,
)
from stoa_perf.running.pairing import run_pairs

GAIN = 0.02  # that a choice must show to displace the tuned preset's


@dataclass
class Candidate:
    settings: Settings
    reports: list[Report] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # to solution
    fault: str = ""
    wrong: bool = False

    def median(self) -> float:
        return statistics.median(self.times)

    def part(self, name: str) -> float:
        return statistics.median(report.times()[name] for report in self.reports)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launch.add_deck_arguments(parser)
    parser.add_argument("--ranks", "-n", type=options.count, default=2, help="default: 2")
    parser.add_argument("--repeats", type=options.count, default=3, metavar="N", help="default: 3")
    parser.add_argument(
        "--vary",
        type=options.names,
        metavar="KEYS",
        help="only these, such as transport,policy,meshblock; the rest stay as the deck has them",
    )
    parser.add_argument(
        "--block-sizes",
        type=options.counts,
        metavar="8,16,32",
        help="vary meshblock, with these cells a side (near the deck's, if they divide its grid)",
    )
    parser.add_argument(
        "--full", action="store_true", help="every combination of --vary, not one key at a time"
    )
    parser.add_argument(
        "--time-limit",
        type=options.amount,
        default=30,
        metavar="SECONDS",
        help="for confirming each finalist against the tuned values (30)",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the reports here")
    launch.add_launcher_arguments(parser)


def departures(settings: Settings, reference: Settings) -> Settings:
    return {key: value for key, value in settings.items() if value != reference[key]}


class Sweep:
    """Candidates, all judged against `reference`: the tuned values of the keys that vary."""

    def __init__(
        self,
        measure: Callable[[Settings], Report],
        choices: Choices,
        vary: Sequence[str] | None,
        progress: text.Progress,
        sizes: Sequence[int] | None = None,
    ) -> None:
        self.measure, self.progress = measure, progress
        progress.show("the deck as given")
        self.first = measure({})  # also warms the file cache
        known = {k: v for k in choices if (v := self.first.config.get(f"{block_of(k)}/{k}"))}
        idle = ["cost"] if self.first.has_load or self.first.has_timed_costs else BALANCE
        self.keys = list(
            dict.fromkeys(map(short_name, vary or [k for k in known if k not in idle]))
        )
        self.choices = choices | {SHAPE: shapes(self.first.config, sizes)}
        known[SHAPE] = self.choices[SHAPE][0]
        self.hashes = {known[SHAPE]: self.first.hash}  # other blocks may give another mesh
        gate.check_names(self.keys, list(known), "--vary")
        switches = [key for key in known if block_of(key) == "stoa/comm"]
        self.given = {key: known[key] for key in [*switches, *self.keys]}
        reset = [*self.keys, *switches] if "preset" in self.keys else self.keys
        self.candidates: list[Candidate] = []
        self.reference = self.add(self.given | {key: self.choices[key][0] for key in reset})
        self.add(self.given)

    def add(self, settings: Settings) -> Candidate:
        for candidate in self.candidates:
            if candidate.settings == settings:
                return candidate
        self.candidates.append(Candidate(settings))
        return self.candidates[-1]

    def add_variations(self, full: bool) -> None:
        """Every combination of the keys that vary, or each other value on its own."""
        tuned, keys = self.reference.settings, [key for key in self.keys if key != "preset"]
        for preset in self.choices["preset"][1:] if "preset" in self.keys else []:
            kept = {key: value for key, value in tuned.items() if block_of(key) != "stoa/comm"}
            self.add({"preset": preset} | kept)
        if full:
            for values in itertools.product(*(self.choices[key] for key in keys)):
                self.add(tuned | dict(zip(keys, values, strict=True)))
            return
        for key in keys:
            for value in self.choices[key][1:]:
                self.add(tuned | NEEDS.get((key, value), {}) | {key: value})

    def label(self, candidate: Candidate) -> str:
        changes = departures(candidate.settings, self.reference.settings)
        changes |= {key: value for key, value in candidate.settings.items() if key == SHAPE}
        words = " ".join(f"{key}={value}" for key, value in changes.items()) or "tuned"
        if candidate.settings != self.given:
            return words
        return "as given" if len(changes) > 2 else f"{words} (as given)"

    def sample(self, candidate: Candidate) -> float | None:
        """Runs it once, unless it is out of the running."""
        if candidate.fault:
            return None
        try:
            report = self.measure(candidate.settings)
        except launch.RunFailure as failure:
            candidate.fault = f"{'refused' if failure.refused else 'FAILED'}: {failure.cause}"
            return None
        shape = candidate.settings.get(SHAPE, self.choices[SHAPE][0])
        if report.hash != (expected := self.hashes.setdefault(shape, report.hash)):
            candidate.wrong = True
            candidate.fault = f"WRONG ANSWER: state_hash {report.hash}, not {expected}"
            return None
        candidate.reports.append(report)
        candidate.times.append(report.time_to_solution(self.first))
        return candidate.times[-1]

    def screen(self, candidates: Sequence[Candidate], repeats: int) -> None:
        """In rounds, each the other way round, so that drift favours none."""
        for turn in range(repeats):
            for done, candidate in enumerate(candidates[:: -1 if turn % 2 else 1]):
                count = f"{turn * len(candidates) + done + 1} of {repeats * len(candidates)}"
                self.progress.show(f"run {count}: {self.label(candidate)}")
                self.sample(candidate)

    def ranking(self) -> list[Candidate]:
        return sorted((c for c in self.candidates if not c.fault), key=Candidate.median)

    def finalists(self) -> list[Candidate]:
        """The fastest, and all the changes that gained, taken together."""
        bar = self.reference.median() / (1 + GAIN)
        gainers = [candidate for candidate in self.ranking() if candidate.median() < bar]
        if not gainers:
            return []
        together = dict(self.reference.settings)
        for candidate in reversed(gainers):
            if "preset" not in (changes := departures(candidate.settings, self.reference.settings)):
                together |= changes
        combined = self.add(together)
        return gainers[:1] + ([] if combined in (gainers[0], self.reference) else [combined])

    def confirm(self, finalist: Candidate, limit: float) -> stats.Ratio | None:
        """On new runs: the fastest of many noisy medians is usually just the luckiest."""
        sides, pairs = (finalist, self.reference), []
        for a, b in run_pairs(lambda side, _: self.sample(sides[side]), limit):
            if a is None or b is None:
                return None
            pairs.append((a, b))
            self.progress.show(f"confirming {self.label(finalist)}: {len(pairs)} pairs")
            if stats.is_settled([pairs], GAIN):
                break
        return stats.paired_ratio(pairs)

    def choose(self, limit: float) -> tuple[Candidate, list[str]]:
        if self.reference.fault:
            return self.ranking()[0], []
        best, lead, notes = self.reference, 1.0, []
        for finalist in self.finalists():
            if ratio := self.confirm(finalist, limit):
                holds = ratio.slower(GAIN)
                notes.append(
                    f"{self.label(finalist)} against {self.label(self.reference)}, in new paired "
                    f"runs: {text.change(1 / ratio.value)} ({text.change(1 / ratio.high)} to "
                    f"{text.change(1 / ratio.low)}), {'a real' if holds else 'no clear'} gain."
                )
                if holds and ratio.value > lead:
                    best, lead = finalist, ratio.value
        return best, notes


def ranking_table(sweep: Sweep, best: Candidate) -> str:
    rows = [["settings", "total", "against best", "range", "step", "rebuild", "memory", "runs"]]
    rows[0] += ["blocks", "zone-cycles"] * (SHAPE in sweep.keys) + [""]
    for candidate in sweep.ranking():
        run = candidate.reports[0]
        mesh = [f"{run.blocks:,}", text.brief(run.zone_cycles)]
        rows.append(
            [
                sweep.label(candidate),
                text.seconds(candidate.median()),
                text.change(candidate.median() / max(best.median(), stats.TICK)),
                text.share(max(candidate.times) - min(candidate.times), candidate.median()),
                text.seconds(candidate.part("step")),
                text.seconds(candidate.part("rebuild")),
                text.size(run.peak_bytes),
                str(len(candidate.times)),
                *mesh * (SHAPE in sweep.keys),
                "best" if candidate is best else "",
            ]
        )
    return text.table(rows)


def agreement(sweep: Sweep) -> list[str]:
    ran = sweep.ranking()
    if SHAPE not in sweep.keys:
        return [f"All {len(ran)} that ran give state_hash {sweep.first.hash}."]
    least = min(ran, key=lambda candidate: candidate.reports[0].peak_bytes)
    lines = [f"{sweep.label(least)} needs the least memory, as the peak on one rank."]
    if len(sweep.choices[SHAPE]) == 1:
        lines = ["No other block size near the deck's divides its grid: give --block-sizes."]
    if len({candidate.reports[0].zone_cycles for candidate in ran}) > 1:
        lines.append(
            "The work differs, as a block is refined whole, so they are ranked by the time to "
            f"reach t = {sweep.first.time:.4g}. Their answers differ with their meshes."
        )
    return lines


def conclude(sweep: Sweep, limit: float) -> tuple[list[str], Exit]:
    best, notes = sweep.choose(limit) if sweep.ranking() else (None, [])
    lines = [ranking_table(sweep, best), ""] if best else []
    lines += [f"{sweep.label(c)}: {c.fault}" for c in sweep.candidates if c.fault] + notes
    if any(candidate.wrong for candidate in sweep.candidates):
        return [*lines, "WRONG ANSWER: the hashes differ, so nothing is advised"], Exit.WRONG_ANSWER
    if not best:
        return [*lines, "No choice ran."], Exit.USAGE
    lines += agreement(sweep) + clock_notes([sweep.first])
    shown = best.settings if sweep.keys != [SHAPE] else {SHAPE: best.settings[SHAPE]}
    for block, keys in deck_blocks(shown).items():
        lines += ["", f"<{block}>", *(f"{key} = {value}" for key, value in keys.items())]
    return lines, Exit.PASS


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.block_sizes:
        arguments.vary = [*(arguments.vary or []), SHAPE]
    if arguments.full and not arguments.vary:
        raise Failure("--full needs --vary: all the keys have thousands of combinations")
    prefix, deck = launch.launcher(arguments, arguments.ranks), launch.deck_command(arguments)
    choices = read_choices(launch.key_listing(deck[0], prefix, arguments.timeout))
    numbers = itertools.count(1)
    with launch.workspace(arguments.keep) as folder, text.Progress() as progress:

        def measure(settings: Settings) -> Report:
            keys = overrides(settings)
            command = f"{prefix} {shlex.join([*deck, '-d', str(folder / 'output'), *keys])}"
            return launch.measure(command, folder / f"{next(numbers):04}.json", arguments.timeout)

        sweep = Sweep(measure, choices, arguments.vary, progress, arguments.block_sizes)
        sweep.add_variations(arguments.full)
        sweep.screen(sweep.candidates, arguments.repeats)
        lines, status = conclude(sweep, arguments.time_limit)
    print(text.printable("\n".join(lines)))
    return status
