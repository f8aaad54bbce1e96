"""An expression study with planted regulators, a saturating response, and a prior with false and missing sites."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.numerics.arrays import Floats
from dasknet.numerics.streams import stream
from dasknet.store.tsv import write_tsv

SATURATION = 2.0
_HIDDEN_FACTORS = 5


@dataclass(frozen=True)
class ExpressionStudy:
    expression: pd.DataFrame
    """Genes x samples, log2."""
    binding: pd.DataFrame
    """The prior: `source`, `target`, `weight`."""
    samples: pd.DataFrame
    """`sample` and `condition`."""
    true_edges: pd.DataFrame
    """`source`, `target` and the signed `weight`, for the active regulators only."""
    activities: pd.DataFrame
    """Samples x active regulators."""

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_tsv(self.expression.round(3).reset_index(), folder / "expression.tsv")
        write_tsv(self.activities.reset_index(), folder / "true_activities.tsv")
        for name in ("binding", "samples", "true_edges"):
            write_tsv(getattr(self, name), folder / f"{name}.tsv")


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _pairs(values: Floats, genes: list[str], regulators: list[str]) -> pd.DataFrame:
    columns, rows = np.nonzero(values.T)
    names = {"source": pd.Index(regulators)[columns], "target": pd.Index(genes)[rows]}
    return pd.DataFrame(names | {"weight": values[rows, columns].round(3)})


def simulate_expression(
    genes: int = 2000,
    samples: int = 40,
    regulators: int = 40,
    *,
    active: float = 0.25,
    bound: float = 0.05,
    false_sites: float = 0.6,
    missing_sites: float = 0.3,
    noise: float = 1.0,
    missing_values: float = 0.02,
    shift: float = 0.0,
    seed: int = 0,
) -> ExpressionStudy:
    """y = baseline + S tanh(W a / S) + hidden factors + noise, where S is the saturation.

    A share `active` of the regulators have targets, a fifth of them repressed. The prior lists `bound` of the genes
    for every regulator; `false_sites` of those are no targets, and it lacks `missing_sites` of the true ones. With a
    `shift`, the second half of the samples is a condition `treated`, in which every other active regulator is that
    many standard deviations more active than in `control`.
    """
    generator = stream(seed, "expression study")
    gene_names, sample_names, regulator_names = _names("G", genes), _names("S", samples), _names("TF", regulators)
    chosen = np.sort(generator.choice(regulators, round(active * regulators), replace=False))
    n_bound = max(3, round(bound * genes))
    n_known = max(2, round(n_bound * (1 - false_sites)))
    n_missed = round(n_known * missing_sites / (1 - missing_sites))

    prior, effects = np.zeros((genes, regulators), np.float32), np.zeros((genes, len(chosen)), np.float32)
    for regulator in range(regulators):
        drawn = generator.choice(genes, min(genes, n_bound + n_missed), replace=False)
        prior[drawn[:n_bound], regulator] = generator.uniform(0.5, 2, n_bound)
        if regulator in chosen:
            targets = np.append(drawn[:n_known], drawn[n_bound:])
            signs = generator.choice([1, -1], len(targets), p=[0.8, 0.2])
            effects[targets, np.searchsorted(chosen, regulator)] = signs * generator.uniform(0.5, 1.5, len(targets))

    activity = generator.standard_normal((len(chosen), samples), np.float32)
    is_treated = (np.arange(samples) >= samples // 2) & (shift != 0)
    activity[::2, is_treated] += shift
    hidden = generator.normal(0, 0.2, (genes, _HIDDEN_FACTORS)) @ generator.normal(size=(_HIDDEN_FACTORS, samples))
    values = SATURATION * np.tanh(effects @ activity / SATURATION) + hidden + generator.normal(8, 1.5, (genes, 1))
    values += noise * generator.lognormal(-0.1, 0.3, (genes, 1)) * generator.standard_normal((genes, samples))
    values[generator.random(values.shape) < missing_values] = np.nan

    sample_index, active_names = pd.Index(sample_names, name="sample"), [regulator_names[i] for i in chosen]
    conditions = np.where(is_treated, "treated", "control" if shift else "all")
    return ExpressionStudy(
        pd.DataFrame(values, pd.Index(gene_names, name="gene"), sample_index),
        _pairs(prior, gene_names, regulator_names),
        pd.DataFrame({"sample": sample_names, "condition": conditions}),
        _pairs(effects, gene_names, active_names),
        pd.DataFrame(activity.T, sample_index, active_names),
    )
