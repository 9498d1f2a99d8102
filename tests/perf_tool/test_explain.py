"""explain names the cause that was planted, and no other."""

import re
import unittest
from pathlib import Path

from support import MOVING, STEP, ToolTest, calm_report, spread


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

    def test_stoa_accepts_the_advice_on_top_of_the_legacy_preset(self):
        report = calm_report(ranks=4)
        report["config"]["stoa/comm"] |= {"messages": "per_boundary", "buffers": "per_block"}
        report["phases"]["step/wait"] = spread(0.5)
        self.assertEqual(self.causes(report), ["Communication"])
        keys = re.findall(r"stoa/comm/\w+=\w+", self.output)
        self.assertIn("stoa/comm/messages=per_rank", keys)
        self.stoa(MOVING, "-n", "stoa/comm/preset=legacy", *keys)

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


def parthenon_log(
    every=1, offset=0, shock=6, rebuilds=(10, 40), adaptive=True, usual=0.058, start=0
):
    """Steps of 58 ms and rebuilds of 11 s. The first rebuild doubles the mesh."""
    lines = ["Setup complete, executing driver...", ""]
    count = remembered = 0
    total, step, amr = 0.0, 30.0, 0.0
    for cycle in range(start, start + 61):
        if cycle > start:
            size = 1 + any(cycle > at for at in rebuilds)
            took = usual * size * (shock if any(0 < cycle - at <= 3 for at in rebuilds) else 1)
            rebuilt = 11 if cycle in rebuilds else 1e-4 * adaptive
            count, total = count + 4096 * size, total + took + rebuilt
            step, amr = step + took, amr + rebuilt
        if cycle == offset:
            count, total = 0, 2e-6
        if cycle % every == 0:
            zones = (count - remembered) % 2**64
            lines.append(
                f"cycle={cycle} time={cycle / 9:.16e} dt={0.1:.16e} zone-cycles/wsec_step="
                f"{zones / step:.2e} wsec_total={total:.2e} wsec_step={step:.2e}"
                + f" zone-cycles/wsec={zones / (step + amr):.2e} wsec_AMR={amr:.2e}"
                * adaptive
            )
            remembered, step, amr = count, 0.0, 0.0
    return "\n".join(lines) + "\n"


NEW_MESH = "--- New Mesh structure after (de)refinement ---\nTotal number of MeshBlocks = 120\n"


def lines_of(log, *cycles):
    """What grep would leave."""
    found = {int(match[1]): match[0] for match in re.finditer(r"cycle=(\d+) .*\n", log)}
    return "".join(found[cycle] for cycle in cycles)


def announced(log):
    return re.sub(r"wsec_AMR=1.10e\+01\n", lambda match: match[0] + NEW_MESH, log)


def with_amr(log, cycle, seconds):
    return re.sub(rf"(cycle={cycle} .*wsec_AMR=)\S+", rf"\g<1>{seconds:.2e}", log)


class Logs(ToolTest):
    def explain(self, log, expect=0):
        Path("run.log").write_text(log)
        self.output = self.perf("explain", "run.log", expect=expect)
        return " ".join(self.output.split())

    def rebuilds(self, log):
        """The first column of each run's table."""
        self.explain(log)
        runs = self.output.split("A log of")[1:]
        return [sorted(re.findall(r"^(\d[\d-]*)  ", run, re.MULTILINE)) for run in runs]

    def test_lines_of_other_releases_and_applications_read_alike(self):
        log = parthenon_log()
        expected = self.explain(log)
        for other in (
            re.sub(r" wsec_total=\S+", "", log),
            log.replace("\n", " v-cycles=7 residual=1.00e-09\n"),
            log.replace(" wsec_total", "\nwsec_total"),
            re.sub(r"(cycle=.*\n)", r"\1\1", log),
            re.sub(r"(cycle=.*)", r"> `\1`", log),
        ):
            self.assertEqual(self.explain(other), expected)

    def test_a_log_without_times_is_refused_for_that(self):
        log = re.sub(r" zone-cycles/wsec_step.*", " zone-cycles/wsec = 7.46e+05", parthenon_log())
        self.assertIn("have no wsec_step", self.explain(log, expect=2))

    def test_runs_in_one_file_are_kept_apart(self):
        fast, slow = parthenon_log(shock=1), parthenon_log(rebuilds=(20,), shock=1, usual=0.58)
        bare = [lines_of(log, *range(61)) for log in (fast, slow)]
        mixed = zip(*(log.splitlines(keepends=True) for log in bare), strict=True)
        for log in (fast + slow, "".join(bare), "".join(a + b for a, b in mixed)):
            self.assertCountEqual(self.rebuilds(log), [["10", "40"], ["20"]])
            self.assertIn("holds 2 runs", self.output)
            self.assertNotIn("Aftershocks", self.output)

    def test_a_restart_is_a_run_of_its_own_even_without_its_banner(self):
        for start in (30, 60, 70):
            restart = parthenon_log(rebuilds=(95,), usual=0.58, start=start + 10)
            log = parthenon_log() + restart.partition("\n")[2]
            self.assertEqual(self.rebuilds(log), [["10", "40"], ["95"]])

    def test_set_up_is_no_step_when_a_restart_falls_between_lines(self):
        self.assertIn("Set-up took 30 s", self.explain(parthenon_log(every=4, start=2)))

    def test_an_excerpts_first_line_counts_and_a_gap_is_no_long_line(self):
        log = parthenon_log()
        for text in (log, re.sub(r" wsec_total=\S+", "", log)):
            for joint in ("", "...\n", f"[...]\n{NEW_MESH}"):
                parts = lines_of(text, *range(10, 18)), lines_of(text, *range(40, 48))
                self.assertEqual(self.rebuilds(joint.join(parts)), [["10", "40"]])
                self.assertIn("16 cycles", self.output)
                self.assertIn("missing after cycle 17", self.output)
            self.assertEqual(self.rebuilds(lines_of(text, 10, 40)), [["10", "40"]])
            self.assertEqual(self.rebuilds(lines_of(text, 40)), [["40"]])
        excerpts = lines_of(parthenon_log(every=4), 12, 16, 20, 40, 44, 48)
        self.assertEqual(self.rebuilds(excerpts), [["37-40", "9-12"]])

    def test_no_aftershock_reaches_across_a_gap(self):
        early = lines_of(parthenon_log(shock=1), *range(1, 11))
        late = lines_of(parthenon_log(shock=1, usual=0.58), *range(38, 48))
        self.assertNotIn("Aftershocks", self.explain(early + late))

    def test_a_log_that_announces_meshes_is_believed_over_wsec_amr(self):
        log = with_amr(with_amr(parthenon_log(), 20, 0.02), 30, 5)
        self.assertEqual(self.rebuilds(log), [["10", "20", "30", "40"]])
        self.assertIn("ncycle_out_mesh", self.output)
        self.assertEqual(self.rebuilds(announced(log)), [["10", "40"]])
        self.assertIn("At cycle 30 wsec_AMR is longer than a step", self.output)

    def test_an_announcement_that_could_not_be_printed_is_not_missed(self):
        log = parthenon_log()
        cut = announced(lines_of(log, *range(40))) + lines_of(log, 40)
        self.assertEqual(self.rebuilds(cut), [["10", "40"]])
        coarse = re.sub(r"(cycle=40 .*\n)", rf"\1{NEW_MESH}", parthenon_log(every=4))
        self.assertEqual(self.rebuilds(coarse), [["37-40", "9-12"]])
        self.assertEqual(self.rebuilds(announced(log) + log), [["10", "40"]] * 2)

    def test_slow_rebuilds_and_their_aftershocks_are_found(self):
        output = self.explain(parthenon_log())
        for cycle in (10, 40):
            self.assertRegex(output, rf" {cycle} 11 s \S+ - 3 steps up to 6.0x, \+1.74 s")
        self.assertIn("Slow rebuilds: 2", output)
        self.assertIn("Set-up took 30 s", output)

    def test_steps_that_grow_with_the_mesh_are_no_aftershock(self):
        self.assertNotIn("Aftershocks", self.explain(parthenon_log(shock=1)))

    def test_lines_of_several_cycles(self):
        output = self.explain(parthenon_log(every=4))
        self.assertRegex(output, r" 9-12 11 s .* 37-40 11 s| 37-40 11 s .* 9-12 11 s")
        self.assertIn("after 2 rebuilds", output)
        self.assertIn("covers 4 cycles", output)

    def test_the_rate_at_perf_cycle_offset_is_ignored_whether_or_not_it_wraps(self):
        self.assertIn("e+20", parthenon_log(offset=2))
        for every, offset, line in ((1, 2, 2), (4, 3, 4), (2, 11, 12)):
            output = self.explain(parthenon_log(every, offset, shock=1))
            self.assertIn(f"rate at cycle {line},", output)
            self.assertNotIn("Aftershocks", output)

    def test_rank_prefixes_a_restart_and_a_cut_last_line(self):
        log = "".join(f"  0: {line}\r\n" for line in (parthenon_log() * 2).splitlines())
        output = self.explain(log[:-12])
        self.assertEqual(re.findall(r"log of (\d+) cycles", output), ["60", "59"])
        self.assertEqual(output.count("Slow rebuilds: 2"), 2)

    def test_a_static_mesh_and_a_file_that_is_no_log(self):
        self.assertIn("No rebuild", self.explain(parthenon_log(rebuilds=(), adaptive=False)))
        self.assertIn("neither", self.explain(MOVING.read_text(), expect=2))

    def test_stoas_own_log_shows_the_rebuilds_of_its_report(self):
        run = self.stoa(MOVING, "parthenon/time/nlim=8", "parthenon/time/ncycle_out_mesh=-99")
        output = self.explain(run.stdout)
        self.assertTrue(run.report["rebuilds"])
        for rebuild in run.report["rebuilds"]:
            self.assertRegex(output, rf" {rebuild['cycle']} \S+ \w+ \S+ {rebuild['blocks_after']} ")


if __name__ == "__main__":
    unittest.main()
