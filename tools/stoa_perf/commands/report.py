"""Write one self-contained HTML page from reports of stoa and stoa-probe, and from logs."""

import argparse
from pathlib import Path

from stoa_perf.drawing import log_results, markup, page, probe, side_by_side
from stoa_perf.exits import Exit, Failure
from stoa_perf.judging import log_series
from stoa_perf.reading.documents import write_text
from stoa_perf.reading.files import read_files, split_nodes
from stoa_perf.reading.reports import Report, is_probe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a report, LOG or LOG=NODES")
    parser.add_argument(
        "--out", "-o", type=Path, metavar="FILE", help="default: the first file's name, as .html"
    )


def run(arguments: argparse.Namespace) -> Exit:
    roots, logs = read_files(arguments.files)
    reports = [Report(root) for root in roots if not is_probe(root)]
    articles = [side_by_side.article(reports)] if len(reports) > 1 else []
    if log_series.is_series(logs):
        articles.append(log_results.series_article(log_series.gather(logs)))
    elif len(logs) > 1:
        articles.append(log_results.overview_article(logs))
    articles += map(page.run_article, reports)
    articles += [log_results.article(log, log_results.label(log, logs)) for log in logs]
    articles += map(probe.article, filter(is_probe, roots))
    files = [split_nodes(word)[0] for word in arguments.files]
    path: Path = arguments.out or files[0].with_suffix(".html")
    if path.exists() and any(path.samefile(file) for file in files):
        raise Failure(f"the page would overwrite {path}")
    write_text(path, markup.document(f"Stoa: {files[0].stem}", articles))
    print(f"Wrote {path}")
    return Exit.PASS
