"""Reads as lines of text: SAM, BED, tagAlign and BEDPE, parsed a few megabytes at a time."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.numerics.arrays import Array, Integers
from dasknet.readers.chip.alignments import Alignments
from dasknet.readers.chip.intervals import COLUMNS, NO_RECORD, PLACE, is_interval
from dasknet.readers.chip.read_fields import CHROMOSOME, CIGAR, INTEGER, MATE, SKIPPED, STRAND, FieldParser
from dasknet.readers.tables.roles import find_roles
from dasknet.sources.source import Source

PIECE_BYTES = 1 << 22
PAIRED, PROPER, UNMAPPED, REVERSE, FIRST, SECOND = 0x1, 0x2, 0x4, 0x10, 0x40, 0x80
UNKNOWN_MAPQ = 255
LONGEST_READ = 160
_FRAGMENT = PAIRED | PROPER | FIRST
_STRANDS = {"+", "-"}
_KINDS = {
    **dict.fromkeys(("start", "end", "mate_start", "mate_end", "flag", "mapq", "template"), INTEGER),
    "chrom": CHROMOSOME,
    "mate_chrom": CHROMOSOME,
    "strand": STRAND,
    "cigar": CIGAR,
    "name": MATE,
    "quality": SKIPPED,
}
_PLAIN = {
    SKIPPED: r"^[^\t]*$",
    MATE: r"^[^\t]*$",
    CHROMOSOME: r"^[^\x00-#][^\x00-\x22]*$",
    STRAND: r"^[-+.*]$",
    CIGAR: r"^(\*|(\d+[MIDNSHP=X])+)$",
}
_SAM_COLUMNS = {"flag": 1, "chrom": 2, "start": 3, "mapq": 4, "cigar": 5, "template": 8, "quality": 10}


@dataclass(frozen=True)
class TextLayout:
    kind: str
    header_lines: int
    separator: str = "\t"
    columns: dict[str, int] = field(default_factory=dict)
    """Which column holds what; empty if the file has no records."""
    sizes: dict[str, int] = field(default_factory=dict)


def _is_bedpe(row: list[str]) -> bool:
    """An unmapped mate is `. -1 -1`."""
    return all(is_interval(mate) or mate[1:] == ["-1", "-1"] for mate in (row[:3], row[3:6]))


def _are_fragments(rows: list[list[str]]) -> bool:
    """chromap writes a pair as it does a read, as `N`, its quality and a strand. Only their lengths differ.

    Reads, even trimmed ones, are often of the sequencer's full length, and the longest fragments are rare.
    """
    unnamed = [row for row in rows if is_interval(row) and row[3:4] == ["N"] and row[4:5] != ["1000"]]
    if 2 * len(unnamed) < len(rows):
        return False
    lengths = np.array([float(row[2]) - float(row[1]) for row in unnamed])
    full = np.percentile(lengths, 95, method="lower")
    return bool(np.median(lengths) > LONGEST_READ or np.mean(lengths >= full - 2) < 0.2)


def _bed_columns(rows: list[list[str]], named: dict[str, int]) -> tuple[str, dict[str, int]]:
    columns = {role: named.get(role, at) for at, role in enumerate(PLACE)}
    if any(map(_is_bedpe, rows)):
        return "BEDPE", columns | {"mate_chrom": 3, "mate_start": 4, "mate_end": 5}
    if _are_fragments([row for row in rows if len(row) > 5] or rows):
        return "fragment BED", columns
    for at in [named["strand"]] if "strand" in named else [5, 3, 4]:
        if _STRANDS & {row[at] for row in rows if at < len(row)}:
            has_mates = at == 5 and any(row[3].endswith("/2") for row in rows if len(row) > 3)
            return "BED", columns | {"strand": at} | ({"name": 3} if has_mates else {})
    return "fragment BED", columns


def find_text_layout(head: str, source: Source) -> TextLayout:
    """The format of a file whose first lines are `head`."""
    if re.search(r"\r[^\r\n]", head):
        raise InputError(f"{source}: its lines end in carriage returns alone. Save it with line feeds.")
    lines, named, sizes = head.split("\n"), dict[str, int](), {}
    for at, line in enumerate(lines):
        if re.match(r"@[A-Z][A-Z]\t", line):
            tags = {tag[:2]: tag[3:] for tag in line.strip().split("\t")}
            if line.startswith("@SQ") and "SN" in tags and tags.get("LN", "").isdecimal():
                sizes[tags["SN"]] = int(tags["LN"])
            continue
        separator = next((mark for mark in "\t,;" if mark in line), " ")
        rows = [
            [field.strip('"\r ') for field in text.split(separator.strip(" ") or None)]
            for text in lines[at : at + 1000]
        ]
        if (found := find_roles(source, rows[0], COLUMNS)).keys() >= {*PLACE}:
            named = {role: rows[0].index(name) for role, name in found.items()}
        elif re.match(NO_RECORD, line):
            continue
        elif len(rows[0]) > 10 and re.fullmatch(r"\*|(\d+[MIDNSHP=X])+", rows[0][5]) and rows[0][1].isdecimal():
            return TextLayout("SAM", at, "\t", _SAM_COLUMNS, sizes)
        elif named or is_interval(rows[0]) or _is_bedpe(rows[0]):
            kind, columns = _bed_columns(rows, named)
            return TextLayout(kind, at, separator, columns)
        elif line.startswith(("@", ">")):
            raise InputError(f"{source}: these reads are not aligned (FASTQ or FASTA). Align them to the genome first.")
        else:
            raise InputError(f"{source}, line {at + 1}: {line[:60]!r} is not a read in SAM, BED, tagAlign or BEDPE.")
    return TextLayout("SAM" if sizes else "BED", len(lines), sizes=sizes)


def _pieces(source: Source, skipped_lines: int) -> Iterator[Array]:
    """Whole lines as bytes, in one buffer that is used again."""
    buffer = np.empty(PIECE_BYTES + limits.LINE_BYTES.most + 1, np.uint8)
    with source.open() as file:
        for _ in range(skipped_lines):
            file.readline()
        while size := file.readinto(buffer[:PIECE_BYTES].data):  # type: ignore[attr-defined]
            rest = b"" if buffer[size - 1] == ord("\n") else file.readline(limits.LINE_BYTES.most + 1)
            limits.LINE_BYTES.check(len(rest), source)
            if buffer[size - 1] != ord("\n") and not rest.endswith(b"\n"):
                rest += b"\n"
            buffer[size : size + len(rest)] = np.frombuffer(rest, np.uint8)
            yield buffer[: size + len(rest)]


def _made_plain(piece: Array, layout: TextLayout, source: Source, first_line: int) -> Array:
    """The used columns between tabs, without comments, empty lines, quotes and positions like 1e+05.

    A line that is still no record is an error that names it.
    """
    lines = pl.DataFrame({"text": piece.tobytes().decode("utf-8-sig", "replace").split("\n")})
    lines = lines.with_row_index("line", first_line).filter(~pl.col("text").str.contains(f"^{NO_RECORD}"))
    text = pl.col("text")
    fields = text.str.extract_all(r"\S+") if layout.separator == " " else text.str.split(layout.separator)
    rows = lines.with_columns(
        fields.list.get(at, null_on_oob=True).str.strip_chars('" \r').alias(role) for role, at in layout.columns.items()
    )
    integers = pl.col([role for role in layout.columns if _KINDS[role] == INTEGER]).cast(pl.Float64, strict=False)
    rows = rows.with_columns(pl.when(integers % 1 == 0).then(integers.cast(pl.Int32, strict=False)))
    is_bad = pl.any_horizontal(pl.all().is_null())
    for role in layout.columns:
        if _KINDS[role] in _PLAIN:
            is_bad |= ~pl.col(role).str.contains(_PLAIN[_KINDS[role]])
    for line, text in rows.filter(is_bad).select("line", "text").head(1).iter_rows():
        raise InputError(
            f"{source}, line {line}: {text[:60]!r} is not a whole {layout.kind} record with positions below 2^31. "
            "If the file was cut off, copy it again."
        )
    plain = rows.select(*layout.columns).write_csv(separator="\t", include_header=False, quote_style="never")
    return np.frombuffer(bytearray(plain.encode()), np.uint8)


def _as_alignments(rows: Mapping[str, Integers]) -> Alignments:
    """Every format in SAM's terms: a fragment is the forward first mate of a proper pair."""
    chrom, start = rows["chrom"], rows["start"]
    if "cigar" in rows:
        end = start - 1 + np.maximum(rows["cigar"], 1)
        return Alignments(chrom, start - 1, end, rows["flag"], rows["mapq"], rows["template"])
    end, flag = rows["end"], np.full(len(chrom), _FRAGMENT, np.int16)
    if "mate_chrom" in rows:
        start, end = np.minimum(start, rows["mate_start"]), np.maximum(end, rows["mate_end"])
        flag[rows["mate_chrom"] != chrom] &= ~PROPER
        flag[start < 0] |= UNMAPPED
    elif "strand" in rows:
        flag = flag * (rows["strand"] == 0) + np.int16(REVERSE) * (rows["strand"] < 0)
        if "name" in rows:
            flag[rows["name"] == 1] |= PAIRED | SECOND
    return Alignments(chrom, start, end, flag, np.full(len(chrom), UNKNOWN_MAPQ, np.uint8), end - start)


def text_alignments(source: Source, layout: TextLayout, chromosomes: dict[str, int]) -> Iterator[Alignments]:
    """The file's records, a piece at a time. `chromosomes` numbers the names, and grows as new ones are met."""
    parser, line = FieldParser(chromosomes, source), layout.header_lines + 1
    kinds = {at: _KINDS[role] for role, at in layout.columns.items()}
    for piece in _pieces(source, layout.header_lines) if kinds else ():
        values = parser.parse(piece, layout.separator, [kinds.get(at, SKIPPED) for at in range(max(kinds) + 1)])
        if values is not None:
            yield _as_alignments({role: values[at] for role, at in layout.columns.items()})
            line += values.shape[1]
            continue
        values = parser.parse(_made_plain(piece, layout, source, line), "\t", list(kinds.values()))
        assert values is not None
        yield _as_alignments(dict(zip(layout.columns, values, strict=True)))
        line += int(np.count_nonzero(piece == ord("\n")))
