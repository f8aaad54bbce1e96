"""Sequence from FASTA (plain, gzip or bgzip) and 2bit files. A genome passes through memory in small pieces.

Bases are bytes: 0 to 3 for A, C, G and T in either case, and 4 for N and the other IUPAC codes.
"""

import re
import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np
import pandas as pd

from dasknet.arrays import Integers
from dasknet.errors import InputError
from dasknet.readers.chromosomes import chromosome_key, same_chromosomes
from dasknet.source import Source

PIECE_BYTES = 1 << 22
UNKNOWN, NOT_DNA = 4, 5
_LETTERS = dict.fromkeys("NRYSWKMBDHVX.-*", UNKNOWN) | {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3}
_CODES = bytes(_LETTERS.get(chr(byte).upper(), NOT_DNA) for byte in range(256))
_SPACE = b" \t\r\n"
_TWO_BIT = (b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43")


def _first_word(header: str) -> str:
    return next(iter(header.split()), "")


def fasta_pieces(source: Source) -> Iterator[tuple[str, int, Integers]]:
    """Each record's name, a position in it, and the bases from there. A record starts with no bases at -1."""
    name, position = None, 0
    with source.open() as file:
        text = file.read(PIECE_BYTES).removeprefix(BOM_UTF8).lstrip()
        if not text.startswith(b">"):
            raise InputError(f"{source}: not a FASTA or 2bit file. FASTA starts with a line such as >chr1.")
        while text:
            if text.rfind(b">") > text.rfind(b"\n"):
                text += file.readline()
            start = 0
            while start < len(text):
                if header := re.compile(rb">([^\r\n]*)").match(text, start):
                    name, position, start = _first_word(header[1].decode(errors="replace")), 0, header.end()
                    yield name, -1, np.empty(0, np.uint8)
                end = following if (following := text.find(b">", start)) >= 0 else len(text)
                bases = text[start:end].translate(_CODES, _SPACE)
                if (bad := bases.find(NOT_DNA)) >= 0:
                    letter = chr(text[start:end].translate(None, _SPACE)[bad])
                    raise InputError(
                        f"{source}: {name} has {letter!r} at base {position + bad + 1:,}, which is no DNA letter. "
                        "Give a FASTA file of DNA."
                    )
                yield str(name), position, np.frombuffer(bases, np.uint8)
                position, start = position + len(bases), end
            text = file.read(PIECE_BYTES)


def read_sequences(source: Source, longest: int) -> tuple[list[str], Integers, Integers]:
    """The names of a FASTA file's records, their bases end to end, and where each starts, with the total last."""
    names, offsets, bases = [], [], bytearray()
    for name, position, piece in fasta_pieces(source):
        if position < 0:
            names.append(name)
            offsets.append(len(bases))
        if position + len(piece) > longest:
            raise InputError(
                f"{source}: {name} is over {longest:,} bases long, which is no promoter. "
                "Give a genome as --genome, with --annotation."
            )
        bases += piece.data
    return names, np.frombuffer(bases, np.uint8), np.array([*offsets, len(bases)])


class _Cutting:
    """The bases of some regions, filled in as the genome goes by."""

    def __init__(self, source: Source, regions: pd.DataFrame) -> None:
        self.source, self.chroms = source, regions["chrom"]
        self.starts, self.ends = regions["start"].to_numpy(), regions["end"].to_numpy()
        self.offsets = np.concatenate([[0], np.cumsum(self.ends - self.starts)])
        self.bases = np.full(self.offsets[-1], UNKNOWN, np.uint8)

    def rows(self, key: Callable[[str], str | None]) -> dict[str, Integers]:
        """The regions of each chromosome, by a key of its name. Those whose key is `None` are left out."""
        keys = self.chroms.map({name: key(name) for name in self.chroms.unique()})
        return dict(keys.groupby(keys.to_numpy()).indices)

    def fill(self, row: int, position: int, bases: Integers) -> None:
        """Copy what a region has of `bases`, which start at `position` on its chromosome."""
        start, end = max(self.starts[row], position), min(self.ends[row], position + len(bases))
        to = self.offsets[row] + start - self.starts[row]
        self.bases[to : to + end - start] = bases[start - position : end - position]

    def stream(self, rows_of: Callable[[str], Integers | None]) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for name, position, bases in fasta_pieces(self.source):
            if position < 0 and name in sizes:
                raise InputError(f"{self.source}: two sequences are called {name}. Remove or rename one.")
            sizes[name] = max(position, 0) + len(bases)
            if len(bases) and (rows := rows_of(name)) is not None:
                for row in rows[(self.starts[rows] < sizes[name]) & (self.ends[rows] > position)].tolist():
                    self.fill(row, position, bases)
        return sizes

    def from_fasta(self) -> dict[str, int]:
        """Names are known only once the file has gone by. Where their spelling misled, it is read a second time."""
        by_key = self.rows(chromosome_key)
        sizes = self.stream(lambda name: by_key.get(chromosome_key(name)))
        matches = same_chromosomes(self.chroms.unique(), sizes)
        keys = [chromosome_key(name) for name in sizes]
        if len(set(keys)) < len(keys) or any(chromosome_key(a) != chromosome_key(b) for a, b in matches.items()):
            self.bases[:] = UNKNOWN
            self.stream(self.rows(matches.get).get)
        return sizes

    def from_two_bit(self) -> dict[str, int]:
        import py2bit  # type: ignore[import-not-found]

        with ExitStack() as stack:
            path = self.source.location
            if self.source.path.protocol or not _is_two_bit(self.source, unpack=False):
                copy = stack.enter_context(tempfile.NamedTemporaryFile())  # py2bit maps a local file.
                shutil.copyfileobj(stack.enter_context(self.source.open()), copy)
                copy.flush()
                path = copy.name
            try:
                genome = stack.enter_context(py2bit.open(path))
                names = {_first_word(name): name for name in genome.chroms()}
                sizes = {name: int(genome.chroms(whole)) for name, whole in names.items()}
                for name, rows in self.rows(same_chromosomes(self.chroms.unique(), sizes).get).items():
                    for row in rows.tolist():
                        if (start := int(self.starts[row])) < (end := min(int(self.ends[row]), sizes[name])):
                            text = genome.sequence(names[name], start, end).encode()
                            self.fill(row, start, np.frombuffer(text.translate(_CODES), np.uint8))
            except RuntimeError as error:
                raise InputError(f"{self.source}: the 2bit file is cut off or damaged. Download it again.") from error
        return sizes


def _is_two_bit(source: Source, unpack: bool = True) -> bool:
    with source.open(unpack) as file:
        return file.read(4) in _TWO_BIT


def read_regions(source: Source, regions: pd.DataFrame) -> tuple[dict[str, int], Integers, Integers]:
    """The genome's chromosome sizes, the bases of `regions` (chrom, start, end) end to end, and where each starts.

    Chromosomes are found under any usual spelling. Whatever the genome does not have is read as N.
    """
    cutting = _Cutting(source, regions)
    sizes = cutting.from_two_bit() if _is_two_bit(source) else cutting.from_fasta()
    return sizes, cutting.bases, cutting.offsets
