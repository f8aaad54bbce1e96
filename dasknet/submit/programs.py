"""Calling a cluster's own programs. No shell is involved, so users' text stays text."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from dasknet.errors import InputError
from dasknet.guards.secrets import redacted

_FILTERS = ("SQUEUE_", "SCANCEL_")
"""Variables such as SQUEUE_STATES, with which a user's shell narrows the jobs that Slurm's programs see."""


def call(words: Sequence[str], stdin: str = "", environment: Mapping[str, str] | None = None) -> str:
    """A program's output. Its refusal is an `InputError` in its own words."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_FILTERS)}
    variables |= environment or {}
    try:
        done = subprocess.run(words, input=stdin, capture_output=True, text=True, errors="replace", env=variables)
    except FileNotFoundError:
        raise InputError(f"{words[0]} is not on PATH. Use a machine that can run it, such as a login node.") from None
    if done.returncode:
        raise InputError(f"{words[0]} failed: {redacted(done.stderr.strip())}")
    return done.stdout
