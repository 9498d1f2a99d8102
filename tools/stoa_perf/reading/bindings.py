"""Whether ranks had cores of their own, from the cores that each was bound to."""

import re
from collections import Counter
from collections.abc import Iterable

from stoa_perf.text import plural


def read_cores(listing: str) -> frozenset[int]:
    """Such as 0-3,8."""
    spans = re.findall(r"(\d{1,5})(?:-(\d{1,5}))?", listing)
    return frozenset(n for low, high in spans for n in range(int(low), int(high or low) + 1))


def shared_cores(bindings: Iterable[tuple[str, str]], threads: int = 1) -> str:
    """From each rank's host and cores: "3 ranks share 2 cores on n1", or nothing."""
    hosts: dict[str, Counter[frozenset[int]]] = {}
    for host, listing in bindings:
        if cores := read_cores(listing):
            hosts.setdefault(host, Counter())[cores] += 1
    for host, bound in hosts.items():
        for cores in (frozenset().union(*bound), *bound):
            ranks = sum(count for own, count in bound.items() if own <= cores)
            if ranks * threads > len(cores):
                each = f" of {threads} threads" if threads > 1 else ""
                who = f"{ranks} ranks{each}" if ranks > 1 else f"{threads} threads"
                return f"{who} share {plural(len(cores), 'core')} on {host}"
    return ""
