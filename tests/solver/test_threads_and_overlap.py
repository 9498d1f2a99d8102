"""Threads, overlap and reads in place change no bit; overlap computes while messages travel."""

import itertools
import json
import math
import os
import unittest

from harness import (
    DECKS,
    REFERENCES,
    StoaTest,
    boundaries,
    build_info,
    comm_choices,
    grid,
    overrides,
)

MOVING = [DECKS / "moving.in", "parthenon/time/nlim=12", "hydro/pfloor=0.9", "hydro/nscalars=1"]
FLAT = [REFERENCES / "vibe" / "amr_2d.in", "parthenon/time/nlim=20"]
UNIFORM = [DECKS / "box.in", *grid((48, 48), (4, 4)), "parthenon/mesh/refinement=none"]
OVERLAP = "stoa/comm/overlap=true"
PATIENT = {"OMP_WAIT_POLICY": "passive"}
HAS_THREADS = build_info()["threads"] == "OpenMP"


def threads(count):
    return f"parthenon/mesh/num_threads={count}"


class Overlap(StoaTest):
    def test_overlap_gives_one_hash_on_any_ranks(self):
        for settings in (MOVING, FLAT, [*UNIFORM, "parthenon/time/integrator=rk3"]):
            wanted = self.stoa(*settings).hash
            for ranks in (1, 3):
                with self.subTest(deck=settings[0].name, ranks=ranks):
                    self.assertEqual(self.stoa(*settings, OVERLAP, ranks=ranks).hash, wanted)

    def test_inner_blocks_that_run_before_the_ghosts_arrive_read_none_of_them(self):
        for block, ghosts in ((4, 2), (8, 4)):
            deck = [DECKS / "box.in", *grid([8 * block] * 2, [block] * 2)]
            deck += ["parthenon/time/integrator=rk3", f"parthenon/mesh/nghost={ghosts}"]
            deck += [f"hydro/reconstruction={'ppm' if ghosts > 2 else 'plm'}"]
            with self.subTest(block=block, ghosts=ghosts):
                self.assertEqual(self.stoa(*deck, OVERLAP, ranks=3).hash, self.stoa(*deck).hash)

    def test_overlap_gives_one_hash_under_every_transport(self):
        settings = [*FLAT, "stoa/physics/coarse_ghosts=fresh"]
        wanted = self.stoa(*settings).hash
        switches = [f"transport={name}" for name in comm_choices()["transport"]]
        for switch in [*switches, "preset=legacy", "packing=datatype", "verify=true"]:
            with self.subTest(switch):
                run = self.stoa(*settings, OVERLAP, f"stoa/comm/{switch}", ranks=2)
                self.assertEqual(run.hash, wanted)

    def test_only_under_overlap_does_a_stage_run_between_the_sends_and_their_unpacking(self):
        for overlap in (False, True):
            tracing = overrides("stoa", **{"report/trace": "on", "comm/overlap": overlap})
            run = self.stoa(*UNIFORM, "parthenon/time/nlim=1", *tracing, ranks=2)
            events = json.loads(run.only("*.trace.json").read_text())["traceEvents"]
            names = [e["name"] for e in events if e["ph"] == "X" and e["pid"] == 0]
            in_flight = names[names.index("step/pack") : names.index("step/unpack")]
            self.assertEqual("step/hydro" in in_flight, overlap, in_flight)

    def test_no_inner_block_is_spent_on_fluxes_that_do_not_travel(self):
        run = self.stoa(MOVING[0], "parthenon/time/nlim=1", OVERLAP, "stoa/report/trace=on")
        events = json.loads(run.only("*.trace.json").read_text())["traceEvents"]
        names = [event["name"] for event in events if event["ph"] == "X"]
        begun, sent = names.index("step/flux_correction"), names.index("step/pack")
        self.assertNotIn("step/hydro", names[begun:sent])
        self.assertIn("step/hydro", names[sent : names.index("step/unpack")])


class InPlace(StoaTest):
    def copied_and_in_place(self, *settings, ranks=2):
        """With messages to self, no neighbour is read in place."""
        copied, in_place = (
            self.stoa(*settings, f"stoa/comm/self={how}", ranks=ranks) for how in ("mpi", "copy")
        )
        self.assertEqual(in_place.hash, copied.hash)
        return copied, in_place

    def test_a_moving_mesh_gives_the_hash_of_filled_ghosts(self):
        walls = overrides("parthenon/mesh", ix1_bc="reflecting", ox1_bc="outflow")
        for extra in ([], ["parthenon/time/integrator=rk3", *walls]):
            with self.subTest(extra):
                self.copied_and_in_place(*MOVING, *extra)

    def test_a_stage_that_reads_its_neighbours_gives_the_hash_of_filled_ghosts(self):
        # Rows that end within a vector, blocks of several tiles, 2D, and the widest stencil.
        ppm = ["hydro/reconstruction=ppm", "parthenon/mesh/nghost=4"]
        for block, extra in (((6, 4, 4), []), ((70, 32, 4), []), ((10, 6), []), ((8, 8, 4), ppm)):
            with self.subTest(block):
                deck = [DECKS / "box.in", "parthenon/mesh/refinement=none", *extra]
                deck += ["job/problem_id=linear_wave", "parthenon/time/nlim=4"]
                self.copied_and_in_place(*deck, *grid([3 * n for n in block], block))

    def test_votes_give_the_meshes_of_votes_from_filled_ghosts(self):
        second = {"method": "derivative_order_2", "field": "cons", "vector_i": 0}
        second |= {"refine_tol": 0.05, "derefine_tol": 0.02}
        cases = {
            "pressure": [],
            "walls": boundaries("reflecting", "outflow"),
            "floors": ["hydro/pfloor=0.11"],
            "two criteria": overrides("parthenon/refinement0", **second),
            "value": overrides(
                "refinement",
                type="maxdensity",
                maxdensity_refine_above=1.1,
                maxdensity_deref_below=1.05,
            ),
            "shear": ["refinement/type=xyvelocity_gradient"],
        }
        shapes = [grid((36, 24), (6, 4)), grid((24, 16, 16), (6, 4, 4))]
        for (name, extra), shape in itertools.product(cases.items(), shapes):
            with self.subTest(name, shape=shape):
                deck = [DECKS / "box.in", "parthenon/mesh/numlevel=2", "parthenon/time/nlim=20"]
                runs = self.copied_and_in_place(*deck, *shape, *extra)
                copied, in_place = ([row["nbtotal"] for row in run.history] for run in runs)
                self.assertEqual(in_place, copied)
                self.assertGreater(len(set(in_place)), 1)

    def test_votes_that_round_off_decides_are_the_same(self):
        for threshold in (1e-15, 2e-15, 4e-15):
            with self.subTest(threshold):
                deck = [DECKS / "box.in", "job/problem_id=advection", "hydro/pfloor=0.01"]
                deck += [f"refinement/threshold_pressure_gradient={threshold}"]
                self.copied_and_in_place(*deck, "parthenon/time/nlim=2")

    def test_votes_hold_wherever_a_row_ends_in_a_vector(self):
        # Each block of a wave has a slope of its own, so a wrong cell moves one over a threshold.
        for width, threshold in itertools.product((4, 6, 8, 10, 18), (0.3, 0.6, 0.9)):
            with self.subTest(width=width, threshold=threshold):
                slope = {"method": "derivative_order_1", "field": "cons", "vector_i": 0}
                slope["refine_tol"] = threshold * 0.1 * 2 * math.pi / (8 * width)
                deck = [DECKS / "box.in", "job/problem_id=linear_wave", "refinement/type=unset"]
                deck += overrides("parthenon/refinement0", **slope, derefine_tol=0)
                deck += ["parthenon/time/nlim=0", *grid((8 * width, 8 * width), (width, 4))]
                self.copied_and_in_place(*deck, ranks=1)


class Threads(StoaTest):
    @unittest.skipUnless(HAS_THREADS, "needs a build with OpenMP")
    def test_threads_give_one_hash_and_one_history(self):
        for settings in (MOVING, FLAT):
            alone = self.stoa(*settings)
            for extra, ranks in (([threads(3)], 1), ([threads(2), OVERLAP], 2)):
                with self.subTest(deck=settings[0].name, extra=extra):
                    run = self.stoa(*settings, *extra, ranks=ranks, env=PATIENT)
                    self.assertEqual(run.hash, alone.hash)
                    self.assertEqual(run.report["run"]["threads"], 4 - ranks)
                    if ranks == 1:
                        self.assertEqual(run.report["run"]["sums"], alone.report["run"]["sums"])

    @unittest.skipUnless(HAS_THREADS, "needs a build with OpenMP")
    def test_threads_meet_the_same_first_fault(self):
        wild = [DECKS / "box.in", "parthenon/time/cfl=9"]
        runs = [self.stoa(*wild, threads(n), expect=1, env=PATIENT) for n in (1, 4)]
        self.assertEqual(*(run.stderr.splitlines()[-1] for run in runs))

    def test_threads_that_cannot_all_run_get_a_warning(self):
        run = self.stoa(*UNIFORM, "-n", threads(min(1024, os.cpu_count() + 1)))
        cause = "a rank has only" if HAS_THREADS else "has no effect"
        self.assertRegex(run.stderr, f"warning: .*num_threads.*{cause}")
        self.assertEqual(self.stoa(*UNIFORM, "-n", threads(1)).stderr, "")


if __name__ == "__main__":
    unittest.main()
