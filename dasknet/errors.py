"""The two failures that users see, and help in wording them."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsInt


class InputError(ValueError):
    """Bad input or usage. The message names the file, the cause and the way out. Exit status 2."""


class RunError(RuntimeError):
    """A failure while running on good input. Finished work is kept. Exit status 1."""


def listed(names: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """Name a few things in a message.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    words = [str(name) for name in names]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return separator.join(words[:most]) + rest


def counted(count: SupportsInt, noun: str) -> str:
    """
    >>> counted(1, "gene"), counted(1200, "gene")
    ('1 gene', '1,200 genes')
    """
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word, or nothing if no known word is near."""
    near = get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]}?" if near else ""
