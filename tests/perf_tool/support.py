"""What the tests of stoa-perf share: the tool, a real report to alter, and a stand-in for stoa."""

import contextlib
import copy
import functools
import io
import json
import os
import shlex
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

from harness import DECKS, ENVIRONMENT, ROOT, STOA, Run, StoaTest, launcher

sys.path.insert(0, str(ROOT / "tools"))
from stoa_perf import cli  # noqa: E402
from stoa_perf.running import launch  # noqa: E402

TOOL = ROOT / "tools" / "stoa-perf"
MOVING = DECKS / "moving.in"
LAUNCHER = shlex.join(launcher("{ranks}"))
STEP, REBUILD = 0.01, 0.001
HOSTILE = '</pre></title><script>alert("x")</script><img src=x onerror=alert(1)>&amp;'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "\n"

    def is_inert(self):
        return not any(
            tag in ("script", "img", "link") or {"src", "href", "onerror", "onclick"} & set(names)
            for tag, names in self.elements
        )


@functools.cache
def real_report():
    with tempfile.TemporaryDirectory() as folder:
        return Run([STOA, "-i", MOVING, "parthenon/time/nlim=5"], folder).wait().report


def spread(mean, least=None, most=None, rank=0):
    least, most = (mean if value is None else value for value in (least, most))
    return {"calls": 1, "min": least, "mean": mean, "max": most, "slowest_rank": rank}


def calm_report(ranks=1, blocks=64, slower=1.0):
    """A real report's shape with set times: 40 cycles of pure hydro, and two cheap rebuilds."""
    report = copy.deepcopy(real_report())
    step, cycles = STEP * slower, range(1, 41)
    report["phases"] = {name: spread(0) for name in report["phases"]}
    report["phases"] |= {"step/hydro": spread(40 * step), "rebuild/tree": spread(2 * REBUILD)}
    rebuild = report["rebuilds"][0]
    rebuild |= {"wsec": REBUILD, "aftershock_wsec": 0}
    rebuild["phases"] = {name: spread(0) for name in rebuild["phases"]}
    rebuild["phases"]["rebuild/tree"] = spread(REBUILD)
    rebuild["counters"] = dict.fromkeys(rebuild["counters"], 0)
    report["rebuilds"] = [copy.deepcopy(rebuild) | {"cycle": cycle} for cycle in (10, 30)]
    report["cycles"] = {
        "cycle": list(cycles),
        "blocks": [blocks] * 40,
        "wsec_step": [step] * 40,
        "wsec_amr": [REBUILD * (cycle in (10, 30)) for cycle in cycles],
    }
    report["run"] |= {"rebuilds": 2}
    report["run"] |= {"ranks": ranks, "blocks": blocks, "cycles": 40, "wsec_setup": 0.1}
    report["run"] |= {"wsec_total": 40 * step + 2 * REBUILD, "wsec_amr": 2 * REBUILD}
    return report


class ToolTest(StoaTest):
    """Works in a scratch folder."""

    def setUp(self):
        self.folder = self.scratch().resolve()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def perf(self, *arguments, expect=0):
        """Runs the tool in this process, which is quicker, and returns all that it printed."""
        output = io.StringIO()
        launch.pass_on.cache_clear()
        with (
            mock.patch.object(sys, "argv", [str(TOOL), *map(str, arguments)]),
            # Open MPI's lone ranks race for one session folder, unless each has its own TMPDIR.
            mock.patch.dict(os.environ, ENVIRONMENT, TMPDIR=str(self.folder)),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
        ):
            try:
                status = cli.main()
            except SystemExit as end:
                status = end.code
        self.assertEqual(status, expect, output.getvalue())
        self.assertNotIn("Traceback", output.getvalue())
        return output.getvalue()

    def save(self, name, report):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(json.dumps(report))
        return name

    def script(self, name, body):
        """A shell script that has its last argument's value in $report."""
        path = self.folder / name
        path.write_text(f"#!/bin/sh\nfor word; do report=${{word#*=}}; done\n{body}\n")
        path.chmod(0o755)
        return path
