"""Growing a deck with the ranks, so that each keeps its load."""

import math

from stoa_perf.exits import Failure
from stoa_perf.running.choices import cell_counts

TILES = "stoa/mesh/tiles"


def prime_factors(number: int) -> list[int]:
    factor = next((n for n in range(2, math.isqrt(number) + 1) if number % n == 0), number)
    return [*prime_factors(number // factor), factor] if number > 1 else []


def shared_out(growth: int, axes: list[int]) -> dict[int, int]:
    """A factor for each axis, always adding to the one grown least."""
    factors = dict.fromkeys(axes, 1)
    for prime in prime_factors(growth):
        factors[min(axes, key=factors.__getitem__)] *= prime
    return factors


def tiles(factors: dict[int, int]) -> str:
    return f"{TILES}={','.join(str(factors.get(axis, 1)) for axis in (1, 2, 3))}"


def weak_overrides(deck: dict[str, str], growth: int) -> list[str]:
    """A fixed mesh gets finer in the same domain, so refined regions keep their share of it.

    An adaptive one follows surfaces, whose share would fall, so it is repeated side by side.
    """
    if growth == 1:
        return []

    def mesh(key: str) -> str:
        return deck.get(f"parthenon/mesh/{key}", "1").lower()

    cells = dict(enumerate(cell_counts(deck, "mesh"), 1))
    axes = [axis for axis in cells if cells[axis] > 1]
    if mesh("refinement") != "adaptive":
        factors = shared_out(growth, axes)
        return [f"parthenon/mesh/nx{a}={cells[a] * f}" for a, f in factors.items() if f > 1]
    if set(deck.get(TILES, "1").replace(",", " ").split()) != {"1"}:
        raise Failure(f"--weak sets {TILES} on an adaptive deck, so leave it at 1")
    periodic = [axis for axis in axes if mesh(f"ix{axis}_bc") == "periodic"]
    return [tiles(shared_out(growth, periodic or axes))]
