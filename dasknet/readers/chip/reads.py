"""Aligned reads in any format, single- or paired-end, as a stream of usable reads and fragments."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

from dasknet.errors import InputError
from dasknet.numerics.arrays import Array, Flags, Integers
from dasknet.readers.chip.alignments import BAM, Alignments, BamPart, check_bam_end, read_bam_header
from dasknet.readers.chip.bgzf import is_bgzf
from dasknet.readers.chip.read_lines import (
    PAIRED,
    PROPER,
    REVERSE,
    SECOND,
    UNMAPPED,
    find_text_layout,
    text_alignments,
)
from dasknet.sources.source import Source

HEAD_BYTES = 1 << 16
LONGEST_FRAGMENT = 2000
_FAILED, _NOT_PRIMARY = 0x200, 0x100 | 0x800


class ReadBatch(NamedTuple):
    """Single reads and whole fragments, 0-based and half-open. `chrom` is a position in `ReadFile.chromosomes`."""

    chrom: Integers
    start: Integers
    end: Integers
    is_reverse: Flags
    is_fragment: Flags

    def only(self, kept: Flags) -> "ReadBatch":
        return self if kept.all() else ReadBatch(*(cast(Array, column)[kept] for column in self))


class ReadFile:
    """Opening one reads only its header, and recognises the format from the content.

    `sizes` are the lengths that the header states. `chromosomes`, `total` and `dropped` grow while `batches` runs.
    A pair counts once, by its first mate.
    """

    def __init__(self, source: Source) -> None:
        if source.frame is not None:
            raise InputError(f"{source}: reads must be in a file. Save them as BED.")
        self.source = source
        with source.open() as file:
            head = file.read(HEAD_BYTES)
            if not head.startswith(BAM):
                lines = [head, file.readline(HEAD_BYTES)]
                while (line := file.readline(HEAD_BYTES)).startswith((b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t")):
                    lines.append(line)
                head = b"".join([*lines, line])
        if head.startswith(BAM):
            check_bam_end(source)
            with source.open() as file:
                self._layout, self.sizes = None, read_bam_header(file, source)
        elif head.startswith(b"CRAM"):
            raise InputError(f"{source}: CRAM needs its reference genome. Convert it with samtools view -b.")
        elif b"\0" in head:
            raise InputError(f"{source}: not reads in BAM, or in SAM, BED, tagAlign or BEDPE as plain text.")
        else:
            self._layout = find_text_layout(head.decode("utf-8-sig", "replace"), source)
            self.sizes = self._layout.sizes
        self.chromosomes = {name: number for number, name in enumerate(self.sizes)}
        self.total = 0
        self.dropped: Counter[str] = Counter()

    @property
    def can_be_split(self) -> bool:
        return self._layout is None and is_bgzf(self.source)

    def batches(self, min_mapq: int, part: BamPart | None = None) -> Iterator[ReadBatch]:
        """Of the whole file, or of a part of one that can be split."""
        stream: Iterable[Alignments]
        if self._layout is None:
            stream = part or BamPart(self.source, slice(0, self.source.size))
        else:
            stream = text_alignments(self.source, self._layout, self.chromosomes)
        return (self._usable(alignments, min_mapq) for alignments in stream)

    def _usable(self, alignments: Alignments, min_mapq: int) -> ReadBatch:
        chrom, start, end, flag, mapq, template = alignments
        kept = (flag & _NOT_PRIMARY == 0) & (flag & (PAIRED | SECOND) != PAIRED | SECOND)
        self.total += int(np.count_nonzero(kept))
        is_fragment, is_reverse, length = flag & PAIRED != 0, flag & REVERSE != 0, np.abs(template)
        for reason, fails in {
            "unmapped": (flag & UNMAPPED != 0) | (chrom < 0),
            "failed quality checks": flag & _FAILED != 0,
            f"below mapping quality {min_mapq}": mapq < min_mapq,
            "not properly paired": is_fragment & ((flag & PROPER == 0) | (length == 0)),
            f"longer than {LONGEST_FRAGMENT:,} bases": is_fragment & (length > LONGEST_FRAGMENT),
        }.items():
            self.dropped[reason] += int(np.count_nonzero(kept & fails))
            kept &= ~fails
        for row in np.flatnonzero(kept & ((start < 0) | (end <= start)))[:1]:
            raise InputError(
                f"{self.source}: a read on {list(self.chromosomes)[chrom[row]]} runs from {start[row]} to {end[row]}. "
                "A start must be at least 0 and below its end."
            )
        if is_fragment.any():
            start = np.where(is_fragment & is_reverse, np.maximum(end - length, 0), start)
            end = np.where(is_fragment & ~is_reverse, start + length, end)
        return ReadBatch(chrom, start, end, is_reverse, is_fragment).only(kept)
