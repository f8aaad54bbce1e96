"""Expression, binding and the sample sheet, read onto one sorted list of genes and stored for the tasks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.design import Design
from dasknet.mlsvr.targets.similarity import popularity
from dasknet.mlsvr.tasks.covariates import read_covariates, store_covariates
from dasknet.mlsvr.tasks.sequence import scan_for_binding, scanned_aliases, scanned_binding
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.streams import stream
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.genes.identifiers import Aliases, match_genes, positions
from dasknet.readers.sets.binding import Binding, read_binding
from dasknet.settings.modules import ModulesSettings
from dasknet.sources.source import Source
from dasknet.store.bundle import Bundle, Matrix

FEWEST_GENES = 20


@dataclass(frozen=True)
class Inputs:
    expression: pd.DataFrame
    """Genes x samples on a log scale, both sorted."""
    sample_order: list[str]
    """The samples as the user's matrix has them."""
    design: Design
    binding: Bundle
    covariates: Bundle | None
    regulators: pd.DataFrame
    """`regulator`, `n_bound`, and `twin`: the position of the first regulator with the very same binding."""


def stored_binding(binding: Bundle, regulators: slice = slice(None)) -> csc_array:
    """Genes x regulators: all of them, or a block."""
    genes, count = binding.value("shape")
    first, last, _ = regulators.indices(count)
    starts = binding.array("starts", slice(first, last + 1))
    weights, rows = (binding.array(name, slice(int(starts[0]), int(starts[-1]))) for name in ("weights", "rows"))
    return csc_array((weights, rows, starts - starts[0]), shape=(genes, last - first))


def _on_shared_genes(
    expression: pd.DataFrame,
    binding: Binding,
    expression_source: Source,
    binding_source: object,
    aliases: Aliases | None,
) -> tuple[pd.DataFrame, csc_array, Floats | None, Flags]:
    found = match_genes(expression.index, binding.genes, expression_source, binding_source, aliases)
    if unmeasured := len(binding.genes) - int((found >= 0).sum()):
        note(f"Left out {unmeasured:,} genes of {binding_source} that have no expression.")
    if (absent := int((found < 0).sum())) and binding.is_complete:
        note(f"Left out {absent:,} genes of {expression_source} that {binding_source} has no row for.")
        expression, found = expression[found >= 0], found[found >= 0]
    elif absent:
        note(f"Took the {absent:,} genes of {expression_source} that {binding_source} does not list as unbound.")
    if len(expression) < FEWEST_GENES:
        raise InputError(
            f"{expression_source} and {binding_source} leave only {len(expression)} genes; at least {FEWEST_GENES} "
            "are needed. Give the whole matrix, and name the genes of interest with --genes."
        )
    rows = np.flatnonzero(found >= 0)
    picker = csc_array((np.ones(len(rows), np.float32), (rows, found[rows])), (len(found), len(binding.genes)))
    gc = None
    if binding.gc is not None and np.isfinite(known := np.where(found >= 0, binding.gc[found], np.nan)).any():
        gc = np.nan_to_num(known, nan=float(np.nanmedian(known)))
    return expression, csc_array(picker @ binding.weights).sorted_indices(), gc, _repeats(binding, found)


def _repeats(binding: Binding, found: Integers) -> Flags:
    """The genes whose promoter sequence an earlier gene has too."""
    groups = pd.Series(np.where(found >= 0, 0 if binding.groups is None else binding.groups[found], 0))
    repeats: Flags = (groups.duplicated() & (groups > 0)).to_numpy()
    if not repeats.any() or (~repeats).sum() < FEWEST_GENES:
        return np.zeros(len(found), bool)
    note(
        f"{repeats.sum():,} genes share promoter sequence with another, which stands for them in the regulators' test."
    )
    return repeats


def _twins(weights: csc_array) -> Integers:
    first: dict[bytes, int] = {}
    columns = (slice(*weights.indptr[column : column + 2]) for column in range(weights.shape[1]))
    keys = (weights.indices[column].tobytes() + weights.data[column].tobytes() for column in columns)
    return np.array([first.setdefault(key, position) for position, key in enumerate(keys)])


def _own_genes(genes: list[str], regulators: list[str]) -> Integers:
    """The gene that encodes each regulator, or -1."""
    position = {gene.casefold(): row for row, gene in enumerate(genes)}
    return np.array([position.get(name.casefold(), -1) for name in regulators])


@task("Reading the inputs", weights=("pair",), rows=("pair",), gc=("gene",), repeats=("gene",))
def read_inputs(
    expression_source: Source,
    given: Source | Bundle,
    gene_map: Source | None,
    samples: list[str] | None,
    options: dict[str, str],
    min_targets: int,
) -> Output:
    binding_scale = options.get("binding_scale")
    binding_source = given if isinstance(given, Source) else given.value("origin")
    binding, aliases = (
        (read_binding(given, binding_scale), None) if isinstance(given, Source) else scanned_binding(given)
    )
    known = [*binding.genes, *binding.regulators, *(name for names in aliases or () for name in names)]
    read = read_expression(
        expression_source, options["expression_scale"], known, samples, gene_map, options["normalise"]
    )
    if isinstance(given, Source) and binding.is_complete:
        matches = [(positions(names, read.values.index) >= 0).sum() for names in (binding.genes, binding.regulators)]
        if matches[1] > matches[0]:
            binding = read_binding(given, binding_scale, read.values.index)
    expression, weights, gc, repeats = _on_shared_genes(
        read.values, binding, expression_source, binding_source, aliases
    )

    names, counts = np.array(binding.regulators, dtype=object), np.diff(weights.indptr)
    is_uniform = weights.max(axis=0).toarray() == weights.min(axis=0).toarray()
    kept = (counts >= min_targets) & ~is_uniform
    if not kept.any():
        raise InputError(
            f"{binding_source}: no regulator binds at least {min_targets} of the measured genes but not all of them."
        )
    if not kept.all():
        note(
            f"Left out {(~kept).sum():,} regulators that bind fewer than {min_targets} measured genes, "
            f"or all of them alike: {listed(names[~kept])}."
        )
    weights = weights[:, np.flatnonzero(kept)]
    return {
        "expression": Matrix(expression),
        "is_ratio": read.scale == "log-ratio",
        "regulators": names[kept],
        "repeats": repeats,
        "weights": weights.data.astype(np.float32),
        "rows": weights.indices.astype(np.int32),
        "starts": weights.indptr.astype(np.int64),
        "shape": weights.shape,
    } | ({} if gc is None else {"gc": gc})


def _covariates(run: Run, settings: ModulesSettings, given: Source | Bundle, genes: pd.Index) -> Bundle | None:
    aliases = None if isinstance(given, Source) else scanned_aliases(given)
    if source := settings.covariates:
        return store_covariates(run, run.load(read_covariates, source), genes, source, settings.expression, aliases)
    if isinstance(given, Bundle) and "covariates" in given:
        return store_covariates(run, given, genes, "promoter composition", settings.expression, aliases)
    return None


def load_inputs(run: Run, settings: ModulesSettings) -> Inputs:
    """Read and check everything. The binding is stored by its content, so that equal inputs share their tasks."""
    sheet = settings.samples
    options = settings.model_dump(include={"expression_scale", "normalise", "binding_scale"}, exclude_none=True)
    listed_samples = sample_names(sheet) if sheet else None
    given = settings.binding or scan_for_binding(run, settings)
    files = settings.expression, given, settings.gene_map
    read = run.load(read_inputs, *files, listed_samples, options, settings.min_targets)
    expression, weights, names = read.matrix("expression"), stored_binding(read), read.array("regulators")
    samples = read_samples(sheet, expression.columns, settings.expression)
    design = Design.of(samples.sort_index(), read.value("is_ratio"), settings.reference, sheet)

    counts, gc = np.diff(weights.indptr), read.array("gc") if "gc" in read else None
    typical = np.sqrt(weights.astype(float).power(2).sum(axis=0) / counts)
    totals = abs(weights) @ (1 / typical)
    tie_order = stream(settings.seed, "ties").permutation(len(expression))
    items = {"genes": expression.index.to_numpy(), "regulators": names, "shape": weights.shape}
    items |= {"weights": weights.data, "rows": weights.indices.astype(np.int32), "starts": read.array("starts")}
    items |= {"totals": totals, "tie_order": tie_order, "repeats": read.array("repeats")}
    items |= {"popularity": popularity(weights), "own_genes": _own_genes(expression.index.tolist(), names.tolist())}
    by_gene = dict.fromkeys(("genes", "totals", "tie_order", "gc", "repeats", "popularity"), ("gene",))
    by_pair = dict.fromkeys(("weights", "rows"), ("pair",))
    binding = run.put("binding", items | ({} if gc is None else {"gc": gc}), **by_gene, **by_pair)

    regulators = pd.DataFrame({"regulator": names.tolist(), "n_bound": counts, "twin": _twins(weights)})
    if (copies := regulators.regulator[regulators.twin.duplicated(keep=False)]).size:
        note(f"{len(copies):,} regulators bind exactly as another does, and cannot be told apart: {listed(copies)}.")
    covariates = _covariates(run, settings, given, expression.index)
    return Inputs(expression[design.samples.index], list(samples.index), design, binding, covariates, regulators)


def store_profiles(run: Run, changes: Floats, samples: pd.Index) -> Bundle:
    """Genes x samples log changes, as the tasks read them."""
    items = {"expression": np.ascontiguousarray(changes, np.float32), "samples": samples.to_numpy()}
    items["shape"] = changes.shape
    return run.put("profiles", items, expression=("gene", "sample"), samples=("sample",))
