"""Keys, flags and decks of newer Parthenon and of other codes are accepted, or refused by name."""

import unittest
from pathlib import Path

from harness import StoaTest, overrides

HERE = Path(__file__).resolve().parent
FLICKER = HERE / "flicker.in"


class Accepted(StoaTest):
    def test_harmless_keys_and_flags_leave_the_answer_alone(self):
        harmless = [
            *overrides("parthenon/mesh", packs_per_rank=2, do_coalesced_comms="true"),
            *overrides("parthenon/mesh", comm_buffer_chunk_size=9, comm_buffer_reset_fraction=0.8),
            "parthenon/mesh/minimum_number_of_teams_for_boundary_kernel=256",
            "parthenon/job/check_orphans=never",
            "parthenon/swarm/ix1_bc=periodic",
            *overrides("tracers", enabled="false", initial_rng_seed=4),
            "hydro/glmmhd_alpha=0.1",
            "--kokkos-map-device-id-by=mpi_rank",
            "--kokkos-disable-warnings",
        ]
        run = self.stoa(FLICKER, "--strict", *harmless)
        self.assertNotIn("stoa: warning", run.stderr)
        self.assertEqual(run.hash, self.stoa(FLICKER).hash)

    def test_p_prints_the_deck_and_w_sets_the_timeout(self):
        self.assertIn("\ntimeout = 77\n", self.stoa(FLICKER, "-p", "hydro.*", "-w", "77").stdout)

    def test_archive_timestamp_adds_the_time(self):
        keys = overrides("parthenon/job", archive_parameters="true", archive_timestamp="true")
        archive = self.stoa(FLICKER, *keys).only("parthinput.archive*")
        self.assertRegex(archive.name, r"\.\d{4}-.*Z$")

    def test_keys_after_par_end_get_a_warning(self):
        deck = self.scratch() / "s.in"
        deck.write_text(FLICKER.read_text() + "<par_end>\n# a = b\n<parthenon/time>\nnlim = 2\n")
        run = self.stoa(deck, "-n")
        self.assertRegex(run.stderr, r"warning: .*s.in:\d+: nlim = 2: ignored.*<par_end>")
        self.assertIn("\nnlim = 40\n", run.stdout)


class Refused(StoaTest):
    def test_what_would_change_the_results_is_named(self):
        for key, value in (
            ("tracers/enabled", "true"),
            ("parthenon/time/output_before_amr", "true"),
            ("parthenon/refinement0/method", "magnitude"),
        ):
            with self.subTest(key):
                run = self.stoa(FLICKER, f"{key}={value}", expect=2)
                self.assertIn(f"{key} = {value}: not supported by Stoa", run.stderr)

    def test_a_deck_of_another_code_is_called_that(self):
        run = self.stoa(HERE / "other_code.in", expect=2)
        self.assertRegex(run.stderr, "error: .*another code's deck, and Stoa reads AthenaPK's")

    def test_a_blast_of_early_parthenon_hydro_is_told_the_new_keys(self):
        scheme = overrides("hydro", eos="adiabatic", reconstruction="plm", riemann="hlle")
        for settings in ([], scheme):
            run = self.stoa(HERE / "old_blast.in", *settings, expect=2)
            self.assertRegex(run.stderr, "error: .*<problem/blast>.*pressure_ratio.*ramp's width\n")
        blast = overrides("problem/blast", radius_outer=0.2, pressure_ratio=20)
        run = self.stoa(HERE / "old_blast.in", *blast, expect=2)
        self.assertIn(" ".join(scheme), run.stderr)
        self.stoa(HERE / "old_blast.in", *blast, *scheme)


if __name__ == "__main__":
    unittest.main()
