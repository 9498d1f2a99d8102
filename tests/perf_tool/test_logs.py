"""explain, report and compare on logs, as jobs leave them."""

import gzip
import re
import shlex
import unittest
from pathlib import Path

from made_logs import job_log
from support import HOSTILE, MOVING, Page, ToolTest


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
            self.assertIn("All 2 runs", self.output)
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
        self.assertIn("Slow rebuilds: 22 s", output)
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
        self.assertEqual(output.count("Slow rebuilds: 22 s"), 2)

    def test_a_static_mesh_and_a_file_that_is_no_log(self):
        self.assertIn("No rebuild", self.explain(parthenon_log(rebuilds=(), adaptive=False)))
        self.assertIn("neither", self.explain(MOVING.read_text(), expect=2))

    def test_stoas_own_log_shows_the_rebuilds_of_its_report(self):
        run = self.stoa(MOVING, "parthenon/time/nlim=8", "parthenon/time/ncycle_out_mesh=-99")
        output = self.explain(run.stdout)
        self.assertTrue(run.report["rebuilds"])
        for rebuild in run.report["rebuilds"]:
            self.assertRegex(output, rf" {rebuild['cycle']} \S+ \w+ \S+ {rebuild['blocks_after']} ")

    def test_cycles_that_stall_are_named_with_their_share_and_output(self):
        output = self.explain(job_log(adaptive=False, cycles=8, step=0.5, slow={3: 60, 6: 60}))
        self.assertIn("Cycles 3 and 6 hold 121 s of 124 s (98%)", output)
        self.assertIn("Output is the likely cause", output)
        busy = self.explain(job_log(rebuild=0.1, rebuild_every=2, slow={15: 60}))
        self.assertIn("Cycle 15 holds", busy)
        self.assertNotIn("Aftershocks", busy)
        lasting = self.explain(job_log(slow=dict.fromkeys(range(27, 41), 9)))
        self.assertIn("Steps that stay slow", lasting)
        self.assertNotIn("Output is", lasting)

    def test_labels_and_banners_change_nothing(self):
        log = job_log(rebuild=9, every=10, timeouts=7)
        expected = self.explain(log)
        self.assertIn("MPI itself reports 7 network timeouts", expected)
        banner = "====\nJob 12 on nid0001, time=04:00:00\nsrun: job 12 queued\n"
        for label in ("   0: ", "[1,0]<stdout>:", "[prterun-n1-77@1,0]<stdout>: ", "[0] "):
            labelled = "".join(label + line for line in log.splitlines(keepends=True))
            self.assertEqual(self.explain(banner + labelled + banner), expected)
        torn = log.replace("wsec_step=1.", "wsec_step=1[1,0]<stdout>:.")
        self.assertEqual(self.explain(torn), expected)
        self.assertNotIn("timeout", self.explain(job_log(timeouts=0)))

    def test_what_mpi_and_the_scheduler_said_at_a_cut_end_is_quoted(self):
        log = job_log()
        errors = "".join(f"MPICH ERROR [Rank {rank}] - OFI poll failed\n" for rank in range(99))
        cancelled = "slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 10:00 DUE TO TIME LIMIT ***\n"
        output = self.explain(log[: log.index("cycle=31") + 50] + errors + cancelled)
        self.assertEqual(output.count("OFI poll failed"), 1)
        self.assertRegex(output, "ended after cycle 30: .*DUE TO TIME LIMIT")
        self.assertIn("OFI poll failed", self.explain(errors, expect=2))

    def test_the_command_follows_the_evidence_and_stoa_takes_it(self):
        self.assertNotIn("srun", self.explain(job_log()))
        waiting = self.explain(job_log(gather=2))
        self.assertIn("includes waiting for the slowest rank", waiting)
        self.assertIn("stoa-record -o traffic PROGRAM -i DECK parthenon/time/nlim=20", waiting)
        for package, deck in (("burgers", "vibe.in"), ("other", "mimic.in")):
            Path("run.log").write_text(job_log(rebuild=9, root=(4, 2, 2), side=8, package=package))
            output = self.perf("explain", "run.log=16")
            self.assertIn("parthenon/mesh/derefine_count", output)
            words = shlex.split(re.search("srun -N 16 stoa (.*)", output)[1])
            self.assertEqual(words[-1], "stoa/comm/preset=parthenon")
            self.assertTrue(words[1].endswith(deck))
            self.assertIn(
                "Root grid = 4 x 2 x 2", self.execute(*words, "--strict", "-m", "1").stdout
            )

    def test_without_a_root_grid_the_levels_give_the_mesh(self):
        level = "  Physical level = {0} (logical level = 4): {1} MeshBlocks, cost = {1}\n"
        log = re.sub("Root grid.*", "Number of Trees = 1", job_log(rebuild=9, root=(19, 1, 1)))
        output = self.explain(
            log.replace(
                level.format(0, 19).replace("= 4", "= 2"), level.format(0, 15) + level.format(1, 4)
            )
        )
        self.assertIn("nx1=256 parthenon/mesh/nx2=256 parthenon/mesh/nx3=1 ", output)

    def test_a_compressed_log_is_called_that(self):
        Path("run.log").write_bytes(gzip.compress(job_log().encode()))
        self.assertIn("compressed", self.perf("explain", "run.log", expect=2))
        holed = job_log().replace("cycle=9 ", "\0" * 99 + "cycle=9 ")
        self.assertEqual(self.explain(holed), self.explain(job_log()))

    def test_several_logs_give_one_inert_page(self):
        Path("a.log").write_text(job_log(rebuild=9) + f"MPICH ERROR {HOSTILE}\n")
        Path("b.log").write_text(job_log(adaptive=False))
        self.perf("report", "a.log", "b.log")
        page = Page("a.html")
        self.assertTrue(page.is_inert())
        for words in ("2 runs side by side", "Slow rebuilds", HOSTILE, "No rebuild shows"):
            self.assertIn(words, page.text)
        self.perf("report", "a.log=2", "-o", "a.log", expect=2)


class Gate(ToolTest):
    def compare(self, new, *flags, expect):
        Path("base.log").write_text(job_log(rebuild=2))
        Path("new.log").write_text(new)
        return self.perf("compare", "base.log", "new.log", *flags, expect=expect)

    def test_a_slower_part_fails_it_and_is_named(self):
        for every in (1, 10):
            self.assertIn("PASS", self.compare(job_log(rebuild=2, every=every), expect=0))
            output = self.compare(job_log(rebuild=2, step=1.3, every=every), expect=1)
            self.assertIn("grew most: step (+12 s", output)
        self.assertIn("--gate rebuild", self.compare(job_log(rebuild=2.4), expect=0))
        self.compare(job_log(rebuild=2.4), "--gate", "rebuild", expect=1)

    def test_a_cut_log_is_judged_as_far_as_it_goes_and_never_passes(self):
        for step, status in ((1, 5), (2, 1)):
            log = job_log(rebuild=2, step=step).partition("cycle=25")[0]
            output = self.compare(log, "--require-verdict", expect=status)
            self.assertIn("from cycle 0 to 24", output)

    def test_other_problems_meshes_and_answers_are_refused_by_name(self):
        self.assertIn("packages differ", self.compare(job_log(package="other"), expect=4))
        self.assertIn("meshes", self.compare(job_log(root=(8, 4, 4)), expect=4))
        strayed = job_log(rebuild=2).replace("time=3.0000000", "time=3.0000100")
        self.assertIn("at cycle 3", self.compare(strayed, expect=3))
        self.assertIn("is a log", self.compare(job_log(), "--counters-only", expect=2))

    def test_folders_of_logs_are_repeats(self):
        for folder, step in (("base", 1), ("new", 1.08)):
            Path(folder).mkdir()
            Path(folder, "job.sh").write_text("srun program")
            for number in range(3):
                Path(folder, f"slurm-{number}.out").write_text(job_log(step=step + number / 100))
        self.assertIn("3 pairs", self.perf("compare", "base", "new", expect=1))


if __name__ == "__main__":
    unittest.main()
