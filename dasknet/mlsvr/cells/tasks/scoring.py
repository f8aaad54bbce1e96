"""Learning from a sample of the cells, and scoring every block of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array, vstack

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.mlsvr.cells.groups import sums_by
from dasknet.mlsvr.cells.programs import Programs, find_programs
from dasknet.mlsvr.cells.scoring import CellModel, Scores, learn_cells
from dasknet.mlsvr.cells.tasks import costs
from dasknet.mlsvr.cells.tasks.reading import Block
from dasknet.mlsvr.cells.values import logs
from dasknet.mlsvr.inputs.records import Binding, Matched
from dasknet.mlsvr.inputs.tasks.reading import ReadPrior, match_inputs, read_priors
from dasknet.mlsvr.inputs.tasks.scan import Scanned
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.readers.cells.names import best_gene_names
from dasknet.readers.expression.values import Expression
from dasknet.readers.genes.symbols import named_rows
from dasknet.sources.source import Source
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Features:
    names: pd.DataFrame
    """The columns that may name the genes."""


@dataclass(frozen=True)
class Scored:
    scores: Scores
    shown: Annotated[Floats, Axes("shown", "regulator")]
    """The z of the cells that the figures show."""
    totals: Annotated[Floats, Axes("group", "kind", "regulator")]
    """The sums of activity and z."""


def teacher_logs(blocks: Sequence[Stored[Block]], scale: str) -> csr_array:
    return csr_array(vstack([logs(block.read().teachers.unpack(), scale) for block in blocks], format="csr"))


def learning(blocks: Sequence[Stored[Block]], *_: object) -> Cost:
    values = sum(block.shape(lambda one: one.teachers.values)[0] for block in blocks)
    return costs.learning(values, costs.MOST_TEACHERS, blocks[0].read().teachers.width, 1000)


@task("Finding expression programs", learning)
def learn_programs(blocks: Sequence[Stored[Block]], features: Stored[Features], scale: str, seed: int) -> Programs:
    return find_programs(teacher_logs(blocks, scale), features.read().names.iloc[:, 0].tolist(), seed)


def priors_on_genes(
    columns: pd.DataFrame,
    means: Floats,
    varies: Flags,
    expressed: Flags | None,
    priors: Sequence[ReadPrior],
    name: str,
    gene_map: Source | None,
    organism: str | None,
    scale: str | None,
    scanned: Stored[Scanned] | None,
) -> Matched:
    """The priors on the genes that vary. The one column of `expression` is each gene's position in the matrix."""
    known = [gene for prior in priors for gene in prior.binding.genes]
    given, aliases = best_gene_names(columns, known, gene_map, Source(name))
    is_named, shown = given.notna().to_numpy(), given.to_numpy(object, copy=True)
    shown[is_named], gene_names = named_rows(given.dropna().tolist(), varies[is_named], aliases, organism, name)
    names = pd.Index(shown, dtype="str", name="gene")
    order = np.argsort(-means, kind="stable")  # Of several genes with one name, the most expressed is taken.
    order = order[varies[order] & names[order].notna()]
    order = order[~names[order].duplicated()]
    positions = pd.DataFrame({"position": order.astype(float)}, names[order]).sort_index()
    has_reads = None if expressed is None else pd.Series(expressed, names).groupby(level=0).any()
    return match_inputs(Expression(positions, "log", gene_names, has_reads), Source(name), priors, scale, scanned, None)


def on_columns(priors: Iterable[csc_array], positions: Integers, width: int) -> list[csc_array]:
    """Priors whose rows are at these `positions`, on all the genes of the matrix."""
    placer = csc_array((np.ones(len(positions)), (positions, np.arange(len(positions)))), (width, len(positions)))
    return [csc_array(placer @ prior) for prior in priors]


@task("Reading the priors")
def match_priors(
    features: Stored[Features],
    programs: Stored[Programs],
    name: str,
    gene_map: Source | None,
    organism: str | None,
    files: tuple[Source, ...],
    scale: str | None,
    scanned: Stored[Scanned] | None,
) -> Matched:
    priors, found = read_priors(files, scale, scanned), programs.read()
    genes = features.read().names, found.means, found.scales > 0, None
    return priors_on_genes(*genes, priors, name, gene_map, organism, scale, scanned)


@task("Relating regulons to programs", learning)
def learn_model(
    blocks: Sequence[Stored[Block]],
    programs: Stored[Programs],
    matched: Stored[Matched],
    binding: Stored[Binding],
    scale: str,
) -> CellModel:
    cells, positions = teacher_logs(blocks, scale), matched.read().expression.to_numpy(int)[binding.read().rows, 0]
    return learn_cells(cells, programs.read(), on_columns(binding.read().priors, positions, cells.shape[1]))


def _scoring(block: Stored[Block], model: Stored[CellModel], _: str, shown: Flags, *more: object) -> Cost:
    return costs.scoring(block.read().size, len(shown), model.shape(lambda one: one.loadings)[1])


@task("Scoring cells", _scoring)
def score_block(
    block: Stored[Block], model: Stored[CellModel], scale: str, shown: Flags, groups: Integers, count: int
) -> Scored:
    """`groups` is annotations x cells, numbered up to `count` over all annotations."""
    fitted = model.read()
    scores = fitted.score(logs(block.read().cells.unpack(), scale))
    z, members = fitted.z(scores), sums_by(groups, count)
    return Scored(scores, z[shown], np.stack([members @ scores.activity, members @ z], axis=1))
