"""The matrices in a motif file, with their names, before their numbers are interpreted.

JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP and plain matrices are all runs of numeric lines below some lines of text,
so one parser reads them. MEME files and aligned sites have their own.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dasknet.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf", re.IGNORECASE)
_FIELD = re.compile(r"(AC|ID|NA|TF Name|Gene|Motif)\s+(\S.*)")
_IGNORED = re.compile(r"#|[A-Z]{2}(\s|$)|//|(Family|Species|base)\s|Ent=")


@dataclass
class Block:
    """A matrix as it is written."""

    line: int
    id: str = ""
    name: str = ""
    rows: list[list[float]] = field(default_factory=list)
    row_bases: str = ""
    column_bases: str = ""
    """The order of the bases, along the axis that the file says they are on."""


def _words(line: str) -> list[str]:
    """Commas separate numbers, unless something else does: then they are decimal marks."""
    line = line.strip(' \t,;"')
    if re.search(r"\d\"?[\s;]+\"?[-+\d]", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return re.findall(r'[^\s,;:|"\[\]]+', line)


def _bases(words: list[str]) -> str:
    return "".join(words).upper().replace("U", "T")


def _row(words: list[str], block: Block) -> tuple[str, list[float]] | None:
    """A numeric line's base, if it starts with one, and its numbers, without a position and a consensus letter."""
    base = _bases(words[:1]) if _bases(words[:1]) in ("A", "C", "G", "T") else ""
    if block.column_bases and len(words) > 4:
        words = words[: len(words) - words[-1].isalpha()]
        words = words[len(words) == 5 :]
    words = words[bool(base) :]
    if words and all(map(_NUMBER.fullmatch, words)):
        return base, [float(word) for word in words]
    return None


def _describe(block: Block, line: str, words: list[str]) -> None:
    """Take what a line of text says about the matrix below it."""
    if len(words) in (4, 5) and sorted(_bases(words[-4:])) == list("ACGT"):
        block.column_bases = _bases(words[-4:])
    elif line.startswith(">"):
        block.id, block.name = [*line[1:].strip(",;").split(), "", ""][:2]
        if block.name and re.fullmatch(r">[A-Z]+\s+\S.*?\s-?\d+\.\d+(\s.*)?", line):  # HOMER: consensus, name, cut-off
            block.id, block.name, block.column_bases = block.name, "", "ACGT"
    elif found := _FIELD.match(line):
        key, value = found[1], found[2].split()[0]
        if key in ("AC", "Motif"):
            block.id = value
        elif key in ("NA", "TF Name") or not block.name:
            block.name = value
    elif words and not _IGNORED.match(line) and not block.id and not block.name:
        block.id = words[0]


def _matrices(lines: list[str], source: object) -> Iterator[Block]:
    block = Block(1)
    for number, line in enumerate([*lines, "//"], 1):
        words = _words(line)
        row = None if line.startswith((">", "#")) else _row(words, block)
        if not line and (block.row_bases or block.column_bases or block.id) and len(block.row_bases) < 4:
            continue
        if (row is None and (block.rows or block.column_bases)) or len(block.row_bases) == 4:
            if row is None and words[:1] and (_NUMBER.fullmatch(words[0]) or 0 < len(block.row_bases) < 4):
                raise InputError(f"{source}, line {number}: '{line[:60]}' is not the next row of the matrix above it.")
            yield block
            block = Block(number)
        if row is None:
            if (line.startswith(">") or number > len(lines)) and block.id and lines[block.line - 1].startswith(">"):
                raise InputError(f"{source}, line {block.line}: {block.id} has no matrix. Is this a motif file?")
            if line.startswith((">", "//")):
                block = Block(number)
            _describe(block, line, words)
        else:
            block.line = block.line if block.rows else number
            block.row_bases += row[0]
            block.rows.append(row[1])


def _meme(lines: list[str], source: object) -> Iterator[Block]:
    """A motif's letter-probability matrix, or its log-odds matrix if it has no other."""
    blocks: list[Block] = []
    widths: list[int | None] = []
    reading = False
    for number, line in enumerate(lines, 1):
        words = line.split()
        if reading and words and all(map(_NUMBER.fullmatch, words)):
            blocks[-1].rows.append([float(word) for word in words])
        elif line.startswith("MOTIF") and len(words) > 1:
            named = len(words) > 2 and not re.match(r"(width|MEME|DREME|STREME)\b", words[2])
            blocks.append(Block(number, words[1], words[2] if named else "", column_bases="ACGT"))
            widths.append(None)
            reading = False
        elif blocks and (
            line.startswith("letter-probability") or (line.startswith("log-odds") and not blocks[-1].rows)
        ):
            reading, blocks[-1].rows = True, []
            widths[-1] = int(stated[1]) if (stated := re.search(r"\bw\s*=\s*(\d+)", line)) else None
        elif words:
            reading = False
    for block, width in zip(blocks, widths, strict=True):
        if not block.rows or len(block.rows) != (width or len(block.rows)):
            raise InputError(
                f"{source}, line {block.line}: the matrix of {block.id} has {len(block.rows)} of its "
                f"{width or 'expected'} rows. The file may be cut off."
            )
        yield block


def _sites(lines: list[str], source: object) -> Block:
    """Aligned sites in FASTA, as one matrix of counts. In JASPAR's files only the capitals are the site."""
    records = [record.partition("\n") for record in ("\n" + "\n".join(lines)).split("\n>")[1:]]
    sites = [re.sub(r"\s", "", text) for _, _, text in records]
    if all(site != site.lower() for site in sites):
        sites = [re.sub("[a-z]", "", site) for site in sites]
    if len({len(site) for site in sites}) > 1:
        raise InputError(f"{source}: sequences of different lengths, not motifs. Give matrices, or aligned sites.")
    counts = [[_bases(sites).count(base) * 1.0 for base in "ACGT"] for sites in map(list, zip(*sites, strict=True))]
    shared = [
        words[0] for words in zip(*(header.split() for header, _, _ in records), strict=False) if len(set(words)) == 1
    ]
    identifier, name = [*shared, "", ""][:2]
    return Block(1, identifier, name, counts, column_bases="ACGT")


def parse_blocks(text: str, source: object) -> list[Block]:
    """Every matrix in a file's text."""
    lines = [line.strip() for line in text.split("\n")]
    if any(line.startswith(("letter-probability matrix", "log-odds matrix", "MEME version")) for line in lines):
        return list(_meme(lines, source))
    if re.match(r"\s*>.*\n\s*[ACGTUN]{4,}\s*\n", text + "\n", re.IGNORECASE):
        return [_sites(lines, source)]
    return list(_matrices(lines, source))
