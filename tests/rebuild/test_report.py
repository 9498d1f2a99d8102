"""The JSON report has the fields that docs/timers.md describes."""

import json
import re
import shlex
import unittest
from datetime import datetime, timezone

from harness import DECKS, HISTORY_COLUMNS, ROOT, STOA, StoaTest

DECK = DECKS / "moving.in"
BRIEF = "parthenon/time/nlim=0"
PHASES = {
    "setup": "mpi_init deck device mesh problem restart_read",
    "step": "hydro pack start local_copy wait unpack prolong flux_correction tag dt output other",
    "rebuild": "flags tree partition migrate interpolate neighbors allocate requests first_start "
    "first_wait ghost_fill dt other",
}
# Scripts rely on these; more may be added.
FIELDS = {
    "run": "status ranks backend cycles time blocks zone_cycles wsec_setup wsec_total wsec_amr "
    "zone_cycles_per_wsec sums peak_bytes reserved_bytes peak_requests live_comm_allocations "
    "simulated modelled state_hash started command",
    "environment": "version commit compiler build_options vector_width mpi_library hosts "
    "devices variables",
    "counters": "comm_allocations block_allocations requests_created messages_sent bytes_sent "
    "blocks_migrated kernel_launches device_syncs collectives bytes_uploaded bytes_downloaded "
    "requests_live_max",
    "cycles": "cycle blocks wsec_step wsec_amr",
}


class Report(StoaTest):
    def test_it_has_the_date_in_utc_and_a_command_that_can_be_run_again(self):
        words = [str(STOA), "-i", str(DECK), BRIEF, "parthenon/job/problem_id=it's $a b", ""]
        before = datetime.now(timezone.utc).replace(microsecond=0)
        run = self.execute(*words[1:], env={"TZ": "XYZ-9"}).report["run"]
        self.assertEqual(shlex.split(run["command"]), words)
        started = datetime.strptime(run["started"], "%Y-%m-%dT%H:%M:%S%z")
        self.assertTrue(before <= started <= datetime.now(timezone.utc), started)

    def test_every_promised_field_is_there_and_in_the_manual(self):
        report = self.stoa(DECK, ranks=2).report
        self.assertEqual(report["schema"], 1)
        for section, names in FIELDS.items():
            self.assertLessEqual(set(names.split()), set(report[section]), section)
        phases = [f"{group}/{name}" for group, names in PHASES.items() for name in names.split()]
        self.assertEqual(list(report["phases"]), phases)
        for phase in report["phases"].values():
            self.assertTrue(0 <= phase["min"] <= phase["mean"] <= phase["max"], phase)
        rebuild = report["rebuilds"][0]
        self.assertEqual(list(rebuild["phases"]), [p for p in phases if p.startswith("rebuild/")])
        self.assertEqual(list(rebuild["counters"]), list(report["counters"]))

        manual = (ROOT / "docs" / "timers.md").read_text()
        names = {*report, *rebuild, *phases, *report["phases"]["step/dt"]}
        names.update(*(report[section] for section in FIELDS))
        self.assertEqual(names - set(re.findall("`([^`\n]+)`", manual)), set())

    def test_it_agrees_with_the_history_and_the_log(self):
        run = self.stoa(DECK, "parthenon/time/cfl=0.25", ranks=2)
        report, history = run.report, run.history
        blocks = [row["nbtotal"] for row in history]
        wanted = {
            "status": "completed",
            "cycles": 20,
            "time": history[-1]["time"],
            "blocks": blocks[-1],
            "zone_cycles": 4**3 * sum(blocks[:-1]),
            "sums": {name: history[-1][name] for name in HISTORY_COLUMNS[4:]},
            "state_hash": run.hash,
        }
        self.assertEqual({name: report["run"][name] for name in wanted}, wanted)
        self.assertEqual(report["cycles"]["cycle"], list(range(1, 21)))
        self.assertEqual(report["cycles"]["blocks"], blocks[:-1])
        for rebuild in report["rebuilds"]:
            change = [rebuild["blocks_before"], rebuild["blocks_after"]]
            self.assertEqual(change, blocks[rebuild["cycle"] - 1 :][:2])
        self.assertEqual(report["config"]["parthenon/time"]["cfl"], "0.25")
        self.assertEqual(report["config"]["parthenon/mesh"]["nghost"], "2")

    def test_only_tuning_variables_are_recorded(self):
        tuning = {
            "MPICH_GPU_SUPPORT_ENABLED": "1",
            "FI_CXI_RX_MATCH_MODE": 'a "quoted\\" word',
            "FI_MR_CACHE_MAX_COUNT": "0",
            "FI_VERBS_TX_CREDITS": "64",
            "UCX_CUDA_IPC_CACHE": "n",
            "GTL_DREG_CACHE_SIZE": "100",
            "OMPI_MCA_stoa_test_limit": "4096",
        }
        private = {
            "STOA_TEST_UNRELATED": "made-up-1",
            "MPICH_TEST_TOKEN": "made-up-2",
            "FI_TEST_AUTH_KEY": "made-up-3",
            "FI_TEST_CREDENTIAL": "made-up-4",
            "UCX_TEST_PEER": "192.0.2.17",
            "UCX_TEST_PEER6": "2001:db8::17",
            "OMPI_MCA_stoa_test_server": "tcp://server.invalid",
        }
        run = self.stoa(DECK, BRIEF, ranks=2, env=tuning | private)
        variables = run.report["environment"]["variables"]
        self.assertEqual({name: variables.get(name) for name in tuning}, tuning)
        self.assertEqual([value for value in private.values() if value in str(run.report)], [])
        self.assertEqual([name for name in variables if "orte" in name], [])

    def test_it_can_be_renamed_or_turned_off(self):
        for value, files in (("none", []), ("mine.json", ["mine.json"])):
            run = self.stoa(DECK, BRIEF, f"stoa/report/file={value}")
            self.assertEqual([path.name for path in run.folder.glob("*.json*")], files)

    def test_it_is_written_through_a_link(self):
        folder = self.scratch()
        (folder / "kept.json").write_text("old")
        (folder / "link").symlink_to("kept.json")
        self.stoa(DECK, BRIEF, "stoa/report/file=link", folder=folder)
        self.assertEqual(json.loads((folder / "kept.json").read_text())["schema"], 1)


if __name__ == "__main__":
    unittest.main()
