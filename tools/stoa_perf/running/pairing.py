"""Runs two things in turn, so that the machine's drift falls on both alike."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

Result = TypeVar("Result")
LEAST_PAIRS = 3  # an interval needs these, however long they take


def run_pairs(
    run: Callable[[int, int], Result],
    limit: float,
    pairs: int | None = None,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[tuple[Result, Result]]:
    """Yields (base, new) from run(side, pair): `pairs` of them, or as many as fit in `limit` s."""
    started, longest, done, cold = clock(), 0.0, 0, True
    while (
        done < pairs if pairs else done < LEAST_PAIRS or clock() - started + 1.5 * longest < limit
    ):
        before = clock()
        results = {side: run(side, done) for side in ((1, 0) if done % 2 else (0, 1))}
        longest = max(longest, clock() - before)
        # The first pair fills the file cache. It is dropped if time allows.
        spare, cold = cold and longest < limit / 20, False
        if not spare:
            done += 1
            yield results[0], results[1]
