"""ab and compare: exit statuses, the last line, and the files for CI."""

import json
import re
import shlex
import signal
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import INPUTS, STOA
from support import MOVING, TOOL, ToolTest, calm_report


class Compare(ToolTest):
    def compare(self, new, *flags, expect):
        files = self.save("base.json", calm_report()), self.save("new.json", new)
        return self.perf("compare", *files, *flags, expect=expect)

    def test_only_a_slowdown_past_the_noise_fails(self):
        for slower, status in ((0.5, 0), (1, 0), (1.08, 0), (1.15, 1)):
            output = self.compare(calm_report(slower=slower), expect=status)
        self.assertRegex(output.splitlines()[-1], r"^SLOWER: total \+14.9%.*grew most: step/hydro")
        self.compare(calm_report(slower=1.08), "--noise", "2", expect=1)
        self.compare(calm_report(slower=1.15), "--threshold", "20%", expect=0)

    def repeats(self, folder, *slowdowns):
        for number, slower in enumerate(slowdowns):
            self.save(f"{folder}/{number}.json", calm_report(slower=slower))
        return folder

    def test_a_gate_that_cannot_tell_says_so_and_fails_only_if_asked(self):
        base = self.repeats("base", 1, 1, 1)
        for word, status, strict, slowdowns in (
            ("INCONCLUSIVE", 0, 5, (1.05, 1.15, 1.3)),  # hides 15%
            ("INCONCLUSIVE", 0, 5, (0.9, 1, 1.1)),  # could hide it
            ("INCONCLUSIVE", 0, 5, (1.04, 1.06, 1.075)),  # over the threshold, but not clearly
            ("PASS", 0, 0, (0.99, 1, 1.01)),
            ("SLOWER", 1, 1, (1.14, 1.15, 1.16)),
        ):
            gate = ["compare", base, self.repeats("new", *slowdowns), "--junit", "v.xml"]
            output = self.perf(*gate, expect=status)
            self.assertTrue(output.splitlines()[-1].startswith(f"{word}: total"), output)
            self.assertEqual("PASS" in output, word == "PASS")
            self.assertEqual("<skipped" in Path("v.xml").read_text(), word == "INCONCLUSIVE")
            self.perf(*gate, "--require-verdict", expect=strict)
            self.assertEqual("<failure" in Path("v.xml").read_text(), strict != 0)

    def test_a_folder_that_mixes_decks_or_builds_is_refused(self):
        base, new = self.repeats("base", 1, 1, 1), self.repeats("new", 1, 1, 1)
        key, extra, build = calm_report(), calm_report(), calm_report()
        key["config"]["stoa/comm"]["transport"] = "isend"
        extra["config"]["hydro"]["dfloor"] = "1e-9"
        build["environment"]["commit"] = "another"
        for stray, named in ((key, "transport"), (extra, "dfloor"), (build, "commit")):
            self.save("new/2.json", stray)
            for arguments in ([base, new], [new, base], [base, new, "--counters-only"]):
                output = self.perf("compare", *arguments, expect=4)
                self.assertRegex(output, f"new/2.json are not repeats.*{named}")

    def test_simulated_times_are_never_held_against_real_ones(self):
        simulated = calm_report()
        simulated["run"]["simulated"] = True
        self.assertIn("new.json are simulated", self.compare(simulated, expect=4))
        self.compare(simulated, "--counters-only", expect=0)
        self.assertIn("times are simulated", self.perf("compare", "new.json", "new.json"))

    def test_a_counter_that_the_baseline_lacks_is_not_gated(self):
        new = calm_report()
        new["counters"]["newly_counted"] = 7
        for flags in ([], ["--ignore", "newly_counted"]):
            self.assertIn("newly_counted", self.compare(new, "--counters-only", *flags, expect=0))

    def test_counters_under_measured_costs_are_not_judged(self):
        new = calm_report(ranks=2)
        self.perf("compare", "--counters-only", "--update", "b.json", self.save("run.json", new))
        new["config"]["stoa/balance"] |= {"policy": "weighted", "cost": "measured"}
        new["counters"]["blocks_migrated"] += 9
        gate = ["compare", "--counters-only", "b.json", self.save("run.json", new)]
        for flags in ([], ["--update"]):
            self.assertIn("cannot repeat", self.perf(*gate, *flags, expect=4))

    def test_a_slow_rebuild_fails_when_it_is_gated(self):
        new = calm_report()
        new["run"]["wsec_amr"] += 0.01
        new["run"]["wsec_total"] += 0.01
        self.assertIn("--gate rebuild", self.compare(new, expect=0))
        self.compare(new, "--gate", "total,rebuild", expect=1)
        self.assertIn("step/hydro", self.compare(new, "--gate", "rebiuld", expect=2))

    def test_hashes_bind_one_build_and_sums_bind_two(self):
        new = calm_report()
        new["run"]["state_hash"] = "0" * 16
        self.assertIn("state_hash", self.compare(new, expect=3))
        self.compare(new, "--different-builds", expect=0)
        new["environment"]["compiler"] = "another"
        new["run"]["sums"]["mass"] *= 1 + 1e-13
        self.compare(new, expect=0)
        new["run"]["sums"]["mass"] *= 1 + 1e-7
        self.assertIn("mass", self.compare(new, "--counters-only", expect=3))

    def test_other_work_is_not_comparable(self):
        stopped, detour = calm_report(), calm_report()
        stopped["run"]["status"] = "stopped: wall-time limit"
        detour["cycles"]["blocks"][3] += 7
        for new in (calm_report(ranks=2), calm_report(blocks=71), stopped, detour):
            self.assertIn("NOT COMPARABLE", self.compare(new, expect=4))

    def test_one_more_allocation_fails_the_counter_gate_and_time_does_not(self):
        self.save("run.json", calm_report())
        self.perf("compare", "--counters-only", "--update", "baseline.json", "run.json")
        self.assertNotIn("wsec", Path("baseline.json").read_text())
        gate = ["compare", "--counters-only", "baseline.json", "run.json"]
        new = calm_report(slower=9)
        new["counters"]["kernel_launches"] -= 1
        self.save("run.json", new)
        self.assertIn("--update", self.perf(*gate))
        new["counters"]["block_allocations"] += 1
        self.save("run.json", new)
        self.assertIn("block_allocations", self.perf(*gate, expect=1).splitlines()[-1])
        self.perf(*gate, "--ignore", "block_allocations")
        self.perf("compare", "--counters-only", "--update", "run.json", "baseline.json", expect=2)

    def test_files_for_ci_carry_the_verdict(self):
        flags = ["--markdown", "out/v.md", "--junit", "out/v.xml", "--benchmark-json", "out/v.json"]
        new = calm_report(slower=2)
        new["config"]["parthenon/job"]["problem_id"] = "<img src=x>|\x1b"
        self.compare(new, *flags, expect=1)
        markdown = Path("out/v.md").read_text()
        self.assertIn("| total | 402 ms | 802 ms | +99.5% |", markdown)
        shown, folded = markdown.split("<details>")
        self.assertIn("| step/hydro |", shown)
        self.assertIn("| rebuild/tree |", folded)
        self.assertIn(r"\<img src=x\>\|", markdown)
        failed = ElementTree.parse("out/v.xml").findall(".//testcase[failure]")
        self.assertEqual([case.get("name") for case in failed], ["total"])
        total = json.loads(Path("out/v.json").read_text())[0]
        self.assertEqual((total["name"], total["unit"]), ("total", "s"))
        self.assertAlmostEqual(total["value"], 0.802)
        self.compare(calm_report(ranks=2), *flags, expect=4)
        failed = ElementTree.parse("out/v.xml").findall(".//testcase[failure]")
        self.assertEqual([case.get("name") for case in failed], ["comparable"])

    def test_bad_reports_get_a_clear_message_from_every_reader(self):
        good = self.save("good.json", calm_report())
        Path("cut.json").write_text(Path(good).read_text()[:900])
        Path("empty.json").touch()
        self.save("newer.json", calm_report() | {"schema": 2})
        self.save("hollow.json", calm_report() | {"run": {"ranks": "two"}})
        messages = {
            "absent.json": "No such file",
            "cut.json": "cut short",
            "empty.json": "is empty",
            "newer.json": "newer schema 2",
            "hollow.json": "'run.ranks' is not a number",
        }
        for name, message in messages.items():
            for command in (["compare", good], ["explain"], ["report"]):
                output = self.perf(*command, name, expect=2)
                self.assertRegex(output, f"^stoa-perf: error: .*{name}.*{message}.*\n$")


class Ab(ToolTest):
    def canned(self, name, report):
        return self.script(name, f'cp {self.save(f"{name}.json", report)} "$report"')

    def test_it_stops_early_and_its_kept_reports_give_the_same_verdict(self):
        base, new = self.canned("a", calm_report()), self.canned("b", calm_report(slower=1.15))
        output = self.perf("ab", "--base", base, "--new", new, "--keep", "kept", expect=1)
        self.assertIn("8 pairs", output)
        self.assertIn("grew most: step/hydro", output.splitlines()[-1])
        stored = self.perf("compare", "kept/base", "kept/new", expect=1)
        self.assertEqual(stored.splitlines()[-1], output.splitlines()[-1])
        self.perf("ab", "--base", new, "--new", base)
        self.assertEqual(list(self.folder.glob(".stoa-perf*")), [])

    def test_a_hash_that_changes_between_repeats_is_a_wrong_answer(self):
        report = calm_report()
        report["run"]["state_hash"] = "HASH"
        new = self.script("b", f'sed s/HASH/$$/ {self.save("b.json", report)} >"$report"')
        output = self.perf("ab", "--base", self.canned("a", report), "--new", new, expect=3)
        self.assertIn("within one build", output)

    def test_real_settings_agree_and_real_physics_does_not(self):
        base = shlex.join(map(str, [STOA, "-i", MOVING, "parthenon/time/nlim=1"]))
        ab = ["ab", "--pairs", "2", "--threshold", "1e6", "--time-limit", "0", "--base", base]
        output = self.perf(*ab, "--new", f"UCX_TLS=sm {base} stoa/comm/preset=legacy")
        self.assertIn("stoa/comm/preset tuned -> legacy", output)
        self.assertIn("UCX_TLS unset -> sm", output)
        self.perf(*ab, "--new", f"{base} hydro/riemann=llf", expect=3)
        self.assertIn("cfl", self.perf(*ab, "--new", f"{base} parthenon/time/cfl=x", expect=2))

    def test_two_real_pairs_give_no_verdict_and_a_mistyped_key_is_shown_once(self):
        run = shlex.join(map(str, [STOA, "-i", INPUTS / "sod.in", "parthenon/time/nlim=1"]))
        ab = ["ab", "--pairs", "2", "--threshold", "1e6", "--time-limit", "0", "--base", run]
        output = self.perf(
            *ab, "--new", f"{run} stoa/comm/mesages=x", "--require-verdict", expect=5
        )
        self.assertTrue(output.splitlines()[-1].startswith("INCONCLUSIVE"))
        self.assertEqual(len(re.findall("stoa: warning: .*mesages", output)), 1)

    def test_a_command_that_fails_hangs_or_reports_nothing_is_no_verdict(self):
        hangs = self.script("hangs", "sleep 60")
        for command, limit, message in (
            ("false", 60, "status 1"),
            ("true", 60, "no report"),
            (hangs, 0.5, "ran past the --timeout"),
        ):
            flags = ["--base", command, "--new", command, "--timeout", limit]
            self.assertIn(message, self.perf("ab", *flags, expect=2))

    def test_a_failed_start_is_tried_again_but_a_crash_of_stoa_is_not(self):
        base = self.canned("a", calm_report())
        for index, (said, status) in enumerate((("no slots", 0), ("Starting up hydro driver", 2))):
            once = f"mkdir {index} 2>&- && echo {said} && exit 1"
            new = self.script("b", f'{once}; cp a.json "$report"')
            self.assertIn(said, self.perf("ab", "--base", base, "--new", new, expect=status))

    def test_a_cancelled_gate_takes_its_run_with_it(self):
        run = self.script("run", "trap 'touch ended; exit' TERM; sleep 60 & touch started; wait")
        Path("link").symlink_to(TOOL)
        tool = self.start("ab", "--base", run, "--new", run, program="./link", folder=self.folder)
        while not Path("started").exists() and tool.process.poll() is None:
            time.sleep(0.02)
        tool.process.send_signal(signal.SIGTERM)
        self.assertEqual(tool.wait(30).code, 130, tool.stderr)
        self.assertTrue(Path("ended").exists())


if __name__ == "__main__":
    unittest.main()
