"""The faults that plant.c can make, the settings to make them under, and the right verdicts."""

from typing import NamedTuple

import support  # noqa: F401 (it puts the tool on the path)
from harness import INPUTS, grid, overrides, preload
from stoa_perf.judging import diagnose
from stoa_perf.reading import reports

DECK = INPUTS / "summit_rebuild_small.in"
# Two meshes in turn, one thrice the other, each for long enough to show an aftershock.
MESHES = [
    *grid((192, 192), (24, 24)),
    "parthenon/mesh/numlevel=2",
    "refinement/radii=0.4,0.1",
    "refinement/cycles_per_radius=6",
    "parthenon/time/nlim=20",
    "parthenon/output0/dt=-1",
]
FIRST_USE = "First use of new buffers and requests"
SLOW_RANK, COLLECTIVE, LATENCY = "A slow rank in MPI", "A slow collective", "Communication"


class Fault(NamedTuple):
    plant: dict  # plant.c's variables, less their PLANT_
    comm: dict  # the stoa/comm keys
    cause: str | None
    words: str = ""  # that the finding must hold
    ranks: int = 2
    keys: tuple = ()

    def arguments(self):
        return ["-i", DECK, *MESHES, *overrides("stoa/comm", **self.comm), *self.keys]

    def environment(self, own_clock=True):
        plant = self.plant | ({"OWN_CLOCK": 1} if own_clock else {})
        return preload("perf_tool", "plant") | {f"PLANT_{k}": v for k, v in plant.items()}


def verdicts(run):
    return diagnose.findings(reports.read_report(run.only("*.report.json")))


def comm(messages, buffers="pooled"):
    return {"messages": messages, "buffers": buffers}


MANY = comm("per_boundary")
FIXED = ("parthenon/mesh/refinement=none",)
REGISTERING = ("stoa/model/first_use_us=10000",)
SHRINKING = ("refinement/radii=0.4,0.4,0.1", "parthenon/time/nlim=17")
FEWER, POOLED, ISEND = "messages=per_rank", "buffers=pooled", "transport=isend"
FAULTS = {
    "clean": Fault({}, {}, None),
    "clean_on_3_ranks": Fault({}, {}, None, ranks=3),
    "clean_per_boundary": Fault({}, MANY, None),
    "clean_on_a_fixed_mesh": Fault({}, {}, None, keys=FIXED),
    "first_start_per_boundary_pooled": Fault({"FIRST_START": 2000}, MANY, FIRST_USE, FEWER),
    "first_start_per_boundary_per_block": Fault(
        {"FIRST_START": 2000}, comm("per_boundary", "per_block"), FIRST_USE, FEWER
    ),
    "first_start_per_boundary_fresh": Fault(
        {"FIRST_START": 2000}, comm("per_boundary", "fresh"), FIRST_USE, FEWER
    ),
    "first_start_per_rank_pooled": Fault({"FIRST_START": 80000}, {}, FIRST_USE, ISEND),
    "first_start_per_rank_fresh": Fault(
        {"FIRST_START": 80000}, comm("per_rank", "fresh"), FIRST_USE, ISEND
    ),
    "first_start_legacy": Fault({"FIRST_START": 2000}, {"preset": "legacy"}, FIRST_USE, FEWER),
    "registration": Fault(
        {}, {"buffers": "fresh", "transport": "isend"}, FIRST_USE, POOLED, keys=REGISTERING
    ),
    "making_requests": Fault({"SEND_INIT": 2000}, MANY, "Making requests", FEWER),
    "one_rank_sends_slowly": Fault({"SEND": 10000, "RANK": 1}, {}, SLOW_RANK, "rank 1 ", 3),
    "one_rank_completes_slowly": Fault({"WAIT": 5000, "RANK": 2}, {}, SLOW_RANK, "rank 2 ", 3),
    "one_rank_is_slow_in_every_call": Fault(
        dict.fromkeys(("SEND", "WAIT", "ALLREDUCE", "ALLGATHER"), 300) | {"RANK": 0},
        MANY,
        SLOW_RANK,
        "rank 0 ",
    ),
    "allreduce": Fault({"ALLREDUCE": 20000}, {}, COLLECTIVE, "MPI_Allreduce"),
    "allreduce_legacy": Fault({"ALLREDUCE": 20000}, {"preset": "legacy"}, COLLECTIVE, "Allreduce"),
    "allreduce_on_a_fixed_mesh": Fault({"ALLREDUCE": 20000}, {}, COLLECTIVE, keys=FIXED),
    "allgather": Fault({"ALLGATHER": 40000}, {"flags": "always"}, COLLECTIVE, "MPI_Allgather"),
    "alltoallv": Fault(
        {"ALLTOALLV": 10000}, {"transport": "alltoallv"}, COLLECTIVE, "transport=persistent"
    ),
    "latency": Fault({"SEND": 10000}, {}, LATENCY, "latency"),
    "latency_as_the_mesh_shrinks": Fault({"SEND": 10000}, {}, LATENCY, "latency", keys=SHRINKING),
    "latency_in_completion": Fault({"WAIT": 5000}, {}, LATENCY, "latency", 3),
    "latency_per_boundary": Fault({"SEND": 300}, MANY, LATENCY, FEWER, 3),
    "fences": Fault({"FENCE": 5000}, {"transport": "rma"}, LATENCY, "transport=persistent"),
}
