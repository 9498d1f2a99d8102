"""What the tests of recordings and of tickets' programs share."""

import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BUILD
from support import ToolTest

# isort: split
from stoa_perf.reading.recordings import read_recording

RECORD = BUILD / "stoa-record"
TALKER = BUILD / "tests" / "perf_tool" / "talker"
MPICC = os.environ.get("STOA_MPICC", "mpicc")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror"]


def build_program(folder, *flags):
    if not shutil.which(shlex.split(MPICC)[0]):
        raise unittest.SkipTest("needs mpicc")
    program = Path(folder, "reproducer").resolve()
    subprocess.run(
        [*shlex.split(MPICC), *STRICT, *flags, f"{program}.c", "-o", program], check=True
    )
    return program


class RecordTest(ToolTest):
    def record(self, name, *command, ranks=3, **options):
        words = "-o", name, *command
        self.last = self.execute(*words, program=RECORD, ranks=ranks, folder=self.folder, **options)
        return read_recording(self.folder / name)
