"""BGZF, the gzip of BAM files: a series of blocks that each unpack alone, so that reading can start at any of them."""

import re
from collections.abc import Iterator
from typing import IO

from dasknet.errors import InputError
from dasknet.sources.source import Source

END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BLOCK_BYTES = 1 << 16
"""The most that a block holds, packed or not."""
READ_BYTES = 1 << 22
_HEADER = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL)


def cut_off(source: Source) -> InputError:
    return InputError(f"{source}: the BAM file is cut off or damaged. Copy or download it again.")


def is_bgzf(source: Source) -> bool:
    with source.open(unpack=False) as file:
        return bool(_HEADER.match(file.read(len(END))))


def blocks(file: IO[bytes], start: int, source: Source) -> Iterator[tuple[int, bytearray]]:
    """The position and content of each block, from the first that seems to begin at or after byte `start`."""
    import deflate  # libdeflate takes a whole block at once, and is then nearly twice as fast as a stream.

    file.seek(start)
    packed = file.read(max(READ_BYTES, 2 * BLOCK_BYTES))
    at = first.start() if (first := _HEADER.search(packed)) else 0
    while at < len(packed):
        if not (header := _HEADER.match(packed, at)):
            raise cut_off(source)
        end = at + int.from_bytes(header[1], "little") + 1
        try:
            content = deflate.gzip_decompress(memoryview(packed)[at:end], BLOCK_BYTES)
        except (deflate.DeflateError, ValueError) as error:
            raise cut_off(source) from error
        yield start + at, content
        at = end
        if len(packed) - at < BLOCK_BYTES:
            file.seek(start := start + at)
            packed, at = file.read(max(READ_BYTES, BLOCK_BYTES)), 0
