"""RNA-seq counts of an ordinary experiment, in which regulons vary together between replicates whatever is done."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats
from dasknet.numerics.streams import stream
from dasknet.store.tsv import write_tsv

_TRUE_SITES = 0.6
_BYSTANDERS = 0.05
"""The share of genes that respond to a treatment without any regulator of the prior."""


@dataclass(frozen=True)
class CountStudy:
    counts: pd.DataFrame
    binding: pd.DataFrame
    """`source`, `target` and `weight`, which is 1 or -1."""
    samples: pd.DataFrame
    """`sample`, `condition` and, if the samples are paired, `donor`."""
    differences: pd.DataFrame
    """The true change in activity: treatments x regulators."""
    true_edges: pd.DataFrame

    def write(self, folder: Path) -> None:
        write_tsv(self.counts.reset_index(), folder / "expression.tsv")
        write_tsv(self.differences.reset_index(names="condition"), folder / "true_differences.tsv")
        for name in ("binding", "samples", "true_edges"):
            write_tsv(getattr(self, name), folder / f"{name}.tsv")


def simulate_counts(
    replicates: int = 3,
    genes: int = 6000,
    regulators: int = 200,
    *,
    treatments: int = 1,
    responding: float = 0.05,
    effect: float = 1.0,
    is_paired: bool = False,
    seed: int = 0,
) -> CountStudy:
    """Negative binomial counts about a log2 mean of baseline + donor + effects x activities.

    Every regulator's activity varies between samples, some far more than others. In each treatment a share
    `responding` of them also change by `effect`, up or down. The regulons have 5 to 200 genes, and share popular ones.
    """
    generator = stream(seed, "count study")
    sizes = np.exp(generator.uniform(np.log(5), np.log(min(200, genes / 10)), regulators)).astype(int)
    popularity, prior = generator.lognormal(0, 0.7, genes), np.zeros((genes, regulators))
    for regulator, size in enumerate(sizes):
        targets = generator.choice(genes, size, replace=False, p=popularity / popularity.sum())
        prior[targets, regulator] = generator.choice([1, -1], size, p=[0.85, 0.15])
    effects = prior * (generator.random(prior.shape) < _TRUE_SITES) * generator.gamma(4, 0.25, prior.shape)

    condition, donor = np.divmod(np.arange((treatments + 1) * replicates), replicates)
    shifts, bystanders = np.zeros((regulators, treatments + 1)), np.zeros((genes, treatments + 1))
    for treatment in range(1, treatments + 1):
        chosen = generator.choice(regulators, round(responding * regulators), replace=False)
        shifts[chosen, treatment] = effect * generator.choice([1, -1], len(chosen))
        bystanders[:, treatment] = generator.laplace(0, 0.4, genes) * (generator.random(genes) < _BYSTANDERS)
    swings = generator.lognormal(np.log(0.12), 0.5, (regulators, 1))
    activity = shifts[:, condition] + swings * generator.standard_normal((regulators, len(condition)))
    logs = generator.normal(7.5, 2, (genes, 1)) + effects @ activity + bool(responding) * bystanders[:, condition]
    if is_paired:
        of_donors = effects @ (2 * swings * generator.standard_normal((regulators, replicates)))
        logs += (of_donors + generator.normal(0, 0.3, (genes, replicates)))[:, donor]
    means, dispersion = 2**logs * generator.lognormal(0, 0.2, len(condition)), generator.lognormal(-4, 0.6, (genes, 1))
    counts = generator.poisson(generator.gamma(1 / dispersion, means * dispersion))

    gene_names, names = (
        pd.Index(np.arange(genes)).map("G{:05}".format),
        pd.Index(range(regulators)).map("TF{:03}".format),
    )
    labels = pd.Index(
        ["control", *(["treated"] if treatments == 1 else map("drug{}".format, range(1, treatments + 1)))]
    )
    samples = pd.DataFrame(
        {"sample": labels[condition] + "_" + (donor + 1).astype(str), "condition": labels[condition]}
    )

    def pairs(values: Floats) -> pd.DataFrame:
        source, target = np.nonzero(values.T)
        return pd.DataFrame({"source": names[source], "target": gene_names[target], "weight": values[target, source]})

    return CountStudy(
        pd.DataFrame(counts, gene_names.rename("gene"), samples["sample"]),
        pairs(prior),
        samples.assign(donor=[f"donor{one + 1}" for one in donor]) if is_paired else samples,
        pd.DataFrame(shifts[:, 1:].T, labels[1:], names),
        pairs(effects),
    )
