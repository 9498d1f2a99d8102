"""What a sweep can vary: the exchange's switches and presets, the balance, and the block size."""

import json
from collections.abc import Mapping, Sequence

from stoa_perf.exits import Failure

Settings = dict[str, str]
Choices = dict[str, list[str]]  # the tuned preset's value comes first
# In place of what stoa lists. `auto` gives device memory wherever that is safe.
OWN_CHOICES = {
    "memory": ["auto", "host"],
    "stage_below": ["0", "16384"],
    "overlap": ["false", "true"],
}
BALANCE = ("policy", "cost")
SHAPE = "meshblock"  # stands for nx1, nx2 and nx3, with values such as 16x16x1
NEEDS = {("buffers", kind): {"messages": "per_boundary"} for kind in ("per_block", "per_size")}


def block_of(key: str) -> str:
    if key == SHAPE:
        return "parthenon/meshblock"
    return "stoa/balance" if key in BALANCE else "stoa/comm"


def short_name(name: str) -> str:
    """Of a key as the user typed it, with or without its block."""
    if SHAPE in name.split("/"):
        return SHAPE
    return name.removeprefix(f"{block_of(name.rpartition('/')[2])}/")


def deck_blocks(settings: Settings) -> dict[str, dict[str, str]]:
    blocks: dict[str, dict[str, str]] = {}
    for key, value in settings.items():
        sides = {f"nx{axis}": side for axis, side in enumerate(value.split("x"), 1)}
        blocks.setdefault(block_of(key), {}).update(sides if key == SHAPE else {key: value})
    return blocks


def overrides(settings: Settings) -> list[str]:
    blocks = deck_blocks(settings).items()
    return [f"{block}/{key}={value}" for block, keys in blocks for key, value in keys.items()]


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
        if words and key["block"] == block_of(key["name"]):
            choices[key["name"]] = words
    if not choices:
        raise Failure("`stoa --keys=json` lists no stoa/comm key")
    return choices


def cell_counts(deck: Mapping[str, str], block: str) -> list[int]:
    """nx1, nx2 and nx3, which a deck may write as reals, in Fortran's way too."""
    values = (deck.get(f"parthenon/{block}/nx{axis}", "1") for axis in (1, 2, 3))
    return [round(float(value.lower().replace("d", "e"))) for value in values]


def shapes(deck: Mapping[str, str], sizes: Sequence[int] | None) -> list[str]:
    """The deck's own, then cubes: of `sizes`, or those near it that divide the root grid."""
    mesh, own = cell_counts(deck, "mesh"), cell_counts(deck, "meshblock")
    near = [
        size
        for size in range(4, 4 * max(own) + 1)
        if 4 * size >= max(own)
        and (size.bit_count() == 1 or max(size, own[0]) / min(size, own[0]) in (2, 4))
        and all(cells % size == 0 for cells in mesh if cells > 1)
    ]
    cubes = [[size if cells > 1 else 1 for cells in mesh] for size in sizes or near]
    return list(dict.fromkeys("x".join(map(str, shape)) for shape in [own, *cubes]))
