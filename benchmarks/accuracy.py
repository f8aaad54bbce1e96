"""Accuracy for regulators, activities and targets, beside decoupler, Inferelator, least squares and the LASSO.

    python -m benchmarks.accuracy [--long] [PART ...]

Inferelator regresses every twelfth gene of B. subtilis, and its time is scaled up. With `--long` it runs on all genes
of every study of targets, which takes about twenty minutes of CPU for each.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import dasknet
from benchmarks import accuracy_peers as peers
from benchmarks import accuracy_studies as studies
from benchmarks import measure
from benchmarks.accuracy_studies import Study
from dasknet.results import Results
from dasknet.simulate.expression import simulate_expression

SEEDS = range(5)
STEP = 12
# Targets and activities do not depend on the regulators' test, so it is kept short where only they are scored.
SHORT = {"permutations": 100, "max_set_size": 1}

type Cases = dict[str, list[Study]]


def analyse(study: Study, **options: object) -> Results:
    options = {"expression_scale": "log-ratio", "min_targets": 2, "quiet": True, **options}
    return dasknet.find_modules(study.expression, study.prior, **options)


def print_table(title: str, rows: dict[str, list[dict[str, float]]]) -> None:
    """Each row is the mean over its repeats."""
    table = pd.DataFrame({label: pd.DataFrame(repeats).mean() for label, repeats in rows.items()}).T
    columns = list(dict.fromkeys(name for repeats in rows.values() for name in repeats[0]))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for label, row in table[columns].iterrows():
        print(f"| {label} | {' | '.join('' if np.isnan(value) else f'{value:.3f}' for value in row)} |", flush=True)


def compare(title: str, cases: Cases, score: Callable[[Study, dict[str, pd.DataFrame]], dict[str, float]]) -> None:
    """Score each study, given the peers' samples x regulators activities. decoupler starts only once."""
    by_peer = iter(peers.decoupler([study for repeats in cases.values() for study in repeats]))
    print_table(title, {label: [score(study, next(by_peer)) for study in repeats] for label, repeats in cases.items()})


def regulators(long: bool) -> None:
    """A peer's score for a regulator is its mean squared activity."""

    def score(study: Study, activities: dict[str, pd.DataFrame]) -> dict[str, float]:
        ours = analyse(study, max_set_size=1).regulators.set_index("regulator").score
        others = {name: (values**2).mean() for name, values in (activities | peers.baselines(study)).items()}
        return {
            name: roc_auc_score(study.truth, scores.reindex(study.truth.index).fillna(scores.min() - 1))
            for name, scores in {"dasknet": ours, **others}.items()
        }

    generator = np.random.default_rng(0)
    cases = {
        "SynTReN, 28 among 84 decoys": [studies.with_decoys(studies.syntren(seed), 3, generator) for seed in SEEDS],
        "B. subtilis, 1 site in 16 true": [studies.with_decoys(studies.bsubtilis(0.4, 15, 0), 1, generator)],
        "Yeast cell cycle, core 9": [studies.cell_cycle("in_core_9")],
        "Yeast cell cycle, list of 19": [studies.cell_cycle("in_19_subset")],
    }
    compare("Regulators: AUC", cases, score)


def activities(long: bool) -> None:
    def score(study: Study, others: dict[str, pd.DataFrame]) -> dict[str, float]:
        ours = analyse(study, **SHORT).activities.pivot(index="sample", columns="regulator", values="z")
        found = {}
        for name, values in {"dasknet": ours, **others, **peers.baselines(study)}.items():
            ranks = (
                values.reindex(columns=study.prior.columns).fillna(0).abs().rank(axis=1, ascending=False, method="max")
            )
            found[name] = np.mean([1 / ranks.at[sample, deleted] for sample, deleted in study.truth.items()])
        return found

    cases = {f"Yeast deletions, {kind}": [studies.deletions(kind)] for kind in ("ChIP", "motifs")}
    compare("Activities: mean reciprocal rank of the deleted regulator", cases, score)


def edge_scores(edges: pd.DataFrame) -> pd.DataFrame:
    return edges.pivot(index="target", columns="source", values="probability")


def targets(long: bool) -> None:
    """decoupler finds no targets, so it gets the usual recipe: each gene's correlation with the activity."""

    def score(study: Study, activities: dict[str, pd.DataFrame], metric: Callable[..., float]) -> dict[str, float]:
        genes, activity = study.expression.fillna(0), activities["ULM"]
        correlations = np.corrcoef(genes, activity.T)[: len(genes), len(genes) :]
        correlated = pd.DataFrame(np.abs(correlations), genes.index, activity.columns)
        found = {
            "dasknet": edge_scores(analyse(study, min_probability=0, **SHORT).edges),
            "Prior alone": study.prior,
            "Rank product with variance": -study.prior.rank(ascending=False).mul(
                genes.std(axis=1).rank(ascending=False), axis=0
            ),
            "ULM correlation + prior": correlated / correlated.std() + 2 * (study.prior != 0),
        }
        if long:
            found["Inferelator"] = peers.inferelator(study)[0]
        truth = study.truth
        return {
            name: np.mean([metric(truth[r], column) for r, column in scores.reindex_like(truth).fillna(0).items()])
            for name, scores in found.items()
        }

    cases = {
        "B. subtilis, half the sites among 4x as many false": [studies.bsubtilis(0.5, 4, 10)],
        "B. subtilis, 1 site in 16 true": [studies.bsubtilis(0.4, 15, 11)],
        "B. subtilis, 12 samples": [studies.bsubtilis(0.5, 4, 12, samples=12)],
        "B. subtilis, 3 samples": [studies.bsubtilis(0.5, 4, 13, samples=3)],
        **{
            f"Yeast {process}, {kind}": [studies.yeast_targets(name, kind)]
            for process, name in (("stress", "gasch"), ("cell cycle", "spellman"))
            for kind in ("motifs", "ChIP")
        },
        "Th17, ChIP-seq against knockouts": [studies.th17()],
    }
    compare("Targets: mean AUPR per regulator", cases, lambda *given: score(*given, average_precision_score))
    cases = {"SynTReN": [studies.syntren(seed) for seed in SEEDS]}
    compare("Targets: mean AUC per regulator", cases, lambda *given: score(*given, roc_auc_score))


def calibration(long: bool) -> None:
    def score(seed: int, **design: float) -> pd.DataFrame:
        study = simulate_expression(regulators=60, seed=seed, **design)
        edges = dasknet.find_modules(study.expression, study.binding, quiet=True, **SHORT).edges
        pairs = (pd.MultiIndex.from_frame(table[["source", "target"]]) for table in (edges, study.true_edges))
        return edges.assign(is_true=next(pairs).isin(next(pairs)))

    designs = [{}, {"noise": 0.5}, {"noise": 2}, {"noise": 3}, {"false_sites": 0.2}, {"false_sites": 0.9}]
    rows = {}
    for design in [*designs, {"missing_sites": 0.7}, {"samples": 12}, {"samples": 200, "noise": 3}]:
        edges = pd.concat(score(seed, **design) for seed in SEEDS)
        bands = pd.cut(edges.probability, [0.2, 0.4, 0.6, 0.7, 0.9, 1])
        shares = edges.is_true.groupby(bands, observed=False).mean()
        label = ", ".join(f"{name} {value}" for name, value in design.items()) or "default"
        rows[label] = [{f"{band.left} to {band.right}": share for band, share in shares.items()}]
    print_table("Simulated: share of edges that are true, by probability", rows)


def inferelator(long: bool) -> None:
    """End to end on B. subtilis. Both use every core."""
    study = studies.bsubtilis(0.5, 4, 10)
    confidences, seconds = peers.inferelator(study, 1 if long else STEP)
    with tempfile.TemporaryDirectory() as scratch:
        folder = peers.write(study, Path(scratch))
        files = {"expression": folder / "expression.tsv", "binding": folder / "prior.tsv"}
        ours = edge_scores(analyse(study, min_probability=0, **SHORT).edges)
        cost = measure.dasknet("modules", out=folder / "study", **files)
    truth = study.truth.loc[confidences.index]
    pooled = {
        name: average_precision_score(truth.stack(), scores.reindex_like(truth).fillna(0).stack())
        for name, scores in (("dasknet", ours), ("Inferelator", confidences), ("Prior alone", study.prior))
    }
    print_table("Targets: AUPR over all pairs", {f"B. subtilis, {len(truth):,} genes": [pooled]})
    print("\n| B. subtilis, end to end | Figure | Goal |\n|---|---|---|")
    measure.show("dasknet", cost)
    measure.show("Inferelator", f"{seconds:.0f} s")
    faster = seconds / cost.seconds
    measure.show("Times faster", f"{faster:.0f}", "20", faster >= 20)


def main() -> None:
    parts = {part.__name__: part for part in (regulators, activities, targets, calibration, inferelator)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--long", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.long)


if __name__ == "__main__":
    main()
