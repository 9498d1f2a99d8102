"""A scaling study on disk: study.json says what it is, and each run leaves one report."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from stoa_perf.exits import Failure
from stoa_perf.reading.documents import SCHEMA, Node, digest, read_document, write_text
from stoa_perf.reading.reports import Report, read_finished, read_texts
from stoa_perf.running import launch
from stoa_perf.running.variants import Variant
from stoa_perf.running.weak import weak_overrides


class Run(NamedTuple):
    variant: int  # its place in the study's list
    ranks: int
    repeat: int


def read_variant(node: Node) -> Variant:
    texts = (node[name].text() for name in ("stoa", "launcher", "digest"))
    return Variant(
        node["name"].text(), node["overrides"].texts(), node["variables"].texts(), *texts
    )


@dataclass(frozen=True)
class Study:
    folder: Path
    command: list[str]  # stoa, -i, the deck, the overrides
    digests: list[str]  # of the program and the deck
    weak_from: int  # the rank count that runs the deck as it is; 0 for strong scaling
    ranks: list[int]
    repeats: int
    variants: list[Variant]
    surroundings: dict[str, str]

    @staticmethod
    def load(folder: Path) -> "Study":
        root = read_document(folder / "study.json")
        return Study(
            folder.resolve(),
            root["command"].texts(),
            root["digests"].texts(),
            root["weak_from"].integer(),
            [ranks.integer() for ranks in root["ranks"].items()],
            root["repeats"].integer(),
            [read_variant(node) for node in root["variants"].items()] or [Variant()],
            read_texts(root["surroundings"]),
        )

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_text(self.folder / "study.json", json.dumps({"schema": SCHEMA, **fields}, indent=1))

    def stem(self, variant: int, ranks: int) -> str:
        """Variants go by number, as their names may be any text."""
        number = "" if self.variants[variant] == Variant() else f"variant{variant + 1}."
        return f"{number}ranks{ranks}"

    def report_path(self, run: Run) -> Path:
        return self.folder / "runs" / f"{self.stem(run.variant, run.ranks)}.{run.repeat}.json"

    def finished(self, run: Run) -> Report | None:
        return read_finished(self.report_path(run))

    def runs(self) -> list[Run]:
        """Each in turn, then again, so that drift is mistaken for neither scaling nor a variant."""
        return [
            Run(variant, ranks, repeat)
            for repeat in range(1, self.repeats + 1)
            for ranks in self.ranks
            for variant in range(len(self.variants))[:: 1 if repeat % 2 else -1]
        ]

    def pending(self) -> list[Run]:
        return [run for run in self.runs() if not self.finished(run)]

    def commands(self, number: int) -> dict[int, str]:
        """A variant's, for each rank count, less the launcher and the report's name."""
        variant = self.variants[number]
        command = [variant.stoa or self.command[0], *self.command[1:], *variant.overrides]
        command = ["env", *variant.variables, *command] if variant.variables else command
        deck = launch.resolved_deck(command)
        return {
            ranks: shlex.join(
                [
                    *command,
                    *(weak_overrides(deck, ranks // self.weak_from) if self.weak_from else []),
                    "-d",
                    str(self.folder / "runs" / self.stem(number, ranks)),
                ]
            )
            for ranks in self.ranks
        }


def with_program(variant: Variant) -> Variant:
    if not variant.stoa:
        return variant
    stoa = launch.find_stoa(str(Path(variant.stoa).expanduser()))
    return replace(variant, stoa=stoa, digest=digest(Path(stoa)))


def extended(old: Study, new: Study) -> Study:
    """`old`, with the rank counts, repeats and variants of `new` added."""
    variants = {variant.name: variant for variant in old.variants}
    changed = [v.name for v in new.variants if variants.setdefault(v.name, v) != v]
    before = old.surroundings or new.surroundings  # which an older study.json lacks
    moved = sorted({name for name, _ in before.items() ^ new.surroundings.items()})
    for what, differs in (
        ("another build of stoa", old.digests[:1] != new.digests[:1]),
        ("another deck", old.digests[1:] != new.digests[1:]),
        ("other overrides", old.command[3:] != new.command[3:]),
        (f"another {' and '.join(moved)}", bool(moved)),
        ("the other kind of scaling", bool(old.weak_from) != bool(new.weak_from)),
        (f"another variant called {', '.join(changed)}", bool(changed)),
    ):
        if differs:
            raise Failure(f"{old.folder} holds a study with {what}: choose another --out")
    return replace(
        new,
        weak_from=old.weak_from,
        ranks=sorted({*old.ranks, *new.ranks}),
        repeats=max(old.repeats, new.repeats),
        variants=list(variants.values()),
    )


def plan(
    folder: Path,
    command: list[str],
    weak: bool,
    ranks: list[int],
    repeats: int,
    variants: Sequence[Variant],
    surroundings: dict[str, str],
) -> Study:
    """A new study, or an extension of the one in `folder`."""
    if len({variant.name for variant in variants}) < len(variants):
        raise Failure("each --variant needs a name of its own")
    digests = [digest(Path(command[i])) for i in (0, 2)]
    located = [with_program(variant) for variant in variants] or [Variant()]
    study = Study(
        folder.resolve(), command, digests, min(ranks) * weak, ranks, repeats, located, surroundings
    )
    if any((folder / "runs").glob("*.json")):
        study = extended(Study.load(folder), study)
    if weak and any(count % study.weak_from for count in study.ranks):
        raise Failure(f"a weak study needs rank counts that are multiples of {study.weak_from}")
    return study
