"""Sequence from FASTA (plain, gzip or bgzip) and 2bit files. A genome passes through memory in small pieces.

Bases are bytes: 0 to 3 for A, C, G and T in either case, and 4 for N and the other IUPAC codes.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np
import pandas as pd

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.numerics.arrays import Integers
from dasknet.readers.sequence.chromosomes import chromosome_key, same_chromosomes
from dasknet.sources.source import Source

PIECE_BYTES = 1 << 22
UNKNOWN, NOT_DNA = 4, 5
_LETTERS = dict.fromkeys("NRYSWKMBDHVX.-*", UNKNOWN) | {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3}
_CODES = bytes(_LETTERS.get(chr(byte).upper(), NOT_DNA) for byte in range(256))
_HEADER = re.compile(rb">([^\r\n]*)")
_SPACE = b" \t\r\n"
_TWO_BIT = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}
# The four bases of each byte of a 2bit file, whose order is T, C, A, G, as one word.
_UNPACKED = np.array([3, 1, 0, 2], np.uint8)[np.arange(256)[:, None] >> [6, 4, 2, 0] & 3].view(np.uint32).ravel()

type Pieces = Iterator[tuple[str, int, Integers]]
"""A sequence's name, a position in it, and some bases from there. Each sequence starts with no bases at -1."""


def _first_word(header: bytes) -> str:
    return next(iter(header.decode(errors="replace").split()), "")


def _fasta_pieces(file: IO[bytes], first_bytes: bytes, source: Source) -> Pieces:
    name, position = "", 0
    text = (first_bytes + file.read(PIECE_BYTES)).removeprefix(BOM_UTF8).lstrip()
    if not text.startswith(b">"):
        raise InputError(f"{source}: not a FASTA or 2bit file. FASTA starts with a line such as >chr1.")
    while text:
        if text.rfind(b">") > text.rfind(b"\n"):
            text += file.readline(limits.LINE_BYTES.most)
        start = 0
        while start < len(text):
            if header := _HEADER.match(text, start):
                name, position, start = _first_word(header[1]), 0, header.end()
                yield name, -1, np.empty(0, np.uint8)
            end = following if (following := text.find(b">", start)) >= 0 else len(text)
            bases = text[start:end].translate(_CODES, _SPACE)
            if (bad := bases.find(NOT_DNA)) >= 0:
                letter = chr(text[start:end].translate(None, _SPACE)[bad])
                raise InputError(
                    f"{source}: {name} has {letter!r} at base {position + bad + 1:,}, which is no DNA letter. "
                    "Give a FASTA file of DNA."
                )
            yield name, position, np.frombuffer(bases, np.uint8)
            position, start = position + len(bases), end
        text = file.read(PIECE_BYTES)


def _two_bit_pieces(file: IO[bytes], byte_order: str) -> Pieces:
    """Read in the file's order, so that it may be remote or compressed. py2bit crashes on a file that is cut off."""
    consumed = 4

    def take(count: int) -> bytes:
        nonlocal consumed
        if not 0 <= count < 1 << 30 or len(content := file.read(count)) < count:
            raise EOFError("its 2bit records do not fit it")
        consumed += count
        return content

    def numbers(count: int, size: int = 4) -> Integers:
        return np.frombuffer(take(size * int(count)), f"{byte_order}u{size}").astype(np.int64)

    version, count, _ = numbers(3)
    index = [(_first_word(take(take(1)[0])), int(numbers(1, 8 if version else 4)[0])) for _ in range(count)]
    for name, offset in sorted(index, key=lambda entry: entry[1]):
        take(offset - consumed)
        length, gaps = numbers(2).tolist()
        gap_starts, gap_lengths = numbers(gaps), numbers(gaps)
        numbers(2 * numbers(1)[0] + 1)  # The soft-masked runs, and a reserved word.
        yield name, -1, np.empty(0, np.uint8)
        for position in range(0, length, 4 * PIECE_BYTES):
            size = min(4 * PIECE_BYTES, length - position)
            bases = _UNPACKED[np.frombuffer(take(-(-size // 4)), np.uint8)].view(np.uint8)[:size]
            for start, end in np.clip([gap_starts - position, gap_starts + gap_lengths - position], 0, size).T:
                bases[start:end] = UNKNOWN
            yield name, position, bases


def _pieces(source: Source) -> Pieces:
    if source.frame is not None:
        raise InputError(f"{source}: sequence comes from a FASTA or 2bit file, not from a DataFrame.")
    with source.open() as file:
        magic = file.read(4)
        yield from _two_bit_pieces(file, _TWO_BIT[magic]) if magic in _TWO_BIT else _fasta_pieces(file, magic, source)


def read_sequences(source: Source, longest: int) -> tuple[list[str], Integers, Integers]:
    """The names of a FASTA file's records, their bases end to end, and where each starts, with the total last."""
    names, offsets, bases = [], [], bytearray()
    for name, position, piece in _pieces(source):
        if position < 0:
            names.append(name)
            offsets.append(len(bases))
        if position + len(piece) > longest:
            raise InputError(
                f"{source}: {name} is over {longest:,} bases long, which is no promoter. "
                "Give a genome as --genome, with --annotation."
            )
        bases += piece.data
        limits.SCANNED_BASES.check(len(bases), source)
        limits.GENES.check(len(names), source)
    return names, np.frombuffer(bases, np.uint8), np.array([*offsets, len(bases)])


def _stream(
    source: Source, regions: pd.DataFrame, key: Callable[[str], str | None], genome_key: Callable[[str], str]
) -> tuple[dict[str, int], Integers, Integers]:
    """Fill each region as the chromosome goes by whose `genome_key` is the `key` of the region's chromosome."""
    starts, ends = regions["start"].to_numpy(), regions["end"].to_numpy()
    offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    bases = np.full(offsets[-1], UNKNOWN, np.uint8)
    keys = regions["chrom"].map({name: key(name) for name in regions["chrom"].unique()})
    rows_of, sizes = keys.groupby(keys.to_numpy()).indices, {}
    for name, position, piece in _pieces(source):
        if position < 0 and name in sizes:
            raise InputError(f"{source}: two sequences are called {name}. Remove or rename one.")
        sizes[name] = reached = max(position, 0) + len(piece)
        if len(piece) and (rows := rows_of.get(genome_key(name))) is not None:
            rows = rows[(starts[rows] < reached) & (ends[rows] > position)]
            first, last = np.maximum(starts[rows], position), np.minimum(ends[rows], reached)
            for to, start, end in zip(offsets[rows] + first - starts[rows], first, last, strict=True):
                bases[to : to + end - start] = piece[start - position : end - position]
    return sizes, bases, offsets


def read_regions(source: Source, regions: pd.DataFrame) -> tuple[dict[str, int], Integers, Integers]:
    """The genome's chromosome sizes, the bases of `regions` (chrom, start, end) end to end, and where each starts.

    Whatever the genome does not have is read as N. Its names are known only once the file has gone by, so it is read
    a second time in the rare case that they match the regions' otherwise than their spelling suggested.
    """
    sizes, bases, offsets = _stream(source, regions, chromosome_key, chromosome_key)
    matches = same_chromosomes(regions["chrom"].unique(), sizes)
    is_ambiguous = len(set(map(chromosome_key, sizes))) < len(sizes)
    if is_ambiguous or any(chromosome_key(ours) != chromosome_key(theirs) for ours, theirs in matches.items()):
        return _stream(source, regions, matches.get, str)
    return sizes, bases, offsets
