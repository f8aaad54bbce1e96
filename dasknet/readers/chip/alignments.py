"""Alignments in BAM and SAM, streamed as arrays of the few fields that peak calling needs."""

import struct
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from dasknet.guards import limits
from dasknet.numerics.arrays import Array, Integers
from dasknet.numerics.compiled import inlined, kernel
from dasknet.readers.chip import bgzf
from dasknet.readers.chip.bgzf import cut_off
from dasknet.sources.source import Source

BAM = b"BAM\x01"
BUFFER_BYTES = 1 << 20
BATCH = 1 << 17
"""Alignments at a time. Their arrays stay in the processor's cache."""
_SOUND_RECORDS = 4
_FIXED_BYTES = 36
_ON_REFERENCE = 0b110001101  # The CIGAR operations M, D, N, = and X.


class Alignments(NamedTuple):
    """`chrom` is a position in the file's list of chromosomes; `template` is SAM's TLEN."""

    chrom: Integers
    start: Integers
    end: Integers
    flag: Integers
    mapq: Integers
    template: Integers


class Border(NamedTuple):
    """Where a record starts: so many unpacked bytes from the start of the block at a position in the file."""

    block: int
    offset: int


def check_bam_end(source: Source) -> None:
    """A BAM file that was cut between two blocks unpacks without a fault, but lacks its last, empty block."""
    with source.open(unpack=False) as file:
        is_packed = file.read(len(BAM)) != BAM
        file.seek(max(source.size - len(bgzf.END), 0))
        if is_packed and file.read() != bgzf.END:
            raise cut_off(source)


def read_bam_header(file: IO[bytes], source: Source) -> dict[str, int]:
    """The chromosomes and their lengths. The file is left at its first alignment."""

    def take(count: int) -> bytes:
        if not 0 <= count <= 1 << 30 or len(content := file.read(count)) < count:
            raise cut_off(source)
        return content

    def number() -> int:
        return int(struct.unpack("<i", take(4))[0])

    take(len(BAM))
    take(number())
    count = number()
    sizes = {take(number())[:-1].decode(errors="replace"): number() for _ in range(count)}
    if len(sizes) != count:
        raise cut_off(source)
    return sizes


@inlined
def _int32(data: Array, at: int) -> int:
    """Unsigned positions need no test for a negative index, so that the four bytes are loaded as one."""
    value = np.uint32(0)
    for byte in range(4):
        value |= np.uint32(data[np.uint64(at) + np.uint64(byte)]) << np.uint32(8 * byte)
    return np.int32(value)  # type: ignore[return-value]


@kernel
def _unpack(data: Array, at: int, stop: int, chromosomes: int, fields: Array) -> tuple[int, int]:
    """Put the whole records that start from `at` to `stop` in the columns of `fields`.

    Returns their number, or -1 if one is damaged, and where the next starts.
    """
    count = 0
    while at < stop and at + _FIXED_BYTES <= len(data):
        size = 4 + _int32(data, at)
        cigar = at + _FIXED_BYTES + np.int64(data[at + 12])
        operations = _int32(data, at + 16) & 0xFFFF
        if cigar + 4 * operations > at + size or _int32(data, at + 4) >= chromosomes:
            return -1, at
        if at + size > len(data):
            break
        span = 0
        for number in range(operations):
            operation = _int32(data, int(cigar + 4 * number))
            span += (operation >> 4) * (_ON_REFERENCE >> (operation & 15) & 1)
        fields[0, count] = _int32(data, at + 4)
        fields[1, count] = _int32(data, at + 8)
        fields[2, count] = fields[1, count] + max(span, 1)
        fields[3, count] = _int32(data, at + 16) >> 16 & 0xFFFF
        fields[4, count] = data[at + 13]
        fields[5, count] = _int32(data, at + 32)
        count += 1
        at += size
    return count, at


@kernel
def _first_record(data: Array, chromosomes: int) -> int:
    """The first byte from which several records in a row look sound, or -1."""
    for first in range(len(data)):
        at, sound = first, 0
        while sound < _SOUND_RECORDS and at + _FIXED_BYTES + 256 <= len(data):
            name, bases = np.int64(data[at + 12]), np.int64(_int32(data, at + 20))
            least = _FIXED_BYTES + name + 4 * (_int32(data, at + 16) & 0xFFFF) + (bases + 1) // 2 + bases
            size = 4 + np.int64(_int32(data, at))
            are_placed = -1 <= _int32(data, at + 4) < chromosomes and -1 <= _int32(data, at + 24) < chromosomes
            if not (are_placed and bases >= 0 and name and not data[at + _FIXED_BYTES + name - 1] and least <= size):
                break
            at, sound = at + int(size), sound + 1
        if sound == _SOUND_RECORDS:
            return first
    return -1


def _pieces(source: Source, span: slice) -> Iterator[tuple[int, Sequence[bytes | bytearray]]]:
    """The unpacked file from `span` on, in runs of blocks, each with its position. One starts at the span's end."""
    if not bgzf.is_bgzf(source):
        with source.open() as file:
            yield from ((0, [piece]) for piece in iter(lambda: file.read(BUFFER_BYTES), b""))
        return
    with source.open(unpack=False) as file:
        yield from bgzf.runs(file, span, BUFFER_BYTES, source)


class BamPart:
    """The alignments that start in the blocks that begin in a `span` of a BAM file's bytes.

    Names, sequences and tags are stepped over, never decoded. Nothing marks where a record starts, so a part in the
    middle guesses. The guess was right if its `first` is the `after` of the part before; both are set by reading.
    """

    def __init__(self, source: Source, span: slice) -> None:
        self._source, self._span = source, span
        self.first = self.after = Border(0, 0)

    def __iter__(self) -> Iterator[Alignments]:
        source, span = self._source, self._span
        with source.open() as file:
            chromosomes = len(read_bam_header(file, source))
            at = -1 if span.start else file.tell()
        held, own, next_block = b"", 0, source.size  # `at` and `own`, the end of the span, count from `held`'s start.
        fields, filled = np.empty((len(Alignments._fields), 0), np.int32), 0
        for position, contents in _pieces(source, span):
            if position >= span.stop:
                next_block = min(next_block, position)
                if at >= max(own, 0):
                    break
            data = np.frombuffer(held := b"".join([held, *contents]), np.uint8)
            own = len(data) if position < span.stop else own
            if at < 0:
                self.first = Border(position, at := _first_record(data, chromosomes))
            if filled + len(data) // _FIXED_BYTES > fields.shape[1]:
                yield Alignments(*fields[:, :filled])
                fields, filled = np.empty((len(fields), BATCH + len(data) // _FIXED_BYTES), np.int32), 0
            count, at = _unpack(data, at, own, chromosomes, fields[:, filled:]) if at >= 0 else (-1, at)
            used = min(at, len(data))
            held, at, own, filled = held[used:], at - used, own - used, filled + count
            if count < 0 or len(held) > limits.LINE_BYTES.most:
                raise cut_off(source)
        if at < own:
            raise cut_off(source)
        self.after = Border(next_block, at - own)
        yield Alignments(*fields[:, :filled])
