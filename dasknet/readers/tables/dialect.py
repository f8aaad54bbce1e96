"""Delimited text: which separator it uses, and its lines as rows of fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dasknet.errors import InputError
from dasknet.guards import limits

HEAD_LINES = 200
HEAD_CHARACTERS = 1 << 17
QUOTED_CHARACTERS = 10_000
COMMENT = re.compile(
    r"#(?!N/A|NAME\?|REF!)|!(?i:series|sample|platform)|```|track\s+\w+=|browser (position|hide|pack|dense|full)"
)
_HASHED_NAME = re.compile(r"#(\d.*|\w\S*)")


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(COMMENT.match(self.fields[0]))

    def is_record(self, width: int) -> bool:
        """Below the header, a name may start with #: a row such as `#2` or `#x` is data if it has the table's shape."""
        has_shape = len(self.fields) == width and self.filled >= min(2, width)
        return not self.is_comment or (has_shape and bool(_HASHED_NAME.fullmatch(self.fields[0])))

    @property
    def filled(self) -> int:
        return len(self.fields) - self.fields.count("")


def split_rows(text: str, separator: str, name: object, first_line: int = 1) -> list[Row]:
    """The rows that are not empty, with their fields unquoted and stripped."""
    lines = text.split("\n")
    rows, at = [], 0
    while at < len(lines):
        line, taken = lines[at].strip() if separator == " " else lines[at], 1
        limits.COLUMNS.check(line.count(separator), name)
        if '"' not in line or COMMENT.match(line):
            fields = line.split(None if separator == " " else separator)
        else:
            fields, taken = _unquote(line, lines[at + 1 : at + 50], separator, f"{name}, line {first_line + at}")
        fields = [field.strip() for field in fields]
        if any(fields):
            rows.append(Row(first_line + at, fields))
        at += taken
    return rows


def _unquote(line: str, following: list[str], separator: str, place: str) -> tuple[list[str], int]:
    """A row's fields and the lines that it spans. Tab-separated files often hold quotes that quote nothing."""
    lines = (text + "\n" for text in (line, *following))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        fields = next(reader)
    except csv.Error as error:
        if "limit" in str(error) and separator != "\t":
            raise InputError(f"{place}: quoted text is too long ({error}). Close its quote, or remove it.") from None
        if line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True)), 1
        if separator != "\t":
            raise InputError(f'{place}: a quote (") is not closed. Close it or remove it.') from None
        return line.split(separator), 1
    if separator == "\t" and any("\n" in field and "\t" in field for field in fields):
        return line.split(separator), 1
    return fields, reader.line_num


def pieces(text: str, start: int, size: int) -> Iterator[str]:
    """Whole lines, about `size` characters at a time and without the last line feed, cut outside quotes."""
    while start < len(text):
        end = _line_end(text, start + size)
        quotes, further = text.count('"', start, end) if text.find('"', start, end) >= 0 else 0, end
        while quotes % 2 and further < min(end + QUOTED_CHARACTERS, len(text) - 1):
            following = _line_end(text, further + 1)
            quotes, further = quotes + text.count('"', further, following), following
        end = end if quotes % 2 else further
        yield text[start:end]
        start = end + 1


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) - text.endswith("\n") if end < 0 else end


def head_of(text: str) -> str:
    """The leading comments and enough of the lines below them to show the layout."""
    end = count = size = 0
    for line in re.finditer(r".+", text):
        end = line.end()
        if not COMMENT.match(line[0].lstrip('"')) and line[0].strip("\t,; "):
            count, size = count + 1, size + len(line[0])
        if count >= HEAD_LINES or (count >= 20 and size > HEAD_CHARACTERS):
            break
    return next(pieces(text, 0, end))


def find_separator(head: str) -> str:
    """Tabs if most lines have them; else the character that cuts the most lines into equal numbers of fields."""
    lines = [line for line in head.split("\n") if line.strip() and not COMMENT.match(line.lstrip('"'))]
    if lines and (stated := re.fullmatch(r"sep=(.)", lines[0])):
        return stated[1]
    lines = re.sub(r'"[^"\t]*"', "q", "\n".join(lines)).split("\n")
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"
    counts = {char: Counter(line.count(char) for line in lines if char in line) for char in "\t;,|"}
    common = [char for char, count in counts.items() if 2 * count.total() > len(lines)]
    if common:
        return max(common, key=lambda char: max(counts[char].values()))
    words = [len(line.split()) for line in lines]
    if 2 * sum(count > 1 for count in words) > len(lines) and (words[0] > 1 or lines[0] == "q"):
        return " "
    return max(counts, key=lambda char: counts[char].total() if char in lines[-1] and len(lines) < 7 else 0)
