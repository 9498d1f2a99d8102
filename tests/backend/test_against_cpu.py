"""The GPU kernels give the CPU's answer where the reference decks do not reach.

STOA_CPU_BUILD names a CPU build folder. With h5py and HDF5 every cell is compared, and otherwise
only the histories.
"""

import os
import re
import unittest
from pathlib import Path

from harness import (
    DECKS,
    REFERENCES,
    StoaTest,
    boundaries,
    build_info,
    grid,
    history_deviations,
    overrides,
)

try:
    import h5py
except ImportError:
    h5py = None

CPU_BUILD = os.environ.get("STOA_CPU_BUILD")
TOLERANCE = 1e-11
UNIFORM = "parthenon/mesh/refinement=none"
WAVE = "job/problem_id=linear_wave"
BOX = DECKS / "box.in"
VIBE = REFERENCES / "vibe" / "uniform_weno5.in"


def dyes(count):
    return [f"hydro/nscalars={count}", "stoa/problem/dye=true"]


@unittest.skipUnless(CPU_BUILD, "STOA_CPU_BUILD is not set")
class AgainstCpu(StoaTest):
    def both(self, *settings, deck=BOX, expect=0):
        arguments = ["-i", deck, "parthenon/time/nlim=3", *settings]
        cpu = self.execute(*arguments, program=Path(CPU_BUILD).resolve() / "stoa", expect=expect)
        return cpu, self.execute(*arguments, expect=expect)

    def compare(self, *settings, field="cons", deck=BOX):
        by_cell = h5py and build_info()["HDF5"] != "none"
        fields = overrides("parthenon/output1", file_type="hdf5", dt=1000, variables=field)
        cpu, gpu = self.both(*settings, *(fields if by_cell else []), deck=deck)
        self.assertEqual(len(gpu.history), len(cpu.history))
        for deviation, cycle, column in history_deviations(cpu.history, gpu.history):
            self.assertLessEqual(deviation, TOLERANCE, f"{column} in cycle {cycle}")
        if by_cell:
            with h5py.File(cpu.only("*final.phdf")) as a, h5py.File(gpu.only("*final.phdf")) as b:
                wanted, got = a[field][...], b[field][...]
            self.assertLessEqual(abs(got - wanted).max(), TOLERANCE * abs(wanted).max())
        return gpu

    def test_mimic_with_one_variable_or_several_and_with_work(self):
        for variables in (1, 4):
            keys = overrides("stoa/mimic", variables=variables, stages=3, work=6)
            run = self.compare("stoa/physics/package=mimic", *keys, field="mimic")
            self.assertEqual(run.report["run"]["package"], "mimic")

    def assert_several_levels(self, run, root_blocks):
        self.assertGreater(run.history[-1]["nbtotal"], root_blocks)

    def test_one_block_of_uneven_tiles_in_every_direction(self):
        self.compare(*grid((35, 19, 33), (35, 19, 33)), UNIFORM, WAVE, *dyes(1))

    def test_level_jumps_across_several_tiles_with_scalars(self):
        run = self.compare(
            *grid((36, 20, 68), (18, 10, 34)),
            *boundaries("reflecting", "outflow", "reflecting"),
            *overrides("refinement", type="sphere", center="0.4,0.4,0.4", radii=0.05),
            *overrides("parthenon/time", integrator="rk2", nlim=2),
            "parthenon/mesh/numlevel=2",
            WAVE,
            *dyes(2),
        )
        self.assert_several_levels(run, 8)

    def test_first_order_with_one_layer_of_ghosts(self):
        for solver in ("hllc", "llf", "none"):
            with self.subTest(solver):
                self.compare(
                    *grid((10, 6, 4), (5, 6, 4)),
                    *overrides("hydro", riemann=solver, reconstruction="dc", max_dt=1e-3),
                    *overrides("parthenon/mesh", refinement="none", nghost=1),
                    "parthenon/time/integrator=rk1",
                    WAVE,
                    *dyes(1),
                )

    def test_floors_and_a_speed_ceiling_with_four_layers_of_ghosts(self):
        run = self.compare(
            *grid((40, 40), (20, 20)),
            *overrides("hydro", riemann="llf", dfloor=0.95, pfloor=0.12, vceil=0.4),
            *overrides("parthenon/time", integrator="rk3", nlim=8),
            "parthenon/mesh/nghost=4",
            *dyes(1),
        )
        self.assert_several_levels(run, 4)

    def test_long_1d_blocks_with_the_most_scalars(self):
        run = self.compare(
            *grid((260,), (130,)),
            *overrides("refinement", type="sphere", center="0.4,0,0", radii=0.05),
            WAVE,
            *dyes(1000),
        )
        self.assert_several_levels(run, 2)

    def test_tagging_a_block_of_several_tiles(self):
        run = self.compare(
            *grid((40, 40, 20), (20, 20, 20)),
            *overrides("problem/blast", x1_0=0.35, x2_0=0.35, x3_0=0.35, radius_outer=0.1),
            *boundaries("outflow", "outflow", "outflow"),
            "parthenon/mesh/numlevel=2",
            "parthenon/time/nlim=1",
        )
        self.assertEqual(run.history[-1]["nbtotal"], 11)

    def test_high_orders_on_uneven_tiles_with_and_without_scalars(self):
        for index, kind in enumerate(("limo3", "weno3", "ppm", "wenoz")):
            with self.subTest(kind):
                self.compare(
                    *grid((19, 11, 5), (19, 11, 5)),
                    *overrides("hydro", reconstruction=kind, riemann=("hlle", "hllc")[index % 2]),
                    *overrides("parthenon/mesh", refinement="none", nghost=3),
                    WAVE,
                    *(dyes(2) if index in (1, 2) else []),
                )

    def test_burgers_on_uneven_tiles_with_many_scalars(self):
        one_block = grid((19, 11, 5), (19, 11, 5))
        self.compare(*one_block, "burgers/num_scalars=19", field="U", deck=VIBE)

    def test_the_first_cycles_of_the_vibe_and_high_order_decks(self):
        decks = [*VIBE.parent.glob("*.in"), *(REFERENCES / "high-order").glob("*.in")]
        self.assertGreater(len(decks), 10)
        for deck in sorted(decks):
            with self.subTest(deck.stem):
                field = "U" if deck.parent == VIBE.parent else "cons"
                self.compare("parthenon/time/nlim=2", field=field, deck=deck)

    def test_a_block_of_several_slabs_has_the_same_sums_step_and_votes(self):
        for cells in ((22, 20, 22), (130, 140)):
            with self.subTest(cells):
                run = self.compare(
                    *grid(cells, cells),
                    *overrides("problem/blast", x1_0=0, x2_0=0.3, x3_0=0.3 * (len(cells) > 2)),
                    "problem/blast/radius_outer=0.1",
                    "parthenon/mesh/numlevel=2",
                    "parthenon/time/nlim=1",
                )
                self.assert_several_levels(run, 1)

    def test_a_fault_within_a_step_is_found_in_the_same_cell(self):
        runs = self.both(*grid((40, 24, 8), (20, 24, 8)), UNIFORM, "parthenon/time/cfl=9", expect=1)
        cpu, gpu = (re.search(r"error: .*after stage 1.* at ", run.stderr)[0] for run in runs)
        self.assertEqual(gpu, cpu)


if __name__ == "__main__":
    unittest.main()
