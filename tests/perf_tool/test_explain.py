"""explain names the cause that was planted, and no other."""

import re
import unittest

from support import MOVING, STEP, TOOL, ToolTest, calm_report, spread


class Reports(ToolTest):
    def causes(self, report):
        self.output = " ".join(self.perf("explain", self.save("run.json", report)).split())
        return re.findall(r" \d\. ([A-Z][a-z ]+):", self.output)

    def test_a_calm_run_has_no_finding(self):
        self.assertEqual(self.causes(calm_report(ranks=4)), [])

    def test_modelled_first_use_is_blamed_under_legacy_alone(self):
        keys = ["stoa/model/first_use_us=3000", "parthenon/time/nlim=12"]
        run = self.stoa(MOVING, *keys, "stoa/comm/preset=legacy", ranks=2)
        self.assertIn("First use of new buffers and requests", self.causes(run.report))
        self.assertIn("Try stoa/comm/buffers=pooled", self.output)
        self.assertIn("modelled", self.output)
        self.causes(self.stoa(MOVING, *keys, ranks=2).report)
        self.assertNotIn("buffers=pooled", self.output)

    def test_a_long_first_wait_without_new_buffers_is_not_first_use(self):
        report = calm_report(ranks=4)
        for rebuild in report["rebuilds"]:
            rebuild["phases"]["rebuild/first_wait"] = spread(0.1)
        self.assertEqual(self.causes(report), [])
        report["rebuilds"][0]["counters"]["comm_allocations"] = 50
        self.assertEqual(self.causes(report), ["First use of new buffers and requests"])

    def test_allocation_and_aftershock_are_ranked_by_cost(self):
        report = calm_report()
        report["config"]["stoa/comm"]["blocks"] = "per_block"
        report["phases"]["rebuild/allocate"] = spread(0.05)
        for rebuild in report["rebuilds"]:
            rebuild["aftershock_wsec"] = 12 * STEP
        self.assertEqual(self.causes(report), ["Aftershock", "Allocation"])
        self.assertIn("Aftershock: 240 ms", self.output)
        self.assertIn("Try stoa/comm/blocks=pooled.", self.output)

    def test_stoa_accepts_the_advice_on_top_of_each_preset(self):
        for preset in ("stoa/comm/preset=legacy", "stoa/comm/preset=parthenon"):
            report = calm_report(ranks=4)
            report["config"] = self.stoa(MOVING, preset, "parthenon/time/nlim=0").report["config"]
            report["phases"]["step/wait"] = spread(0.5)
            self.assertEqual(self.causes(report), ["Communication"])
            keys = re.findall(r"stoa/comm/\w+=\w+", self.output)
            self.assertIn("stoa/comm/messages=per_rank", keys)
            self.stoa(MOVING, "-n", preset, *keys)

    def test_a_slow_gather_in_every_cycle_is_found_though_the_mesh_never_changes(self):
        report = calm_report(ranks=4) | {"rebuilds": []}
        report["run"]["rebuilds"] = 0
        report["config"]["stoa/comm"]["flags"] = "always"
        report["phases"]["rebuild/flags"] = spread(0.4)
        self.assertEqual(self.causes(report), ["A slow collective"])
        self.assertIn("MPI_Allgather of the flags takes 10 ms", self.output)
        self.assertIn("Try stoa/comm/flags=new.", self.output)

    def test_a_fuller_rank_is_imbalance_and_an_equal_one_is_slow(self):
        for blocks, cause in ((5, "Imbalance"), (64, "A slow rank")):
            report = calm_report(ranks=4, blocks=blocks)
            report["phases"]["step/hydro"] = spread(0.5, 0.4, 0.8, rank=3)
            report["environment"]["devices"].append({"rank": 3, "host": "node17"})
            self.assertEqual(self.causes(report), [cause])
        self.assertIn("rank 3 (on node17)", self.output)

    def test_a_core_that_is_slow_for_a_moment_is_not_a_slow_rank(self):
        report = calm_report(ranks=4)
        report["phases"]["step/hydro"] = spread(0.1, 0.08, 0.16, rank=3)
        self.assertNotIn("A slow rank", self.causes(report))

    def test_uneven_work_is_not_a_slow_rank_and_gets_a_policy(self):
        report = calm_report(ranks=4)
        report["phases"]["step/hydro"] = spread(0.5, 0.4, 0.8, rank=3)
        report["config"]["stoa/load"]["pattern"] = "sphere"
        report["run"]["imbalance"] = 1.6
        for policy, better in (("even", "weighted"), ("weighted", "lpt")):
            report["config"]["stoa/balance"]["policy"] = policy
            self.assertEqual(self.causes(report), ["Imbalance"])
            self.assertIn(f"Try stoa/balance/policy={better}", self.output)

    def test_costly_migration_gets_the_sticky_policy(self):
        report = calm_report(ranks=4)
        report["phases"]["rebuild/migrate"] = spread(0.1)
        report["rebuilds"][0]["counters"]["blocks_migrated"] = 50
        self.assertEqual(self.causes(report), ["Migration"])
        self.assertIn("Try stoa/balance/policy=sticky", self.output)

    def test_a_phase_that_dwarfs_the_rest_is_named_though_no_rule_knows_it(self):
        for name in calm_report()["phases"]:
            if name.startswith("setup/") or name == "step/hydro":
                continue
            with self.subTest(name):
                report = calm_report(ranks=4)
                report["phases"][name] = spread(2, least=0.01, most=3)
                self.assertTrue(self.causes(report))
                self.assertNotIn("Nothing stands out", self.output)

    def test_a_phase_that_dwarfs_a_cheap_rebuild_is_mentioned(self):
        report = calm_report()
        report["phases"]["rebuild/tree"] = spread(0.02)
        self.assertEqual(self.causes(report), [])
        self.assertIn("rebuild/tree has 100% of the rebuilds", self.output)

    def test_ranks_that_wait_by_turns_are_not_taken_for_latency(self):
        report = calm_report(ranks=4)
        report["phases"]["step/wait"] = spread(0.9)
        for rebuild in report["rebuilds"]:
            rebuild["phases"]["rebuild/first_wait"] = spread(0.01, least=1e-5, most=0.02)
        self.assertEqual(self.causes(report), ["Waiting"])
        report["phases"]["rebuild/first_start"] = spread(0.6)
        for rebuild in report["rebuilds"]:
            rebuild["phases"]["rebuild/first_start"] = spread(0.3)
            rebuild["counters"]["requests_created"] = 8
        self.assertEqual(self.causes(report), ["First use of new buffers and requests"])

    def test_first_use_in_one_rebuild_of_several_is_found_if_it_is_large(self):
        for delay, causes in ((0.01, []), (0.2, ["First use of new buffers and requests"])):
            report = calm_report(ranks=4)
            for rebuild in report["rebuilds"]:
                rebuild["counters"]["requests_created"] = 8
            rebuild["phases"]["rebuild/first_start"] = spread(delay)
            self.assertEqual(self.causes(report), causes)

    def test_rebuilds_without_a_record_are_counted(self):
        report = calm_report(ranks=4)
        report["run"]["rebuilds"] = 20
        report["phases"]["rebuild/first_start"] = spread(2)
        for rebuild in report["rebuilds"]:
            rebuild["phases"]["rebuild/first_start"] = spread(0.1)
            rebuild["counters"]["requests_created"] = 8
        self.causes(report)
        self.assertIn("requests: 2 s,", self.output)

    def test_a_run_that_failed_or_never_stepped_is_still_explained(self):
        self.causes(self.stoa(MOVING, "parthenon/time/nlim=0").report)
        self.assertIn("0 cycles", self.output)
        self.perf("report", "run.json")
        self.causes(self.stoa(MOVING, "stoa/limits/max_blocks=130", expect=1).report)
        self.assertIn("did not complete (failed:", self.output)
        self.perf("report", "run.json")

    def test_a_name_that_the_terminal_cannot_show_does_not_cost_the_verdict(self):
        report = calm_report()
        report["config"]["parthenon/job"]["problem_id"] = "爆発"
        path, latin = self.folder / self.save("run.json", report), {"PYTHONIOENCODING": "latin-1"}
        self.assertIn(
            "Nothing stands", self.execute("explain", path, program=TOOL, env=latin).stdout
        )

    def test_ranks_that_share_cores_are_told_so(self):
        report = calm_report(ranks=4)
        report["environment"]["devices"] = [{"host": "n", "cores": "0-1"}] * 4
        report["phases"]["step/wait"] = spread(0.9, least=0.01, most=1.5)
        report["phases"]["step/hydro"] = spread(0.5, 0.4, 0.8, rank=3)
        self.assertEqual(self.causes(report), ["Ranks share cores"])

    def on_a_gpu(self, kernels, **host):
        """With default keys: launches take no time, and `host` has the phases that wait."""
        report = calm_report(ranks=4)
        report["run"]["backend"] = "cuda"
        report["device"] = {"step/hydro": spread(kernels)}
        report["phases"]["step/hydro"] = spread(0.001)
        report["phases"] |= {f"step/{name}": spread(time) for name, time in host.items()}
        return report

    def test_a_gpu_that_waits_for_messages_gets_that_verdict(self):
        self.assertEqual(self.causes(self.on_a_gpu(0.03, wait=0.97, pack=0.027)), ["Communication"])
        self.assertRegex(self.output, "Communication: .* 9[79]% of the loop")
        self.assertEqual(self.causes(self.on_a_gpu(0.5, pack=0.5, wait=0.5)), ["Communication"])
        self.assertIn("step/wait 500 ms 50%", self.output)
        self.assertEqual(self.causes(self.on_a_gpu(0.3, pack=0.3, dt=0.7))[0], "A slow collective")

    def test_a_gpu_that_waits_for_its_own_kernels_does_not(self):
        for phase in ("wait", "pack", "dt", "tag", "flux_correction", "hydro"):
            with self.subTest(phase):
                self.assertEqual(self.causes(self.on_a_gpu(0.97, **{phase: 0.97})), [])
                self.assertIn("step/hydro 970 ms", self.output)

    def with_memory(self, a_cycle=0, a_rebuild=0, a_block=0, once=0):
        """Of 100 MiB at first; the arguments are MiB too. The rebuilds come unevenly."""
        report, at = calm_report(), (2, 3, 4, 5, 6, 20, 38)

        def blocks(cycle):
            return 64 + 8 * sum(rebuild <= cycle for rebuild in at) * bool(a_block)

        def resident(cycle):
            done = sum(rebuild <= cycle for rebuild in at)
            grown = a_cycle * (cycle - 1) + a_rebuild * done + a_block * (blocks(cycle) - 64)
            return (100 + grown + once * (cycle > 10)) << 20

        record = report["rebuilds"][0]
        report["rebuilds"] = [record | {"cycle": c, "resident_bytes": resident(c)} for c in at]
        report["cycles"]["blocks"] = [blocks(cycle) for cycle in range(40)]
        report["run"] |= {"rebuilds": len(at), "blocks": blocks(40)}
        report["run"]["peak_bytes"] = a_block * blocks(40) << 20
        report["run"]["resident_bytes"] = {"first": resident(1), "last": resident(40)}
        self.causes(report)
        return self.output

    def test_memory_follows_the_mesh_the_cycles_or_the_rebuilds(self):
        self.assertNotIn("resident", self.with_memory())
        self.assertIn("follows the mesh, which grew from 64 to 120", self.with_memory(a_block=1))
        self.assertIn("follows the cycles, at 2 MiB a cycle", self.with_memory(a_cycle=2))
        self.assertIn("follows the rebuilds, at 5 MiB a rebuild", self.with_memory(a_rebuild=5))
        self.assertIn("follows the cycles", self.with_memory(a_cycle=20, a_block=1))
        self.assertIn("all at once", self.with_memory(once=50))

    def test_a_flood_of_requests_is_named_with_its_cure(self):
        report = calm_report(ranks=4)
        report["config"]["stoa/comm"]["messages"] = "per_boundary"
        for live in (12, 9000):
            report["counters"]["requests_live_max"] = live
            self.causes(report)
            self.assertEqual("messages=per_rank" in self.output, live > 1000)
        self.assertIn("9,000 requests at once", self.output)


if __name__ == "__main__":
    unittest.main()
