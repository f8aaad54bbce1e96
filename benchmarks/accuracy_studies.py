"""Studies with a known answer, for the accuracy benchmark."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.measure import DATA

# The standard deviation of the noise added to SynTReN, over that of its values. Least squares then does about as
# badly as in Chen et al. (AUC 0.55).
SYNTREN_NOISE = 0.75


@dataclass(frozen=True)
class Study:
    expression: pd.DataFrame
    """Genes x samples log changes."""
    prior: pd.DataFrame
    """Genes x regulators, on the same genes."""
    truth: pd.DataFrame | pd.Series
    """Flags for true edges or true regulators, or the regulator that was deleted in each sample."""


def matrix(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, sep="\t", index_col=0).groupby(level=0).mean()


def centred(expression: pd.DataFrame) -> pd.DataFrame:
    return expression.sub(expression.mean(axis=1), axis=0)


def noisy_prior(truth: pd.DataFrame, kept: float, false_per_true: int, generator: np.random.Generator) -> pd.DataFrame:
    """A share of each regulator's true targets, among false ones."""
    prior = pd.DataFrame(0.0, truth.index, truth.columns)
    for regulator, is_true in truth.items():
        count = max(1, round(kept * is_true.sum()))
        false = generator.permutation(truth.index[~is_true])[: min(count * false_per_true, len(truth) // 3)]
        prior.loc[[*generator.permutation(truth.index[is_true])[:count], *false], regulator] = 1
    return prior


def with_decoys(study: Study, each: int, generator: np.random.Generator) -> Study:
    """Add shuffled copies of every regulator. The truth becomes which regulators are real."""
    real = study.prior
    copies = [pd.DataFrame(generator.permuted(real, axis=0), *real.axes).add_prefix(f"decoy{i}_") for i in range(each)]
    prior = real.join(copies)
    return Study(study.expression, prior, pd.Series(prior.columns.isin(real.columns), prior.columns))


def bsubtilis(kept: float, false_per_true: int, seed: int, samples: int | None = None) -> Study:
    generator = np.random.default_rng(seed)
    expression = matrix("bsubtilis/expression.tsv.gz")
    truth = matrix("bsubtilis/true_edges.tsv.gz").reindex(expression.index, fill_value=0) != 0
    truth = truth.loc[:, truth.sum() >= 10]
    if samples:
        expression = expression.sample(samples, axis=1, random_state=generator)
    return Study(centred(expression), noisy_prior(truth, kept, false_per_true, generator), truth)


def syntren(seed: int) -> Study:
    """As in the paper: 50 samples and about 29 true regulators. Half the true sites are hidden among false ones."""
    generator = np.random.default_rng(seed)
    expression = centred(matrix("simulated/syntren300_expression.tsv.gz").sample(50, axis=1, random_state=generator))
    expression += SYNTREN_NOISE * expression.to_numpy().std() * generator.standard_normal(expression.shape)
    edges = pd.read_csv(DATA / "simulated/syntren300_true_edges.tsv", sep="\t")
    truth = pd.crosstab(edges.target, edges.tf).reindex(expression.index, fill_value=0) > 0
    truth = truth.loc[:, truth.sum() >= 5]
    return Study(centred(expression), noisy_prior(truth, 0.5, 2, generator), truth)


def yeast_prior(kind: str, genes: pd.Index, by_orf: bool = True) -> pd.DataFrame:
    """`ChIP` or `motifs`, for the regulators that bind at least five of the genes."""
    if kind == "motifs":
        prior = np.log1p(matrix("yeast/motif_counts.tsv.gz").abs())
    else:
        prior = (-np.log10(matrix("yeast/lee_binding_pvalues.tsv.gz").clip(lower=1e-10)) - 1.5).clip(0, 5)
        names = pd.read_csv(DATA / "yeast/lee_tf_names.tsv", sep="\t", index_col=0).orf.dropna()
        prior = prior.rename(columns=names.drop_duplicates() if by_orf else {})
    prior = prior.reindex(genes).fillna(0)
    return prior.loc[:, (prior > 0).sum() >= 5]


def yeast_targets(expression_name: str, kind: str) -> Study:
    expression = matrix(f"yeast/{expression_name}_expression.tsv.gz")
    prior = yeast_prior(kind, expression.index)
    truth = matrix("yeast/true_edges.tsv.gz").reindex(expression.index, fill_value=0) != 0
    shared = prior.columns.intersection(truth.columns[truth.sum() >= 5])
    return Study(expression, prior[shared], truth[shared])


def th17() -> Study:
    """A course of mouse T cells with ChIP-seq of nine factors. The truth is what five knockouts change."""
    expression = centred(matrix("courses/th17/expression.tsv.gz"))
    expression = expression[expression.std(axis=1) > 1e-9]
    prior, changed = (
        pd.read_csv(DATA / f"courses/th17/{name}.tsv.gz", sep="\t")
        .pivot_table("weight", "target", "source", "max")
        .reindex(expression.index)
        for name in ("chip", "knockouts")
    )
    return Study(expression, prior.fillna(0), changed.notna())


def cell_cycle(listed: str) -> Study:
    expression = matrix("yeast/spellman_expression.tsv.gz")
    prior = yeast_prior("ChIP", expression.index, by_orf=False)
    known = pd.read_csv(DATA / "yeast/known_cell_cycle_tfs.tsv", sep="\t", index_col=0)[listed]
    return Study(expression, prior, known.reindex(prior.columns) == 1)


def deletions(kind: str) -> Study:
    expression = matrix("yeast/kemmeren_deletions.tsv.gz")
    prior = yeast_prior(kind, expression.index)
    return Study(expression, prior, expression.columns.intersection(prior.columns).to_series())
