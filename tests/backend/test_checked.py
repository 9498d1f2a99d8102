"""The checked back end catches what only a GPU would, and finds none of it in Stoa."""

import unittest

from harness import BUILD, DECKS, StoaTest, grid, overrides

FAULTY = BUILD / "tests" / "backend" / "faulty-stoa"
# Blocks split, merge and change rank within these steps.
DECK = [DECKS / "box.in", "job/problem_id=advection", "refinement/type=maxdensity"]
DECK += ["parthenon/time/nlim=6", "parthenon/output0/dt=1"]
CUBE = [DECKS / "box.in", *grid((8, 8, 8), (8, 8, 8)), "parthenon/mesh/refinement=none"]
CUBE += ["parthenon/time/nlim=2"]
DYED_WAVE = ["job/problem_id=linear_wave", "hydro/nscalars=2", "stoa/problem/dye=true"]


class Catches(StoaTest):
    def faulty(self, fault, *arguments, **options):
        return self.execute("-i", *arguments, program=FAULTY, env={"STOA_FAULT": fault}, **options)

    def test_a_dropped_sync_before_mpi_start_makes_the_state_depend_on_the_ranks(self):
        alone = self.stoa(*DECK).hash
        self.assertEqual(self.faulty("none", *DECK, ranks=2).hash, alone)
        for memory in ("device", "host"):
            with self.subTest(memory=memory):
                run = self.faulty("sync", *DECK, f"stoa/comm/memory={memory}", ranks=2)
                self.assertNotEqual(run.hash, alone)

    def test_a_host_read_of_device_memory_is_named(self):
        run = self.faulty("host_read", *CUBE, expect=1)
        self.assertIn("host code touched device memory", run.stderr)

    def test_any_barrier_missing_from_the_stage_gives_nan_or_another_state(self):
        deck = ["-i", *CUBE, *DYED_WAVE]
        right = self.execute(*deck).hash
        for barrier in range(1, 10):
            with self.subTest(barrier=barrier):
                run = self.start(*deck, program=FAULTY, env={"STOA_FAULT": f"barrier{barrier}"})
                if run.wait().code == 0:
                    self.assertNotEqual(run.hash, right)
                else:
                    self.assertRegex(run.stderr, "error: .* in cycle")

    def test_freed_buffers_that_stay_taken_show_as_drift(self):
        churn = [*DECK, *grid((256, 256), (128, 128)), "hydro/riemann=none", "hydro/max_dt=1"]
        churn += overrides("refinement", type="sphere", radii="0, 0.1")
        churn += overrides("parthenon/mesh", numlevel=2, derefine_count=1)
        churn += ["stoa/comm/preset=legacy", "parthenon/time/nlim=12"]
        sound, hoarding = (self.faulty(fault, *churn) for fault in ("none", "hoard"))
        self.assertGreater(sound.report["run"]["driver_free_bytes"], 0)
        self.assertLess(sound.report["run"]["driver_drift_bytes"], 2**20)
        self.assertNotIn("IPC cache", sound.stderr)
        self.assertGreater(hoarding.report["run"]["driver_drift_bytes"], 2**27)
        self.assertIn("IPC cache", hoarding.stderr)


class Stoa(StoaTest):
    def test_thread_order_changes_neither_state_nor_sums(self):
        deck = [DECKS / "moving.in", "parthenon/time/nlim=2", "hydro/nscalars=1"]
        a, b = (self.stoa(*deck, env={"STOA_CHECKED_SEED": seed}) for seed in (2, 3))
        self.assertEqual((a.hash, a.history), (b.hash, b.history))

    def test_the_shapes_of_teams_change_neither_state_nor_sums(self):
        deck = [DECKS / "box.in", *grid((36, 20, 8), (18, 10, 4)), "parthenon/time/nlim=1"]
        deck += [*overrides("refinement", type="sphere", center="0.4,0.4,0.4", radii=0.05)]
        deck += ["parthenon/mesh/numlevel=2", *DYED_WAVE]
        usual = self.stoa(*deck)
        for shapes in (
            {"stage_team": 256, "tile_width": 32, "survey_team": 64},
            {"stage_team": 64, "tile_width": 17, "tile_planes": 3},
        ):
            with self.subTest(shapes):
                run = self.stoa(*deck, *overrides("stoa/device", **shapes))
                self.assertEqual((run.hash, run.history), (usual.hash, usual.history))

    def test_start_up_and_the_last_hash_do_not_sync_for_each_block(self):
        few, many = (
            self.stoa(*CUBE, *grid((cells, 8, 8), (4, 4, 4)), "parthenon/time/nlim=0").report
            for cells in (8, 80)
        )
        self.assertEqual(many["counters"]["device_syncs"], few["counters"]["device_syncs"])

    def test_every_path_through_mpi_waits_for_the_device(self):
        alone = self.stoa(*DECK)
        self.assertGreater(len(alone.report["rebuilds"]), 1)
        for settings in (
            {"memory": "host"},
            {"stage_below": 2000, "messages": "per_boundary", "buffers": "fresh"},
            {"preset": "legacy"},
            {"preset": "legacy", "memory": "host"},
            {"transport": "isend", "self": "mpi", "verify": "true"},
            {"transport": "alltoallv", "discovery": "allreduce"},
            {"transport": "neighbor", "memory": "device"},
            {"transport": "rma", "memory": "device"},
            {"transport": "rma", "memory": "host"},
            {"packing": "datatype"},
        ):
            with self.subTest(settings):
                run = self.stoa(*DECK, *overrides("stoa/comm", **settings), ranks=3)
                self.assertEqual(run.hash, alone.hash)

    def test_an_mpi_that_cannot_take_device_memory_is_staged_or_refused(self):
        unaware = {"env": {"STOA_GPU_AWARE_MPI": 0}, "ranks": 2}
        staged, direct = self.stoa(*DECK, **unaware), self.stoa(*DECK, ranks=2)
        self.assertIn("staged through host memory", staged.stdout)
        self.assertIn("in device memory", direct.stdout)
        self.assertEqual(staged.hash, direct.hash)
        refused = self.stoa(*DECK, "stoa/comm/memory=device", expect=2, **unaware)
        self.assertEqual(refused.stderr.count("does not accept checked device memory"), 1)

    def test_device_time_goes_to_the_phase_that_queued_the_work(self):
        report = self.stoa(*CUBE).report
        phases = report["device"]
        self.assertGreater(phases["step/hydro"]["max"], 0)
        self.assertEqual(phases["step/wait"]["max"], 0)
        # So does the host's wait for it, which here is all of it.
        self.assertGreaterEqual(report["phases"]["step/hydro"]["max"], phases["step/hydro"]["max"])

    def test_running_out_of_memory_says_what_was_needed_and_free(self):
        run = self.stoa(*DECK, "stoa/limits/max_memory_mb=0.5", ranks=2, expect=1)
        self.assertRegex(run.stderr, r"out of memory for .*: [\d.]+ MB needed, [\d.]+ MB free")


if __name__ == "__main__":
    unittest.main()
