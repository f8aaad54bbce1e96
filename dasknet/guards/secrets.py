"""Keeping credentials out of messages: a library's error may quote a key, a signed request or an address."""

import os
import re

_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_SHORTEST = 8  # Anything shorter is a stand-in, and may be part of an ordinary word.
_IN_REQUEST = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?:(?<=Credential=)|(?<=Signature=)|(?<=Token=))[^&\s,'\"]+")


def redacted(text: str) -> str:
    """The text without credentials.

    >>> redacted("https://me:word@host/x?X-Amz-Signature=abc&y=1")
    'https://***@host/x?X-Amz-Signature=***&y=1'
    """
    for name in _VARIABLES:
        if len(secret := os.environ.get(name, "")) >= _SHORTEST:
            text = text.replace(secret, "***")
    return _IN_REQUEST.sub("***", text)
