"""A whole file as bytes or as text, within the stated limits."""

from collections.abc import Iterator
from typing import cast

from dasknet.errors import InputError
from dasknet.guards import limits, memory
from dasknet.sources.source import Source

ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
"""In order of preference, for a file without a byte-order mark."""
PIECE_BYTES = 1 << 22
UNMEASURED_BYTES = 1 << 28
_COPIES = 2.5
"""The bytes, their text, and the columns made of it."""


def _pieces(source: Source) -> Iterator[bytes]:
    size = line = 0
    limits.TABLE_BYTES.check(source.size, source)
    memory.require(_COPIES * source.size, f"Reading {source}")
    with source.open() as file:
        while piece := file.read(PIECE_BYTES):
            size += len(piece)
            end = max(piece.rfind(b"\n"), piece.rfind(b"\r"))
            line = line + len(piece) if end < 0 else len(piece) - end
            limits.TABLE_BYTES.check(size, source)
            limits.LINE_BYTES.check(line, source)
            memory.require(_COPIES * size, f"Reading the first {memory.gigabytes(size)} of {source}")
            yield piece


def first_bytes(source: Source, count: int, unpack: bool = True) -> bytes:
    """What tells a file's format. A DataFrame has none."""
    if source.frame is not None:
        return b""
    with source.open(unpack) as file:
        return file.read(count)


def read_bytes(source: Source) -> bytearray:
    """The unpacked content. A file that unpacks to far more than its size is measured before it is held."""
    content, pieces = bytearray(), _pieces(source)
    for piece in pieces:
        content += piece
        if len(content) > UNMEASURED_BYTES and len(content) > 20 * source.size:
            break
    else:
        return content
    for _ in pieces:
        pass
    content.clear()
    for piece in _pieces(source):
        content += piece
    return content


def read_text(source: Source) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with every line ending as a line feed."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(cast(bytes, read_bytes(source)), user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text[:PIECE_BYTES]:
        raise InputError(f"{source}: not a text file. Save it as tab- or comma-separated text in UTF-8.")
    start = text[:1000].lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<?xml", "<head>", "<body")):
        raise InputError(f"{source}: a web page (HTML or XML), not data. The download probably failed; get it again.")
    if not text or text.isspace():
        raise InputError(f"{source}: the file is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
