"""BGZF, the gzip of BAM files: a series of blocks that each unpack alone, so that reading can start at any of them."""

import re
from collections.abc import Iterator
from typing import IO

from dasknet.errors import InputError
from dasknet.readers.tables.text import first_bytes
from dasknet.sources.source import Source

END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BLOCK_BYTES = 1 << 16
"""The most that a block holds, packed or not."""
READ_BYTES = 1 << 21
_HEADER = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL)


def cut_off(source: Source) -> InputError:
    return InputError(f"{source}: the BAM file is cut off or damaged. Copy or download it again.")


def is_bgzf(source: Source) -> bool:
    return bool(_HEADER.match(first_bytes(source, len(END), unpack=False)))


def runs(file: IO[bytes], span: slice, size: int, source: Source) -> Iterator[tuple[int, list[bytearray]]]:
    """The contents of runs of blocks, of about `size` bytes unpacked, each with its position in the file.

    They start with the first block that seems to begin in `span`, and go on past it. One starts at the span's end.
    """
    from deflate import DeflateError, gzip_decompress  # It takes a whole block, and is twice as fast as a stream.

    file.seek(start := span.start)
    packed = file.read(READ_BYTES)
    at = first.start() if (first := _HEADER.search(packed)) else 0
    while at < len(packed):
        position, view, contents = start + at, memoryview(packed), list[bytearray]()
        stop = len(packed) - BLOCK_BYTES * (len(packed) == READ_BYTES)
        stop = min(stop, span.stop - start) if position < span.stop else stop
        try:
            while not contents or (at < stop and len(contents) * BLOCK_BYTES < size):
                if not (header := _HEADER.match(packed, at)):
                    raise DeflateError
                begin, at = at, at + int.from_bytes(header[1], "little") + 1
                contents.append(gzip_decompress(view[begin:at], BLOCK_BYTES))
        except (DeflateError, ValueError) as error:
            raise cut_off(source) from error
        yield position, contents
        if len(packed) - at < BLOCK_BYTES:
            file.seek(start := start + at)
            packed, at = file.read(READ_BYTES), 0
