"""A variant of a study: other keys, variables, launcher or build, under a name."""

import argparse
import re
import shlex
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variant:
    name: str = "as given"
    overrides: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # NAME=value
    stoa: str = ""
    launcher: str = ""
    digest: str = ""  # of its own stoa

    def answer(self) -> tuple[str, ...]:
        """Equal for variants that must give one state_hash."""
        return self.digest, *(o for o in self.overrides if not o.startswith("stoa/comm/"))

    def describe(self) -> str:
        own = [f"{key}={value}" for key in ("stoa", "launcher") if (value := getattr(self, key))]
        return shlex.join([*own, *self.variables, *self.overrides])


def parse(text: str) -> Variant:
    """'NAME: block/key=value VARIABLE=value stoa=PATH launcher=TEMPLATE'."""
    # A name may hold a colon, as in "2:1 balance: ...", if the one that ends it has a space after.
    parts = re.fullmatch(r"(.*?):(\s.*|)", text, re.S) or re.fullmatch(r"([^=]*?):(.*)", text, re.S)
    if not parts or not parts[1].strip():
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form 'NAME: block/key=value ...'")
    try:
        words = shlex.split(parts[2])
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from None
    overrides, variables, own = [], [], {}
    for word in words:
        key, equals, value = word.partition("=")
        if equals and "/" in key:
            overrides.append(word)
        elif equals and key in ("stoa", "launcher"):
            own[key] = value
        elif equals and re.fullmatch(r"[A-Z_]\w*", key, re.ASCII):
            variables.append(word)
        else:
            raise argparse.ArgumentTypeError(
                f"'{word}' is not block/key=value, VARIABLE=value, stoa=PATH or launcher=TEMPLATE"
            )
    return Variant(parts[1].strip(), overrides, variables, **own)
