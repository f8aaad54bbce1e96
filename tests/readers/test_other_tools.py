"""Synthetic files in the shapes that other tools write. Each gives what its clean twin does, or a fitting refusal."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from dasknet import InputError
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.sheet import read_chip_sheet, read_peak_matrix
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.readers.sets.signatures import read_signatures
from dasknet.settings.base import Input

FILES = Path(__file__).with_name("files")
INPUT = TypeAdapter(Input)
CASES = pd.read_table(FILES / "cases.tsv", index_col=0)
REFUSED = {
    "gdc_star_single_sample": "Merge the samples",
    "star_single_sample": "merge the samples",
}


def modules(file, options):
    binding, sheet = read_binding(file("binding"), options.get("binding-scale")), file("samples")
    scale, listed = options.get("expression-scale", "auto"), sheet and sample_names(sheet)
    read = read_expression(file("expression"), scale, binding.genes, listed, file("gene-map"))
    values = read.reported["change"] if read.reported else read.values
    conditions = list(read_samples(sheet, values.columns)["condition"])
    weights = binding.weights.toarray()
    return [read.scale, list(values.index), conditions, binding.genes, binding.regulators], [values, weights]


def enrich(file, _):
    return [
        read_described_sets(file("gene-sets"))[0],
        read_signatures(file("signatures"))[["module", "gene"]].to_dict("list"),
    ], []


def survival(file, options):
    clinical = read_clinical(file("clinical"), options.get("time-column", "time"), options.get("event-column", "event"))
    values = read_expression(file("cohort"), known_samples=clinical.names).values
    lines = clinical.lines_of(list(values.columns), file("cohort"))
    return [list(values.index)], [values[lines.index], clinical.outcomes.loc[lines]]


def peaks(file, _):
    if file("peak-matrix"):
        regions, samples, counts = read_peak_matrix(file("peak-matrix"))
        return [samples], [regions[["start", "end"]], counts]
    samples = read_chip_sheet(file("chip"))
    groups = list(pd.factorize(pd.Series([str(sample.group) for sample in samples]))[0])
    called = [read_intervals(sample.peaks).drop(columns="chrom") for sample in samples if sample.peaks]
    return [
        groups,
        [
            (sample.name, sample.reads and [own.location for own in (*sample.reads, *sample.controls)])
            for sample in samples
        ],
    ], called


def read(case, command):
    analysis, *words = shlex.split(command)
    options = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    return globals()[analysis](
        lambda name: options.get(name) and INPUT.validate_python(FILES / case / options[name]), options
    )


@pytest.mark.parametrize("case", CASES.index)
def test_a_file_gives_what_its_clean_twin_does(case):
    if case in REFUSED:
        with pytest.raises(InputError, match=REFUSED[case]):
            read(case, CASES.command[case])
        return
    (names, numbers), (clean_names, clean_numbers) = (read(case, CASES[own][case]) for own in ("command", "clean"))
    assert names == clean_names
    for own, clean in zip(numbers, clean_numbers, strict=True):
        np.testing.assert_allclose(own, clean, rtol=1e-6)
