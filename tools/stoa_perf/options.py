"""Types for command-line values."""

import math
import re
from argparse import ArgumentTypeError


def count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a whole number of at least 1")
    return int(text)


def counts(text: str) -> list[int]:
    return sorted({count(word) for word in text.split(",")})


def amount(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ArgumentTypeError(f"'{text}' is not a number of at least 0")
    return value


def percent(text: str) -> float:
    """5 or 5% as 0.05."""
    return amount(text.removesuffix("%")) / 100


def size(text: str) -> float:
    """2G, 2GiB or 512M in bytes. A bare number counts GiB."""
    match = re.fullmatch(r"(.*?) ?(?:([KMGT])(?:I?B)?)?", text.strip().upper())
    if not match or not (value := amount(match[1])):
        raise ArgumentTypeError(f"'{text}' is not a size such as 2G")
    return value * math.pow(1024, 1 + "KMGT".index(match[2] or "G"))


def names(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]
