"""Exit statuses, and the error that carries one."""

from enum import IntEnum


class Exit(IntEnum):
    PASS = 0
    SLOWER = 1
    USAGE = 2
    WRONG_ANSWER = 3
    NOT_COMPARABLE = 4
    INCONCLUSIVE = 5


class Failure(Exception):
    """Ends the command with a message."""

    def __init__(self, message: str, status: Exit = Exit.USAGE) -> None:
        super().__init__(message)
        self.status = status
