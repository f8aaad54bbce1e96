"""Reading the time course, and the candidate edges of a study without ChIP-seq."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.errors import InputError, listed, suggestion
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.network.hubs.targets import Candidates
from dasknet.network.model.replicates import Profiles, profiles
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.genes.identifiers import match_genes, positions
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.network import NetworkSettings
from dasknet.sources.source import Source
from dasknet.store.bundle import Matrix

FEWEST_TIMES = 3
PAIRS = 2_000_000
FEWEST_REGULATORS = 200
"""Without a list of regulators, genes are tried as regulators up to `PAIRS` pairs, but at least this many."""


@dataclass(frozen=True)
class TimeCourse:
    genes: pd.Index
    profiles: Profiles
    in_minutes: bool


@task("Reading expression")
def load_expression(source: Source, scale: str, normalise: str, samples: list[str], gene_map: Source | None) -> Output:
    return {"expression": Matrix(read_expression(source, scale, None, samples, gene_map, normalise).values)}


def read_time_course(run: Run, settings: NetworkSettings) -> TimeCourse:
    names = sorted(sample_names(settings.samples))
    stored = run.load(
        load_expression, settings.expression, settings.expression_scale, settings.normalise, names, settings.gene_map
    )
    expression = stored.matrix("expression")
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
    return TimeCourse(expression.index[varies], profiles(expression[varies], samples), samples.attrs["minutes"])


def find_root(root: str, names: list[str], where: str) -> str:
    """The root as `names` spell it."""
    if (found := positions([root], names)[0]) < 0:
        raise InputError(f"The root {root} is not among {where}.{suggestion(root.upper(), names)}")
    return names[int(found)]


def _chosen(regulators: list[str], listing: Source, source: Source) -> list[int]:
    wanted = read_gene_list(listing)["gene"].unique()
    found = match_genes(wanted, regulators, listing, source)
    if (found < 0).any():
        note(f"{listing}: left out {(found < 0).sum():,} regulators that {source} lacks: {listed(wanted[found < 0])}.")
    return sorted(found[found >= 0].tolist())


def from_binding(settings: NetworkSettings, source: Source, genes: pd.Index) -> Candidates:
    table = read_binding(source, settings.binding_scale, list(genes))
    chosen = list(range(len(table.regulators)))
    if settings.regulators:
        chosen = _chosen(table.regulators, settings.regulators, source)
    limits.NETWORK_REGULATORS.check(len(chosen), source)
    rows = match_genes(table.genes, genes, source, settings.expression)
    if (rows < 0).any():
        note(f"{source}: left out {(rows < 0).sum():,} genes that {settings.expression} lacks.")
    binding = np.zeros((len(genes), len(chosen)), np.float32)
    binding[rows[rows >= 0]] = table.weights[:, chosen].toarray()[rows >= 0]
    return Candidates([table.regulators[column] for column in chosen], binding)


def from_expression(settings: NetworkSettings, course: TimeCourse) -> Candidates:
    """Any regulator may act on any other gene. Its effect on itself cannot be told from its decay."""
    genes = list(course.genes)
    if settings.regulators:
        chosen = _chosen(genes, settings.regulators, settings.expression)
        limits.NETWORK_REGULATORS.check(len(chosen), settings.regulators)
    else:
        most = max(PAIRS // len(genes), FEWEST_REGULATORS)
        chosen = sorted(np.argsort(-course.profiles.means.std(axis=1), kind="stable")[:most].tolist())
        if most < len(genes):
            note(f"Only the {most:,} genes that vary most are tried as regulators. Name others with --regulators.")
    if settings.root:
        chosen = sorted({*chosen, genes.index(find_root(settings.root, genes, f"the genes of {settings.expression}"))})
    return Candidates([genes[row] for row in chosen], (np.arange(len(genes))[:, None] != chosen).astype(np.float32))
