"""What stoa-perf makes of stoa-probe's files."""

import copy
import functools
import json
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, Run
from support import ToolTest, calm_report

FLAGS = "--pattern alltoall --memory host --max 64 --size 8 --live 16 --iterations 1 --requests 64"


@functools.cache
def real_probe():
    with tempfile.TemporaryDirectory() as folder:
        run = Run([BUILD / "stoa-probe", *FLAGS.split()], folder).wait()
        return json.loads(run.only("*.json").read_text())


def set_time(row, name, micro):
    row[name] |= {"median_us": micro, "p25_us": 0.99 * micro, "p75_us": 1.01 * micro}


def probe(slower=1.0):
    """A real file's shape with set times."""
    results = copy.deepcopy(real_probe())
    for row in results["sizes"] + results["live"] + results["first_use"]:
        for name in {"steady", "first"} & row.keys():
            set_time(row, name, 10 * slower)
        row.pop("slow_first", None)
    return results


class Compare(ToolTest):
    def compare(self, new, *flags, expect=0):
        files = self.save("base.json", probe()), self.save("new.json", new)
        return self.perf("compare", *files, *flags, expect=expect)

    def test_equal_files_pass_and_a_slower_library_is_named(self):
        self.assertIn("PASS", self.compare(probe(), "--noise=10"))
        new = probe(1.17)
        new["environment"]["mpi_library"] = "MPICH 99"
        output = self.compare(new, "--noise=10", "--junit", "out.xml", expect=1)
        self.assertRegex(output, r"SLOWER: .*host, \w+.* \+17.0% .* and 2 more")
        self.assertIn("-> MPICH 99", output)
        self.assertEqual(Path("out.xml").read_text().count("<failure"), 3)

    def test_single_jobs_that_differ_as_equal_ones_do_are_not_called_slower(self):
        new = probe(2.4)
        set_time(new["sizes"][3], "steady", 41)
        self.assertIn("INCONCLUSIVE", self.compare(new))
        self.assertIn("SLOWER", self.compare(probe(3.2), expect=1))

    def test_a_change_within_the_noise_is_inconclusive(self):
        self.assertIn("INCONCLUSIVE", self.compare(probe(1.08), "--require-verdict", expect=5))

    def test_folders_of_repeats_measure_the_noise(self):
        for number, drift in enumerate((1, 1.3, 0.8, 1.1, 0.9, 1.2)):
            self.save(f"a/{number}.json", probe(drift))
            self.save(f"b/{number}.json", probe(drift * (1.08 + number / 1000)))
        self.assertIn("SLOWER", self.perf("compare", "a", "b", expect=1))

    def test_a_single_row_that_leaps_fails(self):
        for study, name, words in (
            ("sizes", "steady", "contiguous: 8 B 50x"),
            ("first_use", "first", "new buffers, new requests 50x"),
        ):
            new = probe()
            set_time(new[study][3], name, 500)
            self.assertIn(words, self.compare(new, expect=1).splitlines()[-1])

    def test_only_shared_rows_are_compared(self):
        new = probe()
        del new["sizes"][-2:]
        self.assertIn("Left out 2 rows", self.compare(new))

    def test_files_that_cannot_be_compared_are_refused(self):
        for change, status, words in (
            ({"ranks": 4}, 4, "ranks differ"),
            ({"status": "unfinished"}, 4, "did not complete"),
            ({"status": "failed: wrong payload in halo"}, 3, "WRONG ANSWER"),
            ({"sizes": [], "live": [], "first_use": []}, 4, "no row in common"),
        ):
            self.assertIn(words, self.compare(probe() | change, expect=status))
        self.assertIn("two such files", self.compare(calm_report(), expect=2))


class Page(ToolTest):
    def page(self, results):
        self.perf("report", self.save("probe.json", results), "-o", "page.html")
        return Path("page.html").read_text()

    def test_shows_slow_first_use_and_the_cost_of_datatypes(self):
        results = probe()
        results["first_use"][2]["slow_first"] = "new buffers"
        results["sizes"][-1]["over_packed"] = 500
        for words in ("slow with new buffers", "500.0x"):
            self.assertIn(words, self.page(results))

    def test_a_file_of_the_first_release_has_no_rates(self):
        results = probe()
        for name in ("soak", "outstanding", "requests_held", "refused"):
            del results[name]
        for row in results["sizes"]:
            for name in ("messages", "mb_per_s", "over_packed"):
                row.pop(name, None)
        self.assertNotIn("Bandwidth", self.page(results))
        files = "probe.json", self.save("new.json", probe())
        self.assertIn("PASS", self.perf("compare", *files, "--noise=10"))


if __name__ == "__main__":
    unittest.main()
