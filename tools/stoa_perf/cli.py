"""The command line: one module a command, each with add_arguments() and run()."""

import argparse
import io
import os
import signal
import sys
import traceback
from collections.abc import Callable

from stoa_perf import places
from stoa_perf.commands import (
    ab,
    accept,
    compare,
    explain,
    history,
    report,
    scale,
    sweep,
    ticket,
    traffic,
)
from stoa_perf.exits import Exit, Failure
from stoa_perf.text import printable

COMMANDS = {
    "accept": accept,
    "ab": ab,
    "compare": compare,
    "scale": scale,
    "sweep": sweep,
    "explain": explain,
    "report": report,
    "history": history,
    "traffic": traffic,
    "ticket": ticket,
}
EXITS = (
    "exit status: 0 pass, 1 slower, 2 bad usage or a failed run, 3 wrong answer, 4 not comparable, "
    "5 inconclusive under --require-verdict"
)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="stoa-perf", description="Times Stoa and reads its reports.", epilog=EXITS
    )
    version = places.version() if "--version" in words else ""  # in a checkout, this runs git
    parser.add_argument("--version", action="version", version=f"stoa-perf {version}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about, description=about, epilog=EXITS)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
        if words[:1] == [name]:  # so that flags may stand between a deck and its overrides
            return command.parse_intermixed_args(words[1:])
    return parser.parse_args(words)


def guarded(
    name: str, run: Callable[[argparse.Namespace], Exit], arguments: argparse.Namespace
) -> int:
    """Runs a command, and turns whatever ends it into a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    # A cancelled job must take its runs with it, as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        status = int(run(arguments))
        sys.stdout.flush()
        return status
    except Failure as failure:
        print(f"{name}: error: {printable(str(failure))}", file=sys.stderr)
        return failure.status
    except KeyboardInterrupt:
        print(f"\n{name}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"{name}: error: {error.filename}: {error.strerror}", file=sys.stderr)
    except Exception:  # Python's own status, 1, would read as "slower"
        traceback.print_exc()
    return Exit.USAGE


def main() -> int:
    arguments = parse(sys.argv[1:])
    return guarded("stoa-perf", arguments.run, arguments)
