"""stoa-probe finds what the PMPI wrapper plants, and nothing else."""

import json
import unittest

from harness import BUILD, preload
from spying import SpyTest, mpi_takes_device_memory

PROBE = BUILD / "stoa-probe"
ALLTOALL = "--study sizes --pattern alltoall --layout contiguous --memory host"


class Probe(SpyTest):
    def probe(self, line, ranks=2, **options):
        run = self.spy("--iterations=15", *line.split(), program=PROBE, ranks=ranks, **options)
        path = run.folder / "stoa-probe.json"
        run.results = json.loads(path.read_text()) if path.exists() else None
        return run

    def assert_ratios_agree_with_the_table(self, run, study, place):
        medians = {row[place]: row["steady"]["median_us"] for row in run.results[study]}
        for row in run.results["cliffs"]:
            other = row["cliff"]["compared_with"]
            ratio = medians[row[place]] / medians[other]
            self.assertAlmostEqual(row["cliff"]["ratio"] / ratio, 1)
            self.assertIn(f"{ratio:.1f}x the time with {other}\n", run.stdout)
            self.assertRegex(run.stdout, rf"\n{other} +{medians[other]:.2f} ")

    def test_flags_the_cliffs_at_4_to_256_bytes_and_8_kib(self):
        run = self.probe(f"{ALLTOALL} --max 64K", env={"SPY_SLOW": "4-256,8192-8192"})
        sizes = [4, 8, 16, 32, 64, 128, 256, 8192]
        self.assertEqual([row["bytes"] for row in run.results["cliffs"]], sizes)
        marked = [line.split()[0] for line in run.stdout.splitlines() if line.endswith("CLIFF")]
        self.assertEqual(list(map(int, marked)), sizes)
        for row in run.results["cliffs"]:
            self.assertGreater(row["cliff"]["compared_with"], row["bytes"])
        self.assert_ratios_agree_with_the_table(run, "sizes", "bytes")

    def test_flags_a_step_up_that_never_comes_down(self):
        line = f"{ALLTOALL.replace('alltoall', 'alltoallv')} --max 1K"
        run = self.probe(line, env={"SPY_SLOW": "128-9999"})
        (row,) = run.results["cliffs"]
        self.assertEqual((row["cliff"]["compared_with"], row["bytes"]), (64, 128))
        self.assert_ratios_agree_with_the_table(run, "sizes", "bytes")

    def test_gets_are_fenced_as_asked(self):
        line = "--study sizes --pattern gets --layout contiguous --memory host --max 1 --gets 25"
        for every, most in ((10, 10), (0, 25)):
            run = self.probe(f"{line} --fence-every {every}")
            self.assertEqual(run.by_rank[0]["most_gets_in_epoch"], most)
            self.assertEqual(run.results["sizes"][0]["messages"], 25)

    def test_a_default_size_is_lowered_to_what_fits(self):
        line = "--study sizes --pattern gets --layout contiguous --memory host --iterations 1"
        run = self.probe(f"{line} --gets 4096 --min 16K")
        self.assertEqual([row["bytes"] for row in run.results["sizes"]], [16384])
        self.assertIn("16384 bytes at most, as a rank sends 4096 messages", run.stdout)

    def test_gives_the_bandwidth_and_the_ratio_of_indexed_to_packed(self):
        line = "--study sizes --pattern halo --memory host --min 64 --max 64"
        run = self.probe(line, env={"SPY_SLOW_TYPES": 1})
        packed, indexed = run.results["sizes"]
        fast, slow = (row["steady"]["median_us"] for row in (packed, indexed))
        self.assertAlmostEqual(packed["mb_per_s"], 26 * 64 / fast)
        self.assertAlmostEqual(indexed["over_packed"] * fast / slow, 1)
        self.assertGreater(slow / fast, 100)
        self.assertIn(f"at worst {slow / fast:.1f}x the packed time, at 64 bytes", run.stdout)

    def test_a_clean_sweep_covers_1_byte_to_4_mib_and_flags_nothing(self):
        run = self.probe(ALLTOALL)
        results = run.results
        self.assertEqual([row["bytes"] for row in results["sizes"]], [2**n for n in range(23)])
        self.assertEqual((results["status"], results["cliffs"]), ("completed", []))
        self.assertIn(results["environment"]["mpi_library"], run.stdout)
        self.assertEqual(len(results["environment"]["devices"]), 2)
        for row in results["sizes"]:
            spread = [row["steady"][f"{name}_us"] for name in ("min", "p25", "median", "p75")]
            self.assertEqual(spread, sorted(spread))

    def test_a_burst_of_noise_is_not_a_cliff(self):
        run = self.probe(f"{ALLTOALL} --max 1K", env={"SPY_SLOW": "64-64", "SPY_SLOW_CALLS": 30})
        self.assertEqual(run.results["cliffs"], [])
        self.assertRegex(run.stdout, r"\n64 .* retimed\n")

    def test_every_pattern_memory_and_layout_delivers_its_payload(self):
        memories = "host,device" if mpi_takes_device_memory() else "host"
        line = f"--memory {memories} --max 2 --size 256 --live 16 --iterations 1 --gets 3"
        line += " --study sizes,first-use,live"
        run = self.probe(line, ranks=3)
        for study, rows_per_case in (("sizes", 2), ("first_use", 4)):
            cases = [(r["pattern"], r["memory"], r["layout"]) for r in run.results[study]]
            self.assertEqual(len(set(cases)), (5 * 2 - 1) * len(memories.split(",")))
            self.assertEqual(len(cases), rows_per_case * len(set(cases)))
        for call in ("Alltoall", "Alltoallv", "Start", "Get", "Type_indexed", "typed"):
            self.assertGreater(run.seen[call], 0, call)
        self.assertEqual(run.seen["Send_init"] % 26, 0)

    def test_one_rank_skips_the_window_and_says_so(self):
        run = self.probe("--study sizes --memory host --max 4", ranks=1)
        patterns = {row["pattern"] for row in run.results["sizes"]}
        self.assertEqual(patterns, {"alltoall", "alltoallv", "halo"})
        self.assertIn("skipped, as a window needs two ranks", run.stdout)

    def test_registration_shows_in_the_first_use_of_new_buffers_only(self):
        # A persistent request that is reused keeps its registered buffer.
        for pattern, sends, slow_with in (
            ("alltoall", 1, ["reused", "new"]),
            ("halo", 26, ["new"]),
        ):
            line = f"--study first-use --pattern {pattern} --layout contiguous --memory host"
            rows = self.probe(f"{line} --size 64", env={"SPY_CACHE": sends}).results["first_use"]
            slow = [(r["buffers"], r["requests"]) for r in rows if r["first"]["median_us"] > 9e5]
            self.assertEqual(slow, [("new", requests) for requests in slow_with])
            self.assertLess(max(row["steady"]["min_us"] for row in rows), 9e5)
            self.assertEqual({row.get("slow_first") for row in rows}, {None, "new buffers"})

    def test_a_slow_first_start_is_blamed_on_new_requests(self):
        line = "--study first-use --pattern halo --layout contiguous --memory host --size 64"
        run = self.probe(line, env={"SPY_SLOW_FIRST_START": 1})
        verdicts = [row.get("slow_first") for row in run.results["first_use"]]
        self.assertEqual(verdicts, [None, "new requests", None, None])
        self.assertIn("first use: halo, host, contiguous: slow with new requests", run.stdout)
        self.assertIn("neither new buffers nor new requests are slow", self.probe(line).stdout)

    def test_finds_the_limit_of_a_registration_cache(self):
        run = self.probe("--study live --memory host --live 256 --size 64", env={"SPY_CACHE": 64})
        (row,) = run.results["cliffs"]
        self.assertEqual((row["cliff"]["compared_with"], row["live_buffers"]), (64, 128))

    def test_finds_a_cache_that_evicts_at_random(self):
        env = {"SPY_CACHE": 70, "SPY_EVICT_AT_RANDOM": 1}
        run = self.probe("--study live --memory host --live 512 --size 64", env=env)
        (row,) = run.results["cliffs"]
        self.assertEqual((row["cliff"]["compared_with"], row["live_buffers"]), (64, 128))
        self.assert_ratios_agree_with_the_table(run, "live", "live_buffers")

    def test_one_flipped_bit_fails_every_pattern(self):
        calls = {"alltoall": "Alltoall", "halo": "Start", "get": "Get", "gets": "Get"}
        for pattern, call in calls.items():
            with self.subTest(pattern=pattern):
                line = f"--pattern {pattern} --memory host --min 8 --max 8"
                run = self.probe(line, env={"SPY_FLIP": f"{call}:5:3"}, expect=1)
                self.assertEqual(run.stderr.count(f"wrong payload in {pattern}"), 1)
                self.assertIn("at byte 3 ", run.stderr)
                self.assertTrue(run.results["status"].startswith("failed: wrong payload"))

    def test_a_hang_ends_with_the_name_of_the_case(self):
        run = self.probe(f"{ALLTOALL} --timeout 1", env={"SPY_STALL": "Alltoall:2"}, expect=1)
        self.assertIn("--timeout ran out in alltoall, host, contiguous, 1 bytes", run.stderr)
        self.assertEqual(run.results["status"], "unfinished")

    def test_a_hang_keeps_the_finished_rows(self):
        line = "--study sizes --pattern get --layout contiguous --memory host --timeout 2"
        run = self.probe(line, env={"SPY_STALL": "Win_create:4"}, expect=1)
        self.assertEqual([row["bytes"] for row in run.results["sizes"]], [1, 2, 4])
        self.assertEqual(run.results["status"], "unfinished")
        self.assertRegex(run.stdout, r"\n4 +\d")

    def sick(self, line, fault, **options):
        """Under the wrapper of sick.c, and of spy.c, which keeps MPICH from spinning."""
        env = preload("transport", "sick") | {"SICK": fault}
        env["LD_PRELOAD"] = f"{env['LD_PRELOAD']} {preload('transport', 'spy')['LD_PRELOAD']}"
        run = self.execute(*line.split(), program=PROBE, ranks=2, env=env, **options)
        run.results = json.loads(run.only("stoa-probe.json").read_text())
        return run

    def test_the_soak_names_the_call_that_leaks_and_its_bytes(self):
        for call, pattern, sizes in (
            ("Start", "halo", 2),
            ("Send_init", "halo", 2),
            ("Allreduce", "alltoall", 1),
            ("Win_create", "get", 2),
        ):
            with self.subTest(call):
                line = f"--study soak --pattern {pattern} --memory host --iterations 1"
                run = self.sick(line, f"leak {call} {2**18}")
                leaks = [row for row in run.results["soak"] if row["leaks"]]
                self.assertEqual({row["call"] for row in leaks}, {f"MPI_{call}"})
                self.assertEqual([row["bytes"] for row in leaks], [64, 2**18][:sizes])
                each = leaks[0]["growth_bytes"] / leaks[0]["turns"] / (1 + (call == "Start"))
                self.assertAlmostEqual(each / 2**18, 1, delta=0.15)
                self.assertRegex(run.stdout, rf"\nleak: .*MPI_{call}: \d+ bytes each time")

    def test_memory_that_earlier_studies_freed_does_not_hide_a_leak(self):
        line = "--pattern halo --layout contiguous --memory host --max 256K --iterations 2"
        rows = self.sick(f"--study sizes,first-use,soak {line}", "leak Start 4096").results["soak"]
        self.assertEqual([row["call"] for row in rows if row["leaks"]], ["MPI_Start"] * 2)

    def test_a_pool_that_fills_and_stops_is_no_leak(self):
        line = "--study soak --pattern halo --memory host --iterations 1"
        rows = self.sick(line, f"pool Start {2**16}").results["soak"]
        self.assertEqual([row["call"] for row in rows if row["leaks"]], [])
        self.assertEqual(len(rows), 11)

    def test_a_refused_call_ends_only_its_case(self):
        line = "--memory host --layout contiguous --max 2 --size 8 --live 16 --iterations 1"
        for call, lost in (("Win_create", {"get", "gets"}), ("Alltoallv", {"alltoallv"})):
            run = self.sick(f"{line} --study sizes,first-use,live", f"refuse {call} 1")
            self.assertEqual(run.results["status"], "completed")
            self.assertEqual({row["pattern"] for row in run.results["refused"]}, lost)
            self.assertEqual(len({row["pattern"] for row in run.results["sizes"]}), 5 - len(lost))
            self.assertEqual(len(run.results["live"]), 2)
            self.assertNotIn("stoa/comm", run.stdout)

    def test_outstanding_messages_are_timed_in_both_orders_up_to_a_limit(self):
        line = "--study outstanding --requests 256 --iterations 1"
        results = self.sick(line, "").results
        places = [(row["reversed"], row["messages"]) for row in results["outstanding"]]
        self.assertEqual(places, [(r, n) for r in (False, True) for n in (16, 32, 64, 128)])
        self.assertEqual(results["requests_held"], 256)
        for call, most in (("Irecv", 10), ("Isend", 100)):
            run = self.sick(line, f"limit any {most}")
            self.assertIn(f"MPI_{call} fails with {most} requests alive", run.stdout)
            self.assertEqual(run.results["status"], "completed")

    def test_bad_input_exits_2_with_its_cause(self):
        for line, cause in {
            "--patern halo": "unknown option",
            "--pattern halo,put": "the choices are alltoall, alltoallv, halo, get, gets",
            "--pattern get": "needs at least two ranks",
            "--max 1000": "a power of two",
            "--min 2M --max 1KiB": "above --max",
            "--max": "needs a value",
            "--gpus a,b": "GPU numbers",
            "--json missing/out.json": "missing/out.json",
        }.items():
            with self.subTest(line=line):
                self.assertIn(cause, self.probe(line, ranks=1, expect=2).stderr)

    def test_help_runs_nothing(self):
        run = self.probe("--help", ranks=1)
        self.assertIn("--pattern LIST", run.stdout)
        self.assertIsNone(run.results)


if __name__ == "__main__":
    unittest.main()
