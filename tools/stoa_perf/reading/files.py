"""Files as the user names them: reports, probe files or logs, told apart by their content."""

from pathlib import Path

from stoa_perf.exits import Failure
from stoa_perf.reading import parthenon_log
from stoa_perf.reading.documents import Node, parse_document, read_text
from stoa_perf.reading.parthenon_log import Log


def split_nodes(word: str) -> tuple[Path, int | None]:
    """FILE, or FILE=NODES."""
    name, equals, count = word.rpartition("=")
    if not equals or Path(word).exists():
        return Path(word), None
    if not count.isdecimal() or int(count) < 1:
        raise Failure(f"'{word}' is neither a file nor FILE=NODES, with a whole number of nodes")
    return Path(name).expanduser(), int(count)


def read_file(path: Path, nodes: int | None = None) -> Node | list[Log]:
    """Reads it once, so that it may be a pipe."""
    text = read_text(path)
    if path.suffix == ".json" or text.lstrip().startswith("{"):
        return parse_document(text, path)
    return parthenon_log.parse(text, path, nodes)


def read_files(words: list[str]) -> tuple[list[Node], list[Log]]:
    found = [read_file(*split_nodes(word)) for word in words]
    logs = [log for one in found if isinstance(one, list) for log in one]
    return [one for one in found if isinstance(one, Node)], logs


def read_repeats(path: Path) -> tuple[list[Node], list[Log]]:
    """One file, or a folder's reports, or else its logs. A restart continues the run before it."""
    files = [path]
    if path.is_dir():
        others = (file for file in sorted(path.iterdir()) if file.is_file())
        files = sorted(path.glob("*.json")) or [f for f in others if "wsec_step=" in read_text(f)]
    if not files:
        raise Failure(f"{path} holds no .json reports and no logs")
    documents, logs = read_files([str(file) for file in files])
    return documents, parthenon_log.joined(logs)
