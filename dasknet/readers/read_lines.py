"""Reads as lines of text: SAM, BED, tagAlign and BEDPE, parsed a few megabytes at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dasknet import limits
from dasknet.arrays import Integers
from dasknet.errors import InputError
from dasknet.readers.alignments import Alignments
from dasknet.readers.intervals import NO_RECORD, is_interval, named_columns
from dasknet.source import Source

PIECE_BYTES = 1 << 24
PAIRED, PROPER, UNMAPPED, REVERSE, FIRST, SECOND = 0x1, 0x2, 0x4, 0x10, 0x40, 0x80
UNKNOWN_MAPQ = 255
_FRAGMENT = PAIRED | PROPER | FIRST
_STRANDS = {"+", "-"}
_INTEGERS = {"start", "end", "mate_start", "mate_end", "flag", "mapq", "template"}
_SAM_COLUMNS = {"flag": 1, "chrom": 2, "start": 3, "mapq": 4, "cigar": 5, "template": 8, "quality": 10}


@dataclass(frozen=True)
class TextLayout:
    kind: str
    header_lines: int
    separator: str = "\t"
    columns: dict[str, int] = field(default_factory=dict)
    """Which column holds what; empty if the file has no records."""
    sizes: dict[str, int] = field(default_factory=dict)


def _bed_columns(rows: list[list[str]], named: dict[str, int]) -> tuple[str, dict[str, int]]:
    columns = {role: named.get(role, at) for at, role in enumerate(("chrom", "start", "end"))}
    if any(is_interval(row[3:]) for row in rows):
        return "BEDPE", columns | {"mate_chrom": 3, "mate_start": 4, "mate_end": 5}
    for at in [named["strand"]] if "strand" in named else [5, 3, 4]:
        if _STRANDS & {row[at] for row in rows if at < len(row)}:
            has_mates = at == 5 and any(row[3].endswith("/2") for row in rows if len(row) > 3)
            return "BED", columns | {"strand": at} | ({"name": 3} if has_mates else {})
    return "fragment BED", columns


def find_text_layout(head: str, source: Source) -> TextLayout:
    """The format of a file whose first lines are `head`."""
    lines, named, sizes = head.split("\n"), dict[str, int](), {}
    for at, line in enumerate(lines):
        if re.match(r"@[A-Z][A-Z]\t", line):
            tags = {tag[:2]: tag[3:] for tag in line.strip().split("\t")}
            if line.startswith("@SQ") and "SN" in tags and tags.get("LN", "").isdecimal():
                sizes[tags["SN"]] = int(tags["LN"])
            continue
        separator = next((mark for mark in "\t,;" if mark in line), " ")
        rows = [[cell.strip('"\r ') for cell in text.split(separator)] for text in lines[at : at + 1000]]
        if found := named_columns(rows[0]):
            named = found
        elif re.match(NO_RECORD, line):
            continue
        elif len(rows[0]) > 10 and re.fullmatch(r"\*|(\d+[MIDNSHP=X])+", rows[0][5]) and rows[0][1].isdecimal():
            return TextLayout("SAM", at, "\t", _SAM_COLUMNS, sizes)
        elif named or is_interval(rows[0]):
            kind, columns = _bed_columns(rows, named)
            return TextLayout(kind, at, separator, columns)
        elif line.startswith(("@", ">")):
            raise InputError(f"{source}: these reads are not aligned (FASTQ or FASTA). Align them to the genome first.")
        else:
            raise InputError(f"{source}, line {at + 1}: {line[:60]!r} is not a read in SAM, BED, tagAlign or BEDPE.")
    return TextLayout("SAM" if sizes else "BED", len(lines), sizes=sizes)


def _pieces(source: Source, skipped_lines: int) -> Iterator[bytes]:
    with source.open() as file:
        for _ in range(skipped_lines):
            file.readline()
        while piece := file.read(PIECE_BYTES):
            rest = file.readline(limits.LINE_BYTES.most + 1)
            limits.LINE_BYTES.check(len(rest), source)
            yield piece + rest


def _parse_regular(piece: bytes, layout: TextLayout) -> pl.DataFrame | None:
    """The lines of a piece that holds nothing but plain records, at full speed; None if it holds anything else."""
    roles = {at: role for role, at in layout.columns.items()}
    kinds = dict.fromkeys(_INTEGERS, pl.Int32()) | {"chrom": pl.Categorical()}
    schema = {roles.get(at, str(at)): kinds.get(roles.get(at, ""), pl.String()) for at in range(max(roles) + 1)}
    try:
        rows = pl.read_csv(
            piece,
            has_header=False,
            separator=layout.separator,
            quote_char=None,
            schema=schema,
            columns=sorted(roles),
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return None
    is_plain = not any(rows.null_count().row(0)) and not piece.startswith((b'"', b"\xef")) and b"#" not in piece[:1]
    if is_plain and "strand" in rows:
        is_plain = bool(((rows["strand"] == "+") | (rows["strand"] == "-")).all())
    return rows if is_plain and not rows["chrom"].unique().cast(pl.String).str.contains(r'[#" ]').any() else None


def _parse_closely(piece: bytes, layout: TextLayout, source: Source, first_line: int) -> pl.DataFrame:
    """Allow comments, empty lines, quotes and positions like 1e+05, and name the line that is none of these."""
    lines = pl.DataFrame({"text": piece.decode("utf-8-sig", "replace").split("\n")}).with_row_index("line", first_line)
    lines = lines.filter(~pl.col("text").str.contains(f"^{NO_RECORD}"))
    cells = pl.col("text").str.extract_all(r"[^\t]+" if layout.kind == "SAM" else rf'[^\s"{layout.separator}]+')
    rows = lines.with_columns(cells.list.get(at, null_on_oob=True).alias(role) for role, at in layout.columns.items())
    integers = pl.col(_INTEGERS & layout.columns.keys())
    rows = rows.with_columns(integers.cast(pl.Float64, strict=False).cast(pl.Int32, strict=False))
    is_bad = pl.any_horizontal(pl.all().is_null())
    if "strand" in rows:
        is_bad |= ~pl.col("strand").is_in([*_STRANDS, ".", "*"])
    for line, text in rows.filter(is_bad).select("line", "text").head(1).iter_rows():
        raise InputError(
            f"{source}, line {line}: {text[:60]!r} is not a whole {layout.kind} record with positions below 2^31. "
            "If the file was cut off, copy it again."
        )
    return rows.with_columns(pl.col("chrom").cast(pl.Categorical))


def _codes(chrom: pl.Series, chromosomes: dict[str, int]) -> Integers:
    """Each row's number in `chromosomes`, which grows by the names that are new."""
    distinct = chrom.unique()
    lookup = np.zeros(int(distinct.to_physical().to_numpy().max(initial=0)) + 1, np.int32)
    lookup[distinct.to_physical().to_numpy()] = [chromosomes.setdefault(name, len(chromosomes)) for name in distinct]
    return lookup[chrom.to_physical().to_numpy()]


def _as_alignments(rows: pl.DataFrame, chrom: Integers) -> Alignments:
    """Every format in SAM's terms: a fragment is the forward first mate of a proper pair."""
    start = rows["start"].to_numpy()
    if "cigar" in rows:
        spans = {c: max(sum(map(int, re.findall(r"(\d{1,9})[MDN=X]", c))), 1) for c in rows["cigar"].unique()}
        end = start - 1 + rows["cigar"].replace_strict(spans, return_dtype=pl.Int64).to_numpy()
        return Alignments(chrom, start - 1, end, *(rows[name].to_numpy() for name in ("flag", "mapq", "template")))
    end, flag = rows["end"].to_numpy(), np.full(len(rows), _FRAGMENT, np.int16)
    if "mate_chrom" in rows:
        start, end = np.minimum(start, rows["mate_start"].to_numpy()), np.maximum(end, rows["mate_end"].to_numpy())
        flag[(rows["mate_chrom"] != rows["chrom"].cast(pl.String)).to_numpy()] &= ~PROPER
        flag[start < 0] |= UNMAPPED
    elif "strand" in rows:
        forward, reverse = ((rows["strand"] == sign).to_numpy() for sign in "+-")
        flag = flag * ~(forward | reverse) + np.int16(REVERSE) * reverse
        if "name" in rows:
            flag[rows["name"].str.ends_with("/2").to_numpy()] |= PAIRED | SECOND
    return Alignments(chrom, start, end, flag, np.full(len(rows), UNKNOWN_MAPQ, np.uint8), end - start)


def text_alignments(source: Source, layout: TextLayout, chromosomes: dict[str, int]) -> Iterator[Alignments]:
    """The file's records, a piece at a time. `chromosomes` numbers the names, and grows as new ones are met."""
    line = layout.header_lines + 1
    for piece in _pieces(source, layout.header_lines) if layout.columns else ():
        rows = _parse_regular(piece, layout)
        lines = piece.count(b"\n") if rows is None else len(rows)
        if rows is None:
            rows = _parse_closely(piece, layout, source, line)
        yield _as_alignments(rows, _codes(rows["chrom"], chromosomes))
        line += lines
