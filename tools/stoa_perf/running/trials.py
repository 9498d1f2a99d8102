"""The runs that accept a machine, sized to its ranks and memory. accept.json lists them."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from stoa_perf import places, text
from stoa_perf.exits import Failure
from stoa_perf.reading.documents import SCHEMA, read_document, write_text
from stoa_perf.reading.reports import read_texts
from stoa_perf.running import weak

# Decks of tests/reference, and the cycles that take them through splits and merges.
REFERENCES = {"blast_amr": 6, "blast_shear": 30, "wave_static": 8, "kh_2d": 60}
VIBE_REFERENCE = "vibe/amr_weno5"
RANKS_PER_TILE = 8
SUMMIT_BLOCKS = 1296
OFF_CENTRE = "refinement/center=0.2,0.15,-0.1"  # or no block would change rank
VIBE_BLOCK_BYTES = 3_600_000
REQUEST_BYTES = 1024
PRESETS = ("tuned", "legacy", "parthenon")
PARTHENON_REBUILD, PARTHENON_VIBE = 1.6, 3  # times the memory, for its buffers; as measured
COPIES = 6  # of a block's cells: stages, fluxes, buffers, and blocks in transit


@dataclass(frozen=True)
class Trial:
    kind: str  # answer, probe, or one of accept_checks.TIMED
    name: str
    command: list[str]  # less the launcher, and where its results go
    tiles: int = 1


@dataclass(frozen=True)
class Plan:
    folder: Path
    ranks: int
    digest: str  # of stoa
    trials: list[Trial]
    surroundings: dict[str, str]  # of launch.py; empty for a batch job, which has its own

    @staticmethod
    def load(folder: Path) -> "Plan":
        root = read_document(folder / "accept.json")
        trials = [
            Trial(t["kind"].text(), t["name"].text(), t["command"].texts(), t["tiles"].integer())
            for t in root["trials"].items()
        ]
        facts = root["ranks"].integer(), root["digest"].text(), trials
        return Plan(folder.resolve(), *facts, read_texts(root["surroundings"]))

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_text(self.folder / "accept.json", json.dumps({"schema": SCHEMA, **fields}, indent=1))

    def outputs(self, trial: Trial) -> Path:
        return self.folder / "runs" / trial.name

    def result(self, trial: Trial) -> Path:
        return self.folder / "runs" / f"{trial.name}.json"

    def failure(self, trial: Trial) -> Path:
        """It has the output of a run that failed."""
        return self.folder / "runs" / f"{Path(trial.name).name}.failed"

    def recording(self, trial: Trial) -> Path:
        """Of a failed run, done again."""
        return self.folder / "runs" / f"{trial.name}.traffic"

    def status(self, trial: Trial) -> str:
        """Empty if it has left no whole file."""
        try:
            root = read_document(self.result(trial))
        except Failure:
            return ""
        return (root if trial.kind == "probe" else root["run"])["status"].text()

    def pending(self) -> list[Trial]:
        return [trial for trial in self.trials if self.status(trial) != "completed"]

    def finished(self, kind: str) -> list[Trial]:
        return [t for t in self.trials if t.kind == kind and self.status(t) == "completed"]


@dataclass(frozen=True)
class Machine:
    ranks: int
    memory: float  # bytes that a rank may use
    is_gpu: bool
    patience: int = 0  # seconds without progress that count as a hang; 0 for the programs' own

    def first_that_fits(self, sizes: Iterable[tuple[float, list[str]]], factor: float) -> list[str]:
        """Of (bytes on all ranks, overrides), largest first."""
        for need, overrides in sizes:
            if (own := factor * need / self.ranks) <= self.memory:
                return overrides
        raise Failure(f"a rank needs {text.size(own)} of --memory at the least")


def block_bytes(width: int, ghosts: int, variables: int) -> int:
    return (width + 2 * ghosts) ** 3 * variables * 8 * COPIES


def cubes(block: str, cells: int) -> list[str]:
    return [f"parthenon/{block}/nx{axis}={cells}" for axis in (1, 2, 3)]


def tile_count(ranks: int) -> int:
    """Near ranks / RANKS_PER_TILE, with factors small enough to give a compact domain."""
    count = math.ceil(ranks / RANKS_PER_TILE)
    while max(weak.prime_factors(count), default=1) > 5:
        count += 1
    return count


def tiled(tiles: int, dimensions: int = 3) -> list[str]:
    return [weak.tiles(weak.shared_out(tiles, [1, 2, 3][:dimensions]))] if tiles > 1 else []


def rebuild_deck(machine: Machine, factor: float) -> list[str]:
    """Summit's meshes, in its own blocks on GPUs, and in ones that a core steps quickly."""
    tiles = tile_count(machine.ranks)
    sizes = [
        (
            tiles * SUMMIT_BLOCKS * block_bytes(width, 2, 5),
            [*cubes("mesh", 8 * width), *cubes("meshblock", width), *tiled(tiles)],
        )
        for width in ((32, 16, 8, 4) if machine.is_gpu else (8, 4))
    ]
    # The fewest cycles that shrink and grow the mesh, with quiet steps to show an aftershock.
    length = ["refinement/cycles_per_radius=7", "parthenon/time/nlim=18"]
    keys = [*machine.first_that_fits(sizes, factor), *length, OFF_CENTRE]
    return [str(places.INPUTS / "summit_rebuild.in"), *keys]


def vibe_deck(machine: Machine, factor: float) -> list[str]:
    """The published problem, cut short. Only where memory is very small does it lose levels."""

    def blocks(side: int) -> int:
        return side**3 + 10 * side**2 + 220  # above the meshes counted for sides of 2 to 8

    side, most = 2, machine.ranks * (1024 if machine.is_gpu else 64)
    while blocks(side + 1) <= most:
        side += 1
    meshes = [(blocks(n), n, 3) for n in range(side, 1, -1)] + [(64, 2, 2), (8, 2, 1)]
    sizes = (
        (count * VIBE_BLOCK_BYTES, [*cubes("mesh", 16 * n), f"parthenon/mesh/numlevel={levels}"])
        for count, n, levels in meshes
    )
    length = f"parthenon/time/nlim={30 if machine.is_gpu else 8}"
    return [str(places.INPUTS / "vibe.in"), *machine.first_that_fits(sizes, factor), length]


def probe_parts(machine: Machine, overrides: Sequence[str]) -> dict[str, list[str]]:
    """Each is a job of its own, so that a hang or an abort costs only that part."""

    def power_of_two(most: float) -> str:
        return str(1 << max(int(math.log2(most)), 5))

    # An alltoall holds four messages for each rank, and moves them all in every sample.
    largest = min(2**18, min(2**26, machine.memory / 8) / machine.ranks)
    size = min(2**15, largest)
    shared = ["--size", power_of_two(size), "--iterations", "200"]
    shared += ["--timeout", str(machine.patience)] * bool(machine.patience)
    for key, _, value in (override.partition("=") for override in overrides):
        shared += ["--gpus", value] if key == "stoa/device/map" else []
    parts = {}
    for pattern in ("alltoall", "alltoallv", "halo", "get", "gets")[
        : 5 if machine.ranks > 1 else 3
    ]:
        most = min(largest, machine.memory / 1024) if pattern == "gets" else largest
        flags = [
            "--study",
            "sizes,first-use,soak",
            "--pattern",
            pattern,
            "--max",
            power_of_two(most),
        ]
        # It is device memory that makes indexed types slow, and indexed gets can take minutes.
        parts[pattern] = flags + ["--layout", "contiguous"] * (
            not machine.is_gpu or pattern == "gets"
        )
    parts["live"] = [
        "--study",
        "live",
        "--live",
        power_of_two(min(4096, machine.memory / 4 / size)),
    ]
    requests = power_of_two(min(2**19, machine.memory / REQUEST_BYTES))
    parts["outstanding"] = ["--study", "outstanding", "--requests", requests]
    return {f"probe.{name}": [*flags, *shared] for name, flags in parts.items()}


def trials(
    machine: Machine, stoa: str, probe: str, overrides: Sequence[str], repeats: int
) -> list[Trial]:
    """The answers come first. The timed runs take turns, so that drift favours none."""
    tiles, found = tile_count(machine.ranks), []
    overrides = [f"stoa/comm/timeout={machine.patience}"] * bool(machine.patience) + [*overrides]
    for name, cycles in REFERENCES.items():
        deck = [str(places.REFERENCES / f"{name}.in"), f"parthenon/time/nlim={cycles}"]
        deck += [*tiled(tiles, 2 if name.endswith("2d") else 3), "stoa/comm/verify=true"]
        found.append(Trial("answer", name, [stoa, "-i", *deck, *overrides], tiles))
    # VIBE's sums are over the octants of the domain, so its deck is not repeated.
    deck = [str(places.REFERENCES / f"{VIBE_REFERENCE}.in"), "parthenon/time/nlim=8"]
    found.append(Trial("answer", VIBE_REFERENCE, [stoa, "-i", *deck, *overrides]))
    for name, flags in probe_parts(machine, overrides).items():
        found.append(Trial("probe", name, [probe, *flags]))
    for repeat in range(1, repeats + 1):
        for preset in PRESETS[:: 1 if repeat % 2 else -1]:
            deck = rebuild_deck(machine, PARTHENON_REBUILD if preset == "parthenon" else 1)
            command = [stoa, "-i", *deck, *overrides, f"stoa/comm/preset={preset}"]
            found.append(Trial(preset, f"{preset}.{repeat}", command, tiles))
        command = [stoa, "-i", *vibe_deck(machine, 1), *overrides]
        found.append(Trial("vibe", f"vibe.{repeat}", command))
        command = [stoa, "-i", *vibe_deck(machine, PARTHENON_VIBE), *overrides]
        command.append("stoa/comm/preset=parthenon")
        found.append(Trial("vibe-parthenon", f"vibe-parthenon.{repeat}", command))
    return found
