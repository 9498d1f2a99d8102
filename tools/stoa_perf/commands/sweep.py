"""Try the exchange and balance choices, check their hashes, and print the best for a deck."""

import argparse
import itertools
import json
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
from stoa_perf.running.pairing import run_pairs

Settings = dict[str, str]
Choices = dict[str, list[str]]  # the tuned preset's value comes first
# In place of what stoa lists. `auto` gives device memory wherever that is safe.
OWN_CHOICES = {
    "memory": ["auto", "host"],
    "stage_below": ["0", "16384"],
    "overlap": ["false", "true"],
}
BALANCE = ("policy", "cost")  # in stoa/balance; all other keys are in stoa/comm
NEEDS = {("buffers", "per_block"): {"messages": "per_boundary"}}
GAIN = 0.02  # that a choice must show to displace the tuned preset's


@dataclass
class Candidate:
    settings: Settings
    reports: list[Report] = field(default_factory=list)
    fault: str = ""
    wrong: bool = False

    def median(self, name: str = "total") -> float:
        return statistics.median(report.times()[name] for report in self.reports)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launch.add_deck_arguments(parser)
    parser.add_argument("--ranks", "-n", type=options.count, default=2, help="default: 2")
    parser.add_argument("--repeats", type=options.count, default=3, metavar="N", help="default: 3")
    parser.add_argument(
        "--vary",
        type=options.names,
        metavar="KEYS",
        help="only these, such as transport,policy; the rest stay as the deck has them",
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


def block_of(key: str) -> str:
    return "stoa/balance" if key in BALANCE else "stoa/comm"


def read_choices(listing: str) -> Choices:
    """The values to try, from what `stoa --keys=json` prints among a launcher's own lines."""
    start = f"\n{listing}".find("\n{\n")
    try:
        keys = json.JSONDecoder().raw_decode(listing, max(start, 0))[0]["keys"]
    except (ValueError, KeyError, TypeError):
        keys = []
    choices = {}
    for key in keys:
        words = OWN_CHOICES.get(key["name"], key["choices"])
        if words and key["block"] == block_of(key["name"]) and key["name"] != "preset":
            choices[key["name"]] = words
    if not choices:
        raise Failure("`stoa --keys=json` lists no stoa/comm key")
    return choices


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
    ) -> None:
        self.measure, self.choices, self.progress = measure, choices, progress
        progress.show("the deck as given")
        self.first = measure({})  # also warms the file cache
        known = {k: v for k in choices if (v := self.first.config.get(f"{block_of(k)}/{k}"))}
        idle = ["cost"] if self.first.has_load or self.first.has_timed_costs else BALANCE
        names = [name.removeprefix(f"{block_of(name.rpartition('/')[2])}/") for name in vary or ()]
        self.keys = names or [key for key in known if key not in idle]
        gate.check_names(self.keys, list(known), "--vary")
        self.given = {k: v for k, v in known.items() if k in self.keys or k not in BALANCE}
        self.candidates: list[Candidate] = []
        self.reference = self.add(self.given | {key: choices[key][0] for key in self.keys})
        self.add(self.given)

    def add(self, settings: Settings) -> Candidate:
        for candidate in self.candidates:
            if candidate.settings == settings:
                return candidate
        self.candidates.append(Candidate(settings))
        return self.candidates[-1]

    def add_variations(self, full: bool) -> None:
        """Every combination of the keys that vary, or each other value on its own."""
        tuned = self.reference.settings
        if full:
            for values in itertools.product(*(self.choices[key] for key in self.keys)):
                self.add(tuned | dict(zip(self.keys, values, strict=True)))
            return
        for key in self.keys:
            for value in self.choices[key][1:]:
                self.add(tuned | NEEDS.get((key, value), {}) | {key: value})

    def label(self, candidate: Candidate) -> str:
        changes = departures(candidate.settings, self.reference.settings)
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
        if report.hash != self.first.hash:
            candidate.wrong = True
            candidate.fault = f"WRONG ANSWER: state_hash {report.hash}, not {self.first.hash}"
            return None
        candidate.reports.append(report)
        return report.total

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
            together |= departures(candidate.settings, self.reference.settings)
        combined = self.add(together)
        return gainers[:1] + ([] if combined is gainers[0] else [combined])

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
                    f"{self.label(finalist)} against tuned, in new paired runs: "
                    f"{text.change(1 / ratio.value)} ({text.change(1 / ratio.high)} to "
                    f"{text.change(1 / ratio.low)}), {'a real' if holds else 'no clear'} gain."
                )
                if holds and ratio.value > lead:
                    best, lead = finalist, ratio.value
        return best, notes


def ranking_table(sweep: Sweep, best: Candidate) -> str:
    rows = [["settings", "total", "against best", "range", "step", "rebuild", "runs", ""]]
    for candidate in sweep.ranking():
        totals = [report.total for report in candidate.reports]
        rows.append(
            [
                sweep.label(candidate),
                text.seconds(candidate.median()),
                text.change(candidate.median() / max(best.median(), stats.TICK)),
                text.share(max(totals) - min(totals), candidate.median()),
                text.seconds(candidate.median("step")),
                text.seconds(candidate.median("rebuild")),
                str(len(totals)),
                "best" if candidate is best else "",
            ]
        )
    return text.table(rows)


def conclude(sweep: Sweep, limit: float) -> tuple[list[str], Exit]:
    best, notes = sweep.choose(limit) if sweep.ranking() else (None, [])
    lines = [ranking_table(sweep, best), ""] if best else []
    lines += [f"{sweep.label(c)}: {c.fault}" for c in sweep.candidates if c.fault] + notes
    if any(candidate.wrong for candidate in sweep.candidates):
        return [*lines, "WRONG ANSWER: the hashes differ, so nothing is advised"], Exit.WRONG_ANSWER
    if not best:
        return [*lines, "No choice ran."], Exit.USAGE
    lines.append(f"All {len(sweep.ranking())} that ran give state_hash {sweep.first.hash}.")
    lines += clock_notes([sweep.first])
    for block in ("stoa/comm", "stoa/balance"):
        if keys := [f"{k} = {v}" for k, v in best.settings.items() if block_of(k) == block]:
            lines += ["", f"<{block}>", *keys]
    return lines, Exit.PASS


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.full and not arguments.vary:
        raise Failure("--full needs --vary: all the keys have thousands of combinations")
    prefix, deck = launch.launcher(arguments, arguments.ranks), launch.deck_command(arguments)
    choices = read_choices(launch.key_listing(deck[0], prefix, arguments.timeout))
    numbers = itertools.count(1)
    with launch.workspace(arguments.keep) as folder, text.Progress() as progress:

        def measure(settings: Settings) -> Report:
            keys = [f"{block_of(key)}/{key}={value}" for key, value in settings.items()]
            command = f"{prefix} {shlex.join([*deck, '-d', str(folder / 'output'), *keys])}"
            return launch.measure(command, folder / f"{next(numbers):04}.json", arguments.timeout)

        sweep = Sweep(measure, choices, arguments.vary, progress)
        sweep.add_variations(arguments.full)
        sweep.screen(sweep.candidates, arguments.repeats)
        lines, status = conclude(sweep, arguments.time_limit)
    print(text.printable("\n".join(lines)))
    return status
