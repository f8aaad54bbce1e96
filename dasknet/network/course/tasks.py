"""Reading the time course."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, listed
from dasknet.guards import limits
from dasknet.guards.notes import listening, note
from dasknet.network.course.replicates import Profiles, profiles
from dasknet.numerics.arrays import Axes
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.network import NetworkSettings
from dasknet.sources.source import Source

FEWEST_TIMES = 3


@dataclass(frozen=True)
class TimeCourse:
    genes: pd.Index
    profiles: Profiles
    in_minutes: bool
    gene_names: pd.DataFrame
    """The `identifier` of each `gene` that goes by its symbol instead."""


@dataclass(frozen=True)
class Expression:
    values: Annotated[pd.DataFrame, Axes("gene", "sample")]
    gene_names: pd.DataFrame
    are_ratios: bool


@task("Reading expression")
def load_expression(
    source: Source,
    scale: str,
    normalise: str,
    genes: list[str] | None,
    samples: list[str],
    gene_map: Source | None,
    organism: str | None,
) -> Expression:
    read = read_expression(source, scale, genes, samples, gene_map, normalise, organism)
    return Expression(read.values, read.gene_names, read.scale == "log-ratio")


def _known_genes(run: Run, settings: NetworkSettings) -> list[str] | None:
    """The genes of the other inputs, which tell the matrix's column of identifiers."""
    if settings.annotation:
        from dasknet.motifs.tasks.reading import load_annotation  # Sequence code takes a while to import.

        annotated = run.load(load_annotation(settings.annotation)).read().genes
        return sorted({*annotated["name"].tolist(), *annotated["id"].tolist()})
    with listening(lambda _: None):  # They are read again, with their notes, once the matrix's genes are known.
        if settings.binding:
            binding = read_binding(settings.binding, settings.binding_scale)
            return [*binding.genes, *binding.regulators]
        return read_gene_list(settings.regulators)["gene"].tolist() if settings.regulators else None


def read_time_course(run: Run, settings: NetworkSettings) -> TimeCourse:
    names = sorted(sample_names(settings.samples))
    stored = run.load(
        load_expression(
            settings.expression,
            settings.expression_scale,
            settings.normalise,
            _known_genes(run, settings),
            names,
            settings.gene_map,
            settings.organism,
        )
    )
    expression = stored.read().values
    samples = read_samples(settings.samples, expression.columns, settings.expression)
    if "time" not in samples:
        raise InputError(f"{settings.samples}: no column called time. A network needs each sample's time.")
    if (untimed := samples["time"].isna()).any():
        raise InputError(f"{settings.samples}: no time for {listed(samples.index[untimed])}. Fill it in.")
    courses = samples.groupby([name for name in ("condition", "series") if name in samples])["time"]
    if (longest := int(courses.nunique().max())) < FEWEST_TIMES:
        apart = " in any one condition and series" if samples["time"].nunique() > longest else ""
        raise InputError(
            f"{settings.samples}: only {longest} time{'s' * (longest > 1)}{apart}, and a network needs at least three "
            "times. To compare two times or conditions, use dasknet modules."
        )
    limits.POINTS.check(courses.nunique().sum(), settings.samples)
    varies = expression[samples.index].max(axis=1) > expression[samples.index].min(axis=1)
    if varies.sum() < 2:
        raise InputError(f"{settings.expression}: fewer than two genes vary in the samples of {settings.samples}.")
    if not varies.all():
        note(f"Left out {(~varies).sum():,} genes that are constant in the samples of {settings.samples}.")
    course = profiles(expression[varies], samples, stored.read().are_ratios)
    return TimeCourse(expression.index[varies], course, samples.attrs["minutes"], stored.read().gene_names)
