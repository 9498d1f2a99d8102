"""Stoa's tests for ReFrame. Copy this file, and set your machine's references: see docs/gates.md.

A reference is (value, lower fraction, upper fraction, unit), under `system:partition`. A figure
without one is recorded, and cannot fail. Those below are placeholders."""

import sys
from pathlib import Path

import reframe as rfm
from reframe.core.builtins import run_after

# For a checkout and for Meson's prefix. A copy finds the stoa_perf that pip installed.
sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("", "python")]
from stoa_perf.running import reframe_library as stoa  # noqa: E402


@rfm.simple_test
class StoaAnswers(stoa.Answers):
    pass


@rfm.simple_test
class StoaRebuild(stoa.Rebuild):
    @run_after("init")
    def set_reference(self) -> None:
        seconds = {"tuned": 0.02, "parthenon": 0.2, "legacy": 0.2}[self.preset]
        self.reference["example:gpu:rebuild_time"] = (seconds, None, 0.2, "s")


@rfm.simple_test
class StoaVibe(stoa.Vibe):
    reference = {"example:gpu": {"figure_of_merit": (1e8, -0.05, None, "zone-cycles/s")}}


@rfm.simple_test
class StoaProbe(stoa.Probe):
    reference = {
        "example:gpu": {"latency": (20, None, 0.5, "us"), "cliffs": (0, None, 0, "cliffs")}
    }
