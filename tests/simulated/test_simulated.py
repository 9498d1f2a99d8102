"""A -Dmpi=simgrid build under tools/stoa-sim."""

import json
import signal
import unittest

from harness import BUILD, ROOT, STOA, StoaTest, grid, overrides

SIM = ROOT / "tools" / "stoa-sim"
DECK = ROOT / "bench" / "sphere4.in"
SMALL = grid((16, 16, 1), (4, 4, 1))
UNTIMED = ["--cfg", "smpi/simulate-computation:no"]
UNEVEN = ["stoa/load/pattern=random", "stoa/load/ratio=2"]
CLUSTER = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="10ms"/>
</platform>
"""


def on(ranks, *options):
    """What stoa-sim needs before the overrides."""
    return ["-n", ranks, *options, STOA, "-i", DECK]


class SimulatedTest(StoaTest):
    def sim(self, *arguments, **options):
        return self.execute(*arguments, program=SIM, **options)


class Answers(SimulatedTest):
    def test_512_ranks_give_the_one_rank_hash(self):
        large = grid((40, 40, 40), (4, 4, 4))
        runs = [
            self.start(*on(512, *UNTIMED), *large, *keys, program=SIM)
            for keys in ([], ["stoa/comm/transport=isend", *UNEVEN, "stoa/balance/policy=hilbert"])
        ]
        alone = self.stoa(DECK, *large)
        self.assert_splits_and_merges(alone)
        for run in runs:
            self.assertEqual(run.wait().code, 0, run.stderr)
            self.assertEqual((run.report["run"]["ranks"], run.hash), (512, alone.hash))

    def test_every_switch_that_is_not_refused_gives_it_too(self):
        alone = self.stoa(DECK, *SMALL)
        for switches in (
            "transport=alltoallv",
            "transport=rma",
            "preset=legacy",
            "transport=isend packing=datatype",
            "discovery=allreduce verify=true self=mpi memory=host",
        ):
            with self.subTest(switches):
                run = self.sim(*on(5), *SMALL, *(f"stoa/comm/{s}" for s in switches.split()))
                self.assertEqual(run.hash, alone.hash)

    def test_costs_can_be_measured_on_a_clock_that_stands_still(self):
        keys = overrides("parthenon/loadbalancing", balancer="automatic", interval=1)
        run = self.sim(*on(40, *UNTIMED), *SMALL, *UNEVEN, *keys, "stoa/balance/policy=sticky")
        self.assertEqual(run.hash, self.stoa(DECK, *SMALL).hash)
        self.assertGreaterEqual(run.report["run"]["imbalance"], 1)


class Labels(SimulatedTest):
    def test_the_log_and_the_reports_say_simulated(self):
        run = self.sim(*on(3), *SMALL)
        self.assertIs(run.report["run"]["simulated"], True)
        self.assertIn("# Ranks: 3, simulated", run.stdout)
        self.assertIn("These times are simulated.", run.stdout)
        self.assertGreaterEqual(min(phase["min"] for phase in run.report["phases"].values()), 0)
        self.assertEqual(run.stderr, "")
        brief = ["--study", "sizes", "--pattern", "halo", "--max", "2", "--iterations", "3"]
        probe = self.sim("-n", 2, BUILD / "stoa-probe", *brief)
        self.assertIn("simulated", probe.stdout)
        self.assertIs(json.loads(probe.only("stoa-probe.json").read_text())["simulated"], True)

    def test_it_is_a_launcher_for_stoa_perf(self):
        study = [DECK, *SMALL, "--stoa", STOA, "--ranks", "1,4", "--repeats", "1"]
        run = self.execute("scale", *study, "--launcher", SIM, program=ROOT / "tools" / "stoa-perf")
        self.assertIn("simulated", (run.folder / "scaling" / "scaling.html").read_text())


class Networks(SimulatedTest):
    def test_times_follow_the_network_and_the_state_does_not(self):
        file = self.scratch() / "my cluster.xml"
        file.write_text(CLUSTER)
        constant, dragonfly, slow = (
            self.sim(*on(12, "--network", network, *UNTIMED), *SMALL)
            for network in ("constant", "dragonfly", file)
        )
        self.assertEqual({dragonfly.hash, slow.hash}, {constant.hash})
        for fast in (constant, dragonfly):
            self.assertTrue(0 < fast.report["run"]["wsec_total"] < 0.01)
        self.assertGreater(slow.report["run"]["wsec_total"], 0.1)

    def test_the_first_use_model_is_charged(self):
        run = self.sim(*on(2), *SMALL, "stoa/model/first_use_us=20000", "stoa/comm/buffers=fresh")
        self.assertGreaterEqual(run.report["phases"]["rebuild/first_start"]["min"], 0.02)


class Launching(SimulatedTest):
    def test_arguments_arrive_whole_and_a_folder_may_be_relative(self):
        run = self.sim(*on(4), *SMALL, "-d", "a folder", "refinement/radii=0.3, 0.1")
        report = json.loads(run.only("a folder/*.report.json").read_text())
        self.assertEqual(report["config"]["refinement"]["radii"], "0.3, 0.1")

    def test_what_smpi_cannot_do_is_refused_by_name(self):
        for switch in ("transport = neighbor", "packing = datatype"):
            run = self.sim(*on(4), "stoa/comm/" + switch.replace(" ", ""), expect=2)
            self.assertRegex(run.stderr, f"^stoa: error: .*{switch}: SimGrid cannot .*\n$")
        self.assertIn("no watchdog", self.sim(*on(1), *SMALL, "-w", "5").stderr)

    def test_bad_input_to_the_launcher_is_named(self):
        for arguments, cause in (
            (on(0), "at least one rank"),
            (on(2, "--network", "torus"), "--network torus"),
            (on(40000, "--network", "dragonfly"), "holds 32768 ranks"),
            (["-n", 2, "true"], "not a program of a -Dmpi=simgrid build"),
        ):
            self.assertIn(cause, self.sim(*arguments, expect=2).stderr)

    def test_a_failure_or_a_deadlock_is_not_status_0(self):
        self.sim(*on(3), *SMALL, "stoa/limits/max_blocks=6", expect=1)
        stuck = self.sim("-n", 2, BUILD / "tests" / "simulated" / "deadlock", expect=1)
        self.assertIn("deadlocked", stuck.stderr)

    def test_a_signal_stops_the_run_cleanly(self):
        run = self.start(*on(3), *SMALL, "parthenon/time/nlim=-1", program=SIM)
        while "cycle=2 " not in run.process.stdout.readline():
            self.assertIsNone(run.process.poll())
        run.process.send_signal(signal.SIGTERM)
        self.assertEqual(run.wait().code, 0)
        self.assertEqual(run.report["run"]["status"], "stopped: Terminate signal")


if __name__ == "__main__":
    unittest.main()
