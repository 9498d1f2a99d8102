"""Reading JSON that may be missing, cut short or of another version, and writing whole files."""

import csv
import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stoa_perf.exits import Failure

SCHEMA = 1


@dataclass(frozen=True)
class Node:
    """A place in a JSON file. Asking for what is not there names the file and the field."""

    value: Any
    file: Path
    place: str = ""

    def fault(self, wanted: str) -> Failure:
        cause = "is missing" if self.value is None else f"is not {wanted}"
        return Failure(f"{self.file} is not a whole Stoa report: '{self.place}' {cause}")

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Node":
        if self and not isinstance(self.value, dict):
            raise self.fault("an object")
        return Node((self.value or {}).get(key), self.file, f"{self.place}.{key}".lstrip("."))

    def members(self) -> dict[str, "Node"]:
        """Empty where the field is absent, as items() is."""
        if self and not isinstance(self.value, dict):
            raise self.fault("an object")
        return {key: self[key] for key in self.value or {}}

    def items(self) -> list["Node"]:
        if self and not isinstance(self.value, list):
            raise self.fault("a list")
        return [Node(v, self.file, f"{self.place}[{i}]") for i, v in enumerate(self.value or [])]

    def real(self) -> float:
        if type(self.value) not in (int, float) or not -math.inf < self.value < math.inf:
            raise self.fault("a number")
        return float(self.value)

    def integer(self) -> int:
        self.real()
        return int(self.value)

    def reals(self) -> list[float]:
        """Quick for a column of a million cycles."""
        numbers = isinstance(self.value, list) and set(map(type, self.value)) <= {int, float}
        if numbers and math.isfinite(sum(self.value)):
            return list(self.value)
        return [item.real() for item in self.items()]

    def text(self) -> str:
        return str(self.value) if self else ""

    def dumps(self) -> str:
        return json.dumps(self.value, indent=1) + "\n"

    def texts(self) -> list[str]:
        return [item.text() for item in self.items()]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from None


def refuse_binary(path: Path, text: str) -> None:
    if "\0" in text:
        raise Failure(
            f"{path} holds NUL bytes: it is compressed, binary or UTF-16. Unpack it, or convert it "
            "with `iconv -f UTF-16 -t UTF-8`"
        )


def read_document(path: Path) -> Node:
    return parse_document(read_text(path), path)


def parse_document(text: str, path: Path) -> Node:
    refuse_binary(path, text)
    if not text.strip():
        raise Failure(f"{path} is empty")
    if not text.lstrip().startswith("{"):
        raise Failure(f"{path} is not a Stoa report: it is not a JSON object")
    try:
        root = Node(json.loads(text), path)
    except json.JSONDecodeError as error:
        raise Failure(f"{path} is cut short or damaged at line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise Failure(f"{path} is damaged") from None
    schema = root["schema"].integer()
    if schema != SCHEMA:
        cure = ": use the stoa-perf of the Stoa that wrote it" if schema > SCHEMA else ""
        age = "newer" if schema > SCHEMA else "unknown"
        raise Failure(f"{path} has the {age} schema {schema}, and this tool reads {SCHEMA}{cure}")
    return root


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace")


def write_csv(path: Path, rows: Iterable[Iterable[str | float]]) -> None:
    """A spreadsheet would run text that begins like a formula, so that gets an apostrophe."""

    def cell(value: str | float) -> str:
        if not isinstance(value, str):
            return str(value) if isinstance(value, int) else f"{value:.6g}"
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + value

    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        csv.writer(file).writerows(map(cell, row) for row in rows)
