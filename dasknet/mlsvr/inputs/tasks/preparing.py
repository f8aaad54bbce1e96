"""From the files to the design, the binding and the changes that the analysis works on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, counted, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.inputs.records import Binding, Matched, Profiles
from dasknet.mlsvr.inputs.regulons import merged, twins
from dasknet.mlsvr.inputs.tasks.reading import FEWEST_GENES, read_inputs
from dasknet.mlsvr.inputs.tasks.scan import scan_for_binding
from dasknet.numerics.arrays import Flags, Floats, blocks
from dasknet.numerics.design import Design
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.settings.activities import ActivitiesSettings
from dasknet.settings.expression import ExpressionSettings
from dasknet.store.records import Parts, Stored, joined

MATRIX_COPIES = 5
"""Of the expression matrix, that a task on all of it holds at once."""
_VALUES_TOGETHER = 4_000_000


@dataclass(frozen=True)
class Inputs:
    matched: Stored[Matched]
    binding: Stored[Binding]
    design: Design
    sample_order: list[str]
    """The samples as the user's matrix has them."""
    condition_order: list[str]
    """The conditions as the user's sheet has them."""


def _repeats(groups: Floats | None, genes: int) -> Flags:
    repeats = np.zeros(genes, bool) if groups is None else pd.Series(groups).duplicated().to_numpy() & (groups > 0)
    if not repeats.any() or (~repeats).sum() < FEWEST_GENES:
        return np.zeros(genes, bool)
    note(
        f"{repeats.sum():,} genes share promoter sequence with another, which stands for them in the regulators' test."
    )
    return repeats


def usable(prior: csc_array, min_targets: int) -> csc_array:
    """Without the regulators that bind too few genes, or all alike."""
    counts = np.diff(prior.indptr)
    is_kept = (counts >= min_targets) & (prior.max(axis=0).toarray() != prior.min(axis=0).toarray())
    sites = np.repeat(is_kept, counts)
    starts = np.append(0, np.cumsum(counts * is_kept)).astype(prior.indptr.dtype)
    return csc_array((prior.data[sites], prior.indices[sites], starts), prior.shape)


@task("Choosing genes and regulators")
def prepare_binding(matched: Stored[Matched], is_compared: bool, min_targets: int) -> Binding:
    read = matched.read()
    rows = np.arange(len(read.genes))
    if is_compared and read.has_reads is not None and FEWEST_GENES <= read.has_reads.sum() < len(rows):
        rows = rows[read.has_reads]
        note(f"Left out {counted(len(read.genes) - len(rows), 'gene')} with under one read in a million.")
    priors = [usable(prior if len(rows) == len(read.genes) else prior[rows], min_targets) for prior in read.priors]
    for name, prior in zip(read.prior_names, priors, strict=True):
        if not prior.nnz:
            raise InputError(
                f"{name}: no regulator binds at least {min_targets} of the measured genes but not all of them."
            )
    if (is_unused := ~np.any([np.diff(prior.indptr) for prior in priors], axis=0)).any():
        note(
            f"Left out {counted(is_unused.sum(), 'regulator')} with fewer than {min_targets} measured targets, "
            f"or bound to all genes alike: {listed(read.regulators[is_unused])}."
        )
    priors, names = [prior[:, ~is_unused].sorted_indices() for prior in priors], read.regulators[~is_unused]
    weights, expressed = merged(priors), read.expressed[~is_unused]
    if (absent := names[expressed == 0]).size:
        note(f"Did not test {counted(len(absent), 'regulator')} whose own gene is not expressed: {listed(absent)}.")
    if (copies := names[pd.Series(first := twins(weights)).duplicated(keep=False)]).size:
        note(f"{len(copies):,} regulators bind exactly as another does, and cannot be told apart: {listed(copies)}.")
    gc, groups, traits = (
        None if own is None else own[rows] for own in (read.gc, read.promoter_groups, read.covariates)
    )
    return Binding(
        shape=weights.shape,
        weights=weights,
        priors=Parts(priors),
        prior_names=read.prior_names,
        genes=read.genes[rows],
        rows=rows,
        regulators=names,
        n_bound=np.diff(weights.indptr),
        twins=first,
        expressed=expressed,
        repeats=_repeats(groups, len(rows)),
        gc=gc,
        covariates=None if traits is None else traits - traits.mean(axis=0),
    )


def analysed(table: pd.DataFrame, binding: Binding, design: Design) -> Floats:
    """A matrix of `Matched`, on the genes and samples that are analysed."""
    values = table.to_numpy(np.float32)
    values = values if len(binding.rows) == len(values) else values[binding.rows]
    return np.asarray(values.take(table.columns.get_indexer(design.samples.index), axis=1))


def _holding(cells: int) -> Cost:
    return Cost(seconds=3e-8 * cells, memory=5e7 + 4 * MATRIX_COPIES * cells)


def holding_the_matrix(matched: Stored[Matched], *_: object) -> Cost:
    return _holding(len(matched.read().genes) * len(matched.read().samples))


def _of_block(_: object, __: object, design: Design, genes: slice) -> Cost:
    return _holding((genes.stop - genes.start) * len(design.samples))


@task("Finding changes", _of_block)
def change_genes(matched: Stored[Matched], binding: Stored[Binding], design: Design, genes: slice) -> Profiles:
    block = binding.read(genes)
    table = matched.read(slice(block.rows[0], block.rows[-1] + 1)).expression.iloc[block.rows - block.rows[0]]
    changes = np.ascontiguousarray(design.changes(analysed(table, block, design)))
    return Profiles((changes.shape[0], changes.shape[1]), changes, design.samples.index)


@task("Joining changes")
def join_genes(parts: list[Stored[Profiles]]) -> Profiles:
    changes = joined(parts, lambda part: part.expression)
    return Profiles((changes.shape[0], changes.shape[1]), changes, parts[0].read().samples)


def find_changes(run: Run, inputs: Inputs) -> list[Stored[Profiles]]:
    """In blocks of genes. They follow from the shape alone, since sums over them are rounded block by block."""
    cut = blocks(inputs.binding.read().shape[0], _VALUES_TOGETHER // len(inputs.design.samples))
    return run.submit(change_genes(inputs.matched, inputs.binding, inputs.design, genes) for genes in cut)


def whole(run: Run, parts: list[Stored[Profiles]]) -> Stored[Profiles]:
    return parts[0] if len(parts) == 1 else run.submit(join_genes(parts))


@task("Taking a condition's samples")
def take_samples(profiles: Stored[Profiles], members: Flags) -> Profiles:
    read = profiles.read()
    return Profiles((read.shape[0], int(members.sum())), read.expression[:, members], read.samples[members])


def _samples(settings: ActivitiesSettings, read: Matched) -> pd.DataFrame:
    sheet = settings.samples
    samples = read_samples(sheet, read.samples, settings.expression, settings.condition_column, settings.adjust_for)
    if set(samples.condition) != {"all"} or "control" in samples:
        return samples
    if "time" in samples and samples.time.nunique(dropna=False) == samples.time.nunique() == 2:
        labels = samples.time.map(lambda time: f"{time:g}{' min' * samples.attrs['minutes']}")
        is_first = samples.time == samples.time.min()
        pools = [() if first else tuple(sorted(samples.index[is_first])) for first in is_first]
        return samples.drop(columns="time").assign(condition=labels, control=pools, is_control=is_first)
    if (unused := samples.attrs.get("unused")) and "time" not in samples:
        raise InputError(
            f"{sheet}: no column is called condition. Say which one holds the conditions, as in --condition-column "
            f"{unused[0]}; the sheet has {listed(unused, 12)}. To compare nothing, leave those columns out."
        )
    return samples


def _design(settings: ActivitiesSettings, read: Matched) -> tuple[Design, list[str]]:
    samples = _samples(settings, read)
    if read.change is not None or (read.is_ratio and len(samples) == 1):
        if settings.reference or settings.contrast or settings.adjust_for:
            raise InputError(
                f"{settings.expression} holds the results of a comparison, so there are no samples to compare or "
                "adjust. Drop --reference, --contrast and --adjust-for, or give the counts."
            )
        return Design.of_contrasts(samples.sort_index()), list(samples.index)
    design = Design.of(samples.sort_index(), read.is_ratio, settings.reference, settings.samples, settings.contrast)
    return design, list(samples.index)


def load_inputs(run: Run, settings: ActivitiesSettings) -> Inputs:
    """Read and check everything, and say what was read."""
    reading = ExpressionSettings.parse(
        {name: getattr(settings, name) for name in ExpressionSettings.model_fields if name != "seed"}
    )
    samples = sample_names(settings.samples) if settings.samples else None
    scanned = scan_for_binding(run, settings) if settings.is_scanned else None
    priors = settings.binding, settings.binding_scale, scanned
    matched = run.load(read_inputs(reading, samples, *priors, settings.covariates))
    design, sample_order = _design(settings, matched.read())
    binding = run.load(prepare_binding(matched, design.is_compared, settings.min_targets))
    for line in design.summary():
        note(line)
    listed_first = [*design.samples.attrs.get("conditions", ()), *design.samples.condition[sample_order]]
    present = set(design.samples.condition)
    conditions = [name for name in dict.fromkeys(listed_first) if name in present]
    return Inputs(matched, binding, design, sample_order, conditions)
