"""Motifs as base frequencies, from counts, probabilities or log-odds in any common format."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.readers.sequence.jaspar import jaspar_blocks
from dasknet.readers.sequence.motif_text import Block, parse_blocks
from dasknet.readers.tables.text import read_text
from dasknet.sources.source import Source

NARROWEST = 3
# Natural logarithms, bits, decimal logarithms, and MEME's hundredths of a bit.
_LOG_UNITS = (1, np.log(2), np.log(10), np.log(2) / 100)
_FORMATS = "Give JASPAR, MEME, TRANSFAC, HOMER, HOCOMOCO or CIS-BP text, or a plain matrix of 4 rows or 4 columns."


@dataclass(frozen=True)
class Motif:
    label: str
    """The factor's name, with the identifier where names repeat. It is unique."""
    name: str
    id: str
    frequencies: Floats
    """(width, 4): A, C, G and T at each position, summing to 1."""


def _from_log_odds(scores: Floats) -> tuple[Floats, float]:
    """f(i, b) = q(b) exp(unit score(i, b)), with the unit and background q that come nearest to sums of 1.

    Also returns how far the sums are from 1.
    """
    fits = []
    for unit in _LOG_UNITS:
        odds = np.exp(np.minimum(unit * scores, 10))
        even = np.full(4, 0.25 if scores.max() > 0 else 1)
        shift = np.linalg.solve(odds.T @ odds + 0.01 * np.eye(4), odds.T @ (1 - odds @ even))
        frequencies = odds * (even + shift)
        misfit = np.abs(frequencies.sum(axis=1) - 1).mean() + 0.1 * abs(shift.sum())
        fits.append((frequencies, misfit if (even + shift).min() > 0.04 else np.inf))
    return min(fits, key=lambda fit: fit[1])


def _unevenness(values: Floats) -> float:
    """How much the rows differ in their totals, which positions hardly do."""
    if values.min() < 0:
        return _from_log_odds(values)[1]
    totals = values.sum(axis=1)
    return float(np.ptp(totals) / (totals.max() + 1e-12))


def _by_position(block: Block, usual_shapes: set[bool], place: str) -> Floats:
    """(width, 4) in the order A, C, G, T. `usual_shapes`: whether the file's other matrices have bases in rows."""
    lengths = sorted({len(row) for row in block.rows})
    if len(lengths) > 1:
        raise InputError(f"{place} has rows of {listed(lengths)} numbers. Every row needs equally many.")
    values = np.array(block.rows)
    in_rows = bool(block.row_bases) or (not block.column_bases and values.shape[1] != 4)
    if values.shape == (4, 4) and not block.row_bases and not block.column_bases:
        across, down = _unevenness(values), _unevenness(values.T)
        if len(usual_shapes) != 1 and abs(across - down) < 0.02 and not np.array_equal(values, values.T):
            raise InputError(f"{place} is 4 by 4, and its bases could be rows or columns. Label them A, C, G and T.")
        in_rows = min(usual_shapes) if len(usual_shapes) == 1 else down < across
    values, order = values.T if in_rows else values, block.row_bases or block.column_bases or "ACGT"
    if values.shape[1] != 4 or sorted(order) != list("ACGT"):
        raise InputError(f"{place} is {len(block.rows)} by {lengths[0]}, not one of the four bases of DNA. {_FORMATS}")
    limits.MOTIF_WIDTH.check(len(values), place)
    return values[:, [order.index(base) for base in "ACGT"]]


def _frequencies(values: Floats, place: str) -> Floats:
    if values.max() > 1e100:
        raise InputError(f"{place} holds {values.max():g}, which is no count. Correct it.")
    if values.min() < 0:
        values, misfit = _from_log_odds(values)
        if misfit > 0.1:
            raise InputError(f"{place} has negative numbers that are not log-odds. Give counts or probabilities.")
    values = np.where(values.any(axis=1, keepdims=True), values, 1)
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def _factor(identifier: str) -> str:
    """The factor in an identifier of HOCOMOCO or HOMER.

    >>> [_factor(name) for name in ("AHR_HUMAN.H11MO.0.B", "AHR.H12CORE.0.P.B", "AP-1(bZIP)/ThioMac/Homer", "MA1.1")]
    ['AHR', 'AHR', 'AP-1', 'MA1.1']
    """
    return re.sub(r"(?<=.)((_(HUMAN|MOUSE))?\.H1\d[A-Z]+\..*|\(.*/Homer.*|,BestGuess:.*)$", "", identifier)


def _labelled(found: list[tuple[str, str, Floats]]) -> list[Motif]:
    """Sorted by label. Motifs that agree in both name and identifier are numbered."""
    names = Counter(name.casefold() for name, _, _ in found)
    motifs: dict[str, Motif] = {}
    for name, identifier, frequencies in sorted(found, key=lambda motif: (*motif[:2], motif[2].tolist())):
        label = name
        if names[name.casefold()] > 1:
            label = identifier if identifier.startswith(name) else f"{name}_{identifier}"
        numbered, number = label, 1
        while numbered in motifs:
            numbered = f"{label}_{(number := number + 1)}"
        motifs[numbered] = Motif(numbered, name, identifier, frequencies)
    return [motifs[label] for label in sorted(motifs)]


def _blocks(source: Source | str) -> list[Block]:
    if isinstance(source, str):
        return jaspar_blocks(source)
    if source.frame is not None:
        raise InputError("--motifs: give a file or jaspar:GROUP, not a DataFrame.")
    limits.MOTIF_BYTES.check(source.size, source)
    text = read_text(source)
    limits.MOTIF_BYTES.check(len(text), source)
    blocks = parse_blocks(text, source)
    stem = re.sub(r"(\.[a-z]\w*)+$", "", PurePath(source.location).name) or "motif"
    for number, block in enumerate(blocks, 1):
        if not block.name and (not block.id or block.id.isdigit()):
            block.id = f"{stem}_{block.id or number}" if len(blocks) > 1 else stem
    return blocks


def read_motifs(source: Source | str) -> list[Motif]:
    """The motifs of a file or of `jaspar:GROUP`, sorted by label."""
    blocks = _blocks(source)
    limits.MOTIFS.check(len(blocks), source)
    shapes = {len(b.rows) == 4 for b in blocks if b.rows and (len(b.rows) == 4) != (len(b.rows[0]) == 4)}
    found, flat, log_odds = {}, [], 0
    for block in blocks:
        identifier, name = block.id or block.name, block.name or _factor(block.id)
        place = f"{source}, line {block.line}: the matrix of {identifier}"
        values = _by_position(block, shapes, place) if block.rows else np.zeros((1, 4))  # CIS-BP has empty ones.
        frequencies = _frequencies(values, place)
        log_odds += bool(values.min() < 0)
        if len(frequencies) < NARROWEST or np.ptp(frequencies) < 0.01:
            flat.append(name)
        else:
            found[name, identifier, frequencies.tobytes()] = name, identifier, frequencies
    if not found:
        raise InputError(f"{source}: no {'usable ' if flat else ''}motif in it. {_FORMATS}")
    if log_odds:
        note(f"{source}: took {log_odds:,} matrices as log-odds, and turned them into frequencies.")
    if flat:
        note(f"{source}: left out {len(flat):,} motifs that are too short or prefer no base ({listed(flat)}).")
    if repeats := len(blocks) - len(flat) - len(found):
        note(f"{source}: left out {repeats:,} exact repeats of a motif.")
    return _labelled(list(found.values()))
