"""ab and compare: exit statuses, the last line, and the files for CI."""

import json
import shlex
import signal
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import STOA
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
