"""Settings for saboteur.c."""

from harness import preload


def sabotage(send, delay_ms=None):
    """The environment in which rank 1's send number `send` is late, or lost."""
    env = {**preload("faults", "saboteur"), "SABOTAGE_SEND": send}
    return env if delay_ms is None else {**env, "SABOTAGE_MS": delay_ms}
