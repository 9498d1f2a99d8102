"""Seeded random decks conserve, stay in 2:1 balance, and give one state on any ranks and across a
restart. They vary every key that changes the state.

STOA_DRAWS sets the number of decks, and STOA_SEED the first one's seed. STOA_RANKS fixes the ranks
that are compared with one. The restart needs HDF5, and the checks of balance and ghosts h5py too.
"""

import itertools
import os
import random
import unittest
import zlib

from harness import DECKS, StoaTest, boundaries, build_info, grid, overrides

try:
    import h5py
except ImportError:
    h5py = None

FIRST_SEED = int(os.environ.get("STOA_SEED", "0"))
DRAWS = int(os.environ.get("STOA_DRAWS", "16"))
RANKS = int(os.environ.get("STOA_RANKS", "0"))
HAS_HDF5 = build_info()["HDF5"] != "none"
CYCLES = 7
BOX = DECKS / "box.in"
WALLS = ["reflecting", "outflow"]
GHOST_OUTPUT = {"file_type": "hdf5", "dn": 3, "variables": "cons", "ghost_zones": "true"}


def draw_switches(rng):
    transport = rng.choice(["persistent", "isend"] * 2 + ["alltoallv", "neighbor", "rma"])
    two_sided = transport in ("persistent", "isend")
    apart = (two_sided or transport == "rma") and rng.random() < 0.6
    sizes = rng.choice(["used", "used", "whole"])
    own_buffers = ["per_size", "per_size" if sizes == "whole" else "per_block"]
    keys = {
        "transport": transport,
        "messages": rng.choice(["per_boundary", "per_variable"]) if apart else "per_rank",
        "sizes": sizes,
        "buffers": rng.choice(["pooled", "fresh"] + own_buffers * (two_sided and apart)),
        "blocks": rng.choice(["pooled", "per_block"]),
        "requests": rng.choice(["reuse", "recreate"]),
        "completion": rng.choice(["wait", "poll"]),
        "fences": rng.choice(["needed", "always"]),
        "refill": rng.choice(["needed", "needed", "all"]),
        "flags": rng.choice(["new", "any", "always"]),
        "signals": rng.choice(["merged", "separate"]),
        "self": rng.choice(["copy", "copy", "mpi", "buffers"]),
        "discovery": rng.choice(["local", "allreduce"]),
        "rma_fence_every": rng.choice([0, 100]),
    }
    if two_sided and sizes == "used" and rng.random() < 0.3 and build_info()["back end"] == "cpu":
        keys["packing"] = "datatype"
    else:
        keys["memory"] = rng.choice(["auto", "host"])
        keys["stage_below"] = rng.choice([0, 700])
        keys["verify"] = rng.choice(["on", "off"])
    return keys


def draw_comm(rng):
    """Settings that must leave the state alone."""
    preset = rng.choice(["tuned", "legacy", "parthenon"])
    keys = {"preset": preset} if rng.random() < 0.3 else draw_switches(rng)
    keys["overlap"] = rng.choice(["on", "off"])
    policy = rng.choice(["even", "weighted", "hilbert", "lpt", "sticky"])
    return [
        *overrides("stoa/comm", **keys),
        f"parthenon/mesh/do_coalesced_comms={rng.choice(['on', 'off'])}",
        f"parthenon/mesh/pack_size={rng.choice([-1, 1, 5])}",
        *overrides("stoa/balance", policy=policy, cost=rng.choice(["model", "measured"])),
        f"stoa/load/pattern={rng.choice(['none', 'random'])}",
        "parthenon/loadbalancing/interval=2",
    ]


def draw_derivative(rng, number, levels):
    return overrides(
        f"parthenon/refinement{number}",
        method=f"derivative_order_{rng.randint(1, 2)}",
        field=rng.choice(["cons", "cons", "prim"]),
        vector_i=rng.choice([0, 1, 4]),
        max_level=rng.randint(1, levels),
        refine_tol=0.15,
        derefine_tol=0.08,
    )


def draw_refinement(rng, ndim, levels):
    kind = rng.choice(["sphere", "sphere", "flow", "flow", "derivative", "static"])
    settings = overrides("parthenon/mesh", numlevel=levels, derefine_count=rng.randint(1, 3))
    point = [round(rng.uniform(-0.5, 0.45), 3) for _ in range(3)]
    if kind == "sphere":
        radii = [round(rng.uniform(0, 0.3) * rng.randint(0, 1), 3) for _ in range(3)]
        center, radii = (",".join(map(str, numbers)) for numbers in (point, radii))
        turn = rng.randint(1, 3)
        return settings + overrides(
            "refinement", type="sphere", center=center, radii=radii, cycles_per_radius=turn
        )
    if kind == "static":
        region = {f"x{d + 1}min": point[d] for d in range(ndim)}
        region |= {f"x{d + 1}max": point[d] + 0.04 for d in range(ndim)}
        settings += [f"parthenon/mesh/refinement={rng.choice(['static', 'adaptive'])}"]
        return settings + overrides("parthenon/static_refinement0", level=levels - 1, **region)
    flow = rng.choice(["maxdensity"] + ["pressure_gradient", "xyvelocity_gradient"] * (ndim > 1))
    settings += [f"refinement/type={flow if kind == 'flow' else 'unset'}"]
    for number in range(rng.randint(0, 1) + (kind == "derivative")):
        settings += draw_derivative(rng, number, levels)
    return settings


def draw_problem(rng):
    """Gentle enough for any scheme on any of these coarse meshes."""
    problem = rng.choice(["blast", "advection", "linear_wave", "sod", "kh"])
    keys = {
        "blast": {"pressure_ratio": 8, "density_ratio": 2, "x1_0": rng.uniform(-0.4, 0.4)},
        "advection": {"p0": 2, "vx": rng.uniform(0.5, 1), "vy": -0.7, "vz": 0.5},
        "linear_wave": {"wave_flag": rng.randint(0, 4), "vflow": rng.uniform(-0.5, 0.5)},
        "sod": {"u_l": rng.uniform(0, 0.5), "x_discont": rng.uniform(-0.3, 0.3)},
        "kh": {"vboost": rng.uniform(-1, 1)},
    }[problem]
    return [f"job/problem_id={problem}", *overrides(f"problem/{problem}", **keys)]


def draw_limits(rng):
    """Floors and a ceiling that cut into the range of the problems' states."""
    ranges = {"dfloor": (0.5, 1.1), "pfloor": (0.15, 2.1), "vceil": (0.02, 0.8)}
    return {key: rng.uniform(*bounds) for key, bounds in ranges.items() if rng.random() < 0.6}


def draw_time(rng):
    rare = {
        "dt_factor": 1.05,
        "dt_init": 1e-4,
        "dt_user": 2e-3,
        "dt_ceil": 1e-3,
        "dt_floor": 1e-5,
        "dt_force": 2e-5,
        "dt": 1e-4,
        "start_time": -0.5,
    }
    keys = {key: value for key, value in rare.items() if rng.random() < 0.1}
    if "dt_init" in keys and rng.random() < 0.5:
        keys |= {"dt_init": 2e-5, "dt_init_force": "true"}
    keys |= {"integrator": rng.choice(["rk1", "rk2", "vl2", "rk3"]), "cfl": rng.uniform(0.1, 0.25)}
    return overrides("parthenon/time", nlim=CYCLES, **keys)


def draw_scheme(rng, nghost):
    keys = {
        "gamma": rng.choice([1.1, 1.4, 5 / 3]),
        "riemann": rng.choice(["hlle", "hllc", "llf"] * 5 + ["none"]),
        "reconstruction": rng.choice(["dc", "plm", "plm"]),
        "nscalars": rng.choice([0, 0, 1, 3]),
        "max_dt": rng.choice([-1, -1, 1e-3]),
        "calc_dt_hyp": "true",
    }
    if keys["riemann"] in ("hlle", "hllc") and rng.random() < 0.5:
        keys["reconstruction"] = rng.choice(["limo3", "weno3", "ppm", "wenoz"][:nghost])
    return [
        *overrides("hydro", **keys),
        f"stoa/problem/dye={rng.choice(['on', 'on', 'off'])}",
        f"stoa/physics/coarse_ghosts={rng.choice(['fresh', 'fresh', 'frozen'])}",
    ]


class Draw:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.ndim = rng.choice([1, 2, 2, 3, 3])
        nghost = rng.choice([2, 2, 4])
        # Often the narrowest block, whose rows are shorter than the widest vector.
        most = rng.choice([nghost, 5 if self.ndim == 3 else 9])
        block = [2 * rng.randint(nghost, most) for _ in range(self.ndim)]
        self.roots = [rng.randint(1, [9, 5, 3][self.ndim - 1]) for _ in block]
        self.sides = [
            rng.choice(
                ["periodic", "periodic", "reflecting", (rng.choice(WALLS), rng.choice(WALLS))]
            )
            for _ in block
        ]
        levels = rng.randint(2, [6, 4, 3 if nghost == 2 else 2][self.ndim - 1])
        self.limits = draw_limits(rng) if rng.random() < 0.6 else {}
        self.settings = [
            *grid([n * count for n, count in zip(block, self.roots, strict=True)], block),
            *boundaries(*self.sides),
            f"parthenon/mesh/nghost={nghost}",
            *draw_refinement(rng, self.ndim, levels),
            *draw_problem(rng),
            *draw_time(rng),
            *draw_scheme(rng, nghost),
            *overrides("hydro", **self.limits),
        ]
        if h5py and HAS_HDF5 and rng.random() < 0.3:
            self.settings += overrides("parthenon/output2", **GHOST_OUTPUT)
        self.comm = draw_comm(rng)
        self.pause = rng.randint(1, CYCLES - 1)
        self.ranks = RANKS or rng.randint(2, 5)


def leaves_of(path):
    with h5py.File(path) as file:
        return {
            (int(level), *map(int, index))
            for level, index in zip(file["Levels"], file["LogicalLocations"], strict=True)
        }


def cells_with_ghosts(run):
    cells = {}
    for path in run.folder.glob("*.phdf"):
        with h5py.File(path) as file:
            cells[path.name] = zlib.crc32(file["cons"][...].tobytes())
    return cells


class RandomDecks(StoaTest):
    def check_balance(self, draw, leaves):
        """The leaves tile the domain, and none touches a leaf two or more levels coarser."""
        roots = [*draw.roots, 1, 1][:3]
        finest = max(leaf[0] for leaf in leaves)
        covered = sum(1 << draw.ndim * (finest - leaf[0]) for leaf in leaves)
        self.assertEqual(covered, roots[0] * roots[1] * roots[2] << draw.ndim * finest)
        offsets = list(itertools.product([-1, 0, 1], repeat=draw.ndim))
        for (level, *index), offset in itertools.product(leaves, offsets):
            place = list(index)
            for d, step in enumerate(offset):
                place[d] += step
                if draw.sides[d] == "periodic":
                    place[d] %= roots[d] << level
            for up in range(2, level + 1):
                self.assertNotIn((level - up, *(i >> up for i in place)), leaves)

    def check_conservation(self, draw, history):
        kinds = {
            kind for side in draw.sides for kind in ([side] if isinstance(side, str) else side)
        }
        if "outflow" in kinds or draw.limits:
            return
        first = history[0]
        momentum_scale = (first["mass"] * first["tot-E"]) ** 0.5
        scales = {"mass": first["mass"], "tot-E": first["tot-E"]}
        scales |= {
            f"{d + 1}-mom": momentum_scale
            for d, side in enumerate(draw.sides)
            if side == "periodic"
        }
        for row, (name, scale) in itertools.product(history, scales.items()):
            self.assertAlmostEqual(row[name], first[name], delta=1e-12 * scale, msg=name)

    def check_restart(self, draw, wanted):
        """One rank goes on from a file that several wrote."""
        saving = overrides("parthenon/output1", file_type="rst", dn=draw.pause, write_xdmf="no")
        saving += [f"parthenon/output1/hdf5_compression_level={draw.pause % 2}"]
        spread = self.stoa(BOX, *draw.settings, *draw.comm, *saving, ranks=draw.ranks)
        resumed = self.execute("-r", spread.only("*.00001.rhdf"), "parthenon/output1/dn=-1")
        self.assertEqual(resumed.hash, wanted, spread.command)
        if h5py:
            self.check_balance(draw, leaves_of(spread.only("*.final.rhdf")))
        return spread

    def test_random_decks_give_one_sound_state(self):
        for seed in range(FIRST_SEED, FIRST_SEED + DRAWS):
            with self.subTest(seed=seed):
                draw = Draw(seed)
                alone = self.stoa(BOX, *draw.settings)
                if HAS_HDF5:
                    spread = self.check_restart(draw, alone.hash)
                else:
                    spread = self.stoa(BOX, *draw.settings, *draw.comm, ranks=draw.ranks)
                self.assertEqual(spread.hash, alone.hash, spread.command)
                self.assertEqual(
                    cells_with_ghosts(spread), cells_with_ghosts(alone), spread.command
                )
                self.check_conservation(draw, spread.history)
                self.doCleanups()


if __name__ == "__main__":
    unittest.main()
