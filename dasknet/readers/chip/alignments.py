"""Alignments in BAM and SAM, streamed as arrays of the few fields that peak calling needs."""

import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.numerics.arrays import Array, Integers
from dasknet.numerics.compiled import inlined, kernel
from dasknet.sources.source import Source

BAM = b"BAM\x01"
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BUFFER_BYTES = 1 << 22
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


def _cut_off(source: Source) -> InputError:
    return InputError(f"{source}: the BAM file is cut off or damaged. Copy or download it again.")


def check_bam_end(source: Source) -> None:
    """A BAM file that was cut between two blocks unpacks without a fault, but lacks its last, empty block."""
    with source.open(unpack=False) as file:
        is_packed = file.read(len(BAM)) != BAM
        file.seek(max(source.size - len(BGZF_END), 0))
        if is_packed and file.read() != BGZF_END:
            raise _cut_off(source)


def read_bam_header(file: IO[bytes], source: Source) -> dict[str, int]:
    """The chromosomes and their lengths. The file is left at its first alignment."""

    def take(count: int) -> bytes:
        if not 0 <= count <= 1 << 30 or len(content := file.read(count)) < count:
            raise _cut_off(source)
        return content

    def number() -> int:
        return int(struct.unpack("<i", take(4))[0])

    take(len(BAM))
    take(number())
    count = number()
    sizes = {take(number())[:-1].decode(errors="replace"): number() for _ in range(count)}
    if len(sizes) != count:
        raise _cut_off(source)
    return sizes


@inlined
def _int32(data: Array, at: int) -> int:
    return np.int32(data[at] | data[at + 1] << 8 | data[at + 2] << 16 | data[at + 3] << 24)  # type: ignore[return-value]


@kernel
def _unpack(data: Array, fields: Array) -> tuple[int, int]:
    """Put the whole records of `data` in the columns of `fields`; return their number (-1 if damaged) and bytes."""
    count = at = 0
    while at + _FIXED_BYTES <= len(data):
        size = 4 + _int32(data, at)
        cigar = at + _FIXED_BYTES + np.int64(data[at + 12])
        operations = _int32(data, at + 16) & 0xFFFF
        if cigar + 4 * operations > at + size:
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


def bam_alignments(source: Source, batch: int = 1 << 19) -> Iterator[Alignments]:
    """The file's alignments, about `batch` at a time. Names, sequences and tags are stepped over, never decoded."""
    with source.open() as file:
        chromosomes = len(read_bam_header(file, source))
        buffer, held, is_read = np.empty(limits.LINE_BYTES.most, np.uint8), 0, False
        while not is_read:
            fields, filled = np.empty((len(Alignments._fields), batch + len(buffer) // _FIXED_BYTES), np.int32), 0
            while filled < batch and not is_read:
                added = file.readinto(buffer[held : held + BUFFER_BYTES].data)  # type: ignore[attr-defined]
                count, used = _unpack(buffer[: held + added], fields[:, filled:])
                held, filled, is_read = held + added - used, filled + count, not added
                if count < 0 or (is_read and held):
                    raise _cut_off(source)
                buffer[:held] = buffer[used : used + held]
            if (fields[0, :filled] >= chromosomes).any():
                raise _cut_off(source)
            yield Alignments(*fields[:, :filled])
