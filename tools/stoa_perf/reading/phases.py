"""The time of each phase, with a GPU's kernels charged to the phases that launched them."""

from dataclasses import dataclass, replace

from stoa_perf.reading.documents import Node

# Where the host waits for queued kernels, in the order in which it comes to them. What these do
# not hold ran beside the other phases, as it does beside step/wait under overlap.
SYNCS = {
    "step/": ("pack", "flux_correction", "tag", "dt", "output", "wait"),
    "rebuild/": ("migrate", "ghost_fill", "dt", "first_wait"),
}


@dataclass(frozen=True)
class Spread:
    """A phase's seconds over the ranks."""

    calls: int = 0
    min: float = 0
    mean: float = 0
    max: float = 0
    slowest_rank: int = 0


class Phases(dict[str, Spread]):
    def __missing__(self, name: str) -> Spread:
        return Spread()

    def sum(self, *prefixes: str) -> float:
        return sum(phase.mean for name, phase in self.items() if name.startswith(prefixes))


def read_spread(node: Node) -> Spread:
    least, mean, most = (node[name].real() for name in ("min", "mean", "max"))
    return Spread(node["calls"].integer(), least, mean, most, node["slowest_rank"].integer())


def read_phases(node: Node) -> Phases:
    return Phases((name, read_spread(phase)) for name, phase in node.members().items())


def charge_kernels(host: Phases, device: Phases) -> Phases:
    """A launch returns at once, so kernel time that a phase's own host time does not cover has
    landed in phases that wait. This moves it back, and keeps the sum of the means."""
    charged = Phases(host)
    for group, syncs in SYNCS.items():
        idle = {n: host[n].mean - device[n].mean for n in host if n.startswith(group)}
        queued = {name: -time for name, time in idle.items() if time < 0}
        left = whole = sum(queued.values())
        for name in dict.fromkeys([*(group + sync for sync in syncs), *idle]):
            if (taken := min(idle.get(name, 0), left)) > 0:
                phase, left = host[name], left - taken
                least, most = max(phase.min - taken, 0), phase.max - taken
                charged[name] = replace(phase, min=least, mean=phase.mean - taken, max=most)
        for name, time in queued.items():
            kernels, mean = device[name], host[name].mean + time * (1 - left / whole)
            charged[name] = replace(kernels, min=min(kernels.min, mean), mean=mean)
    return charged
