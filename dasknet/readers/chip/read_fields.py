"""The fields of plain lines of reads, straight from bytes to integers: three times as fast as a general CSV parser."""

import numpy as np

from dasknet.guards import limits
from dasknet.numerics.arrays import Array, Integers
from dasknet.numerics.compiled import kernel

SKIPPED, INTEGER, CHROMOSOME, STRAND, CIGAR, MATE = range(6)
"""What a column can hold. A strand becomes 1, -1 or 0; a CIGAR its span; a read's name 1 if it ends in /2."""
_DONE, _IRREGULAR = -1, -2
_SLOTS = (2 << limits.CHROMOSOMES.most.bit_length()) - 1
_NEWLINE, _RETURN, _SPACE, _QUOTE, _HASH, _PLUS, _MINUS, _DOT, _STAR, _SLASH, _ZERO, _TWO = b'\n\r "#+-.*/02'
_ON_REFERENCE = sum(1 << letter - ord("=") for letter in b"MDN=X")


@kernel
def _parse(data: Array, separator: int, kinds: Array, table: Array, out: Array, state: Array) -> int:
    """Fill `out` (columns x lines) from byte `state[0]` and line `state[1]` on. `data` ends with a line feed.

    At a chromosome that `table` (hash, number) lacks, stop and return its slot, with its bytes in `state[2:]`.
    """
    at, line = np.uint64(state[0]), state[1]
    one = np.uint64(1)  # Unsigned positions spare every access a test for negative indices.
    while at < len(data):
        state[0], state[1] = at, line
        for column in range(len(kinds)):
            begin, kind, value = at, kinds[column], 0
            if kind == INTEGER:
                sign = -1 if data[at] == _MINUS else 1
                at += np.uint64(sign < 0)
                while 0 <= data[at] - _ZERO <= 9 and value < 1 << 31:
                    value = 10 * value + data[at] - _ZERO
                    at += one
                if value >= 1 << 31 or (sign < 0 and at == begin + one):
                    return _IRREGULAR
                value *= sign
            elif kind == CHROMOSOME:
                while data[at] > _QUOTE and data[at] != separator:
                    value = (value ^ data[at]) * 0x100000001B3
                    at += one
                slot = (value ^ value >> 32) & _SLOTS
                while table[slot, 1] and table[slot, 0] != value:
                    slot = slot + 1 & _SLOTS
                if not table[slot, 1]:
                    if at == begin or data[begin] == _HASH or data[at] != separator:
                        return _IRREGULAR
                    table[slot, 0], state[2], state[3] = value, begin, at
                    return slot
                value = table[slot, 1] - 1
            elif kind == STRAND:
                value = (data[at] == _PLUS) * 1 - (data[at] == _MINUS)
                at += np.uint64((value != 0) | (data[at] == _DOT) | (data[at] == _STAR))
            elif kind == CIGAR:
                length = 0
                while data[at] > _SPACE:
                    if 0 <= data[at] - _ZERO <= 9:
                        length = min(10 * length + data[at] - _ZERO, 1 << 28)
                    else:
                        value, length = value + length * (_ON_REFERENCE >> (data[at] - 61 & 63) & 1), 0
                    at += one
            else:
                while data[at] != separator and data[at] != _NEWLINE:
                    at += one
                if kind == MATE:
                    value = (data[at - one] == _TWO) * (data[at - one - one] == _SLASH)
            is_last = column == len(kinds) - 1
            is_ended = data[at] == separator or (is_last and (data[at] == _NEWLINE) | (data[at] == _RETURN))
            if not is_ended or (at == begin and kind != SKIPPED and kind != MATE):
                return _IRREGULAR
            out[column, line] = value
            at += np.uint64(not is_last)
        while data[at] != _NEWLINE:
            at += one
        at, line = at + one, line + 1
    state[1] = line
    return _DONE


class FieldParser:
    """`chromosomes` numbers the names, and grows as new ones are met."""

    def __init__(self, chromosomes: dict[str, int], source: object) -> None:
        self._chromosomes, self._source = chromosomes, source
        self._table = np.zeros((_SLOTS + 1, 2), np.int64)

    def parse(self, lines: Array, separator: str, kinds: list[int]) -> Integers | None:
        """The values (columns x lines) of the first columns, or None if any line is not a plain record."""
        out = np.empty((len(kinds), len(lines) // len(kinds) + 1), np.int32)
        state, kind_array = np.zeros(4, np.int64), np.array(kinds)
        while (slot := _parse(lines, ord(separator), kind_array, self._table, out, state)) >= 0:
            name = lines[state[2] : state[3]].tobytes().decode("utf-8-sig", "replace")
            self._table[slot, 1] = self._chromosomes.setdefault(name, len(self._chromosomes)) + 1
            limits.CHROMOSOMES.check(len(self._chromosomes), self._source)
        return out[:, : state[1]] if slot == _DONE else None
