"""Runs programs, and turns their failures into exceptions that say why."""

import subprocess
from collections.abc import Mapping
from typing import IO


class Failure(Exception):
    """A measurement could not be made. The others go on."""


class Unavailable(Exception):
    """A peer is not installed. The message says how to get it."""


def run(
    *command: object,
    env: Mapping[str, str] | None = None,
    stdout: int | IO[str] = subprocess.PIPE,
    timeout: float | None = None,
) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, env=env, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as trouble:
        raise Failure(trouble) from None
    if done.returncode != 0:
        cause = " ".join(done.stderr.strip().splitlines()[-2:])
        raise Failure(f"{' '.join(words)} ended with status {done.returncode}: {cause}")
    return done.stdout or ""
