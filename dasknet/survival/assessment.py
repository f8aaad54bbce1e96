"""Everything about one signature in one cohort, but for its comparison with random signatures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from dasknet.numerics.arrays import Axes, Floats, Integers
from dasknet.numerics.rows import Rows, Schema, gather
from dasknet.numerics.streams import stream
from dasknet.survival.association import association
from dasknet.survival.cox import fit_cox
from dasknet.survival.follow_up import FollowUp
from dasknet.survival.kaplan_meier import kaplan_meier, median_survival
from dasknet.survival.kmeans import patient_groups
from dasknet.survival.log_rank import holm, log_rank
from dasknet.survival.random_signatures import start_draws

SCORE = "signature score"
_RATIO = dict.fromkeys(("hazard_ratio", "lower", "upper"), float)
_COUNTS = {"n_patients": int, "n_events": int}
TABLES: dict[str, Schema] = {
    "survival": {"statistic": float, "logrank_p": float, **_RATIO, "cox_p": float},
    "survival_groups": {"group": int, **_COUNTS, "median_survival": float, "mean_score": float},
    "survival_pairs": {"group": int, "other_group": int, "statistic": float, "p_value": float, "adjusted_p": float},
    "survival_features": {"feature": str, "n_patients": int, "statistic": float, "p_value": float},
    "survival_cox": {"model": str, "term": str, "coefficient": float, "standard_error": float}
    | {**_RATIO, "p_value": float, **_COUNTS},
    "survival_curves": {"group": int, "time": float, "at_risk": int, "events": int, "censored": int}
    | dict.fromkeys(("survival", "lower", "upper"), float),
    "survival_patients": {"patient": str, "group": int, "score": float},
    "survival_feature_counts": {"feature": str, "group": int, "level": str, "n_patients": int},
}


@dataclass(frozen=True)
class Patients:
    """A cohort's patients, in the order of `follow_up`. Covariates are numeric and features are text."""

    names: Annotated[list[str], Axes("patient")]
    follow_up: FollowUp
    covariates: pd.DataFrame
    features: pd.DataFrame


def signature_score(expression: Floats) -> Floats:
    """The first principal component of centred genes x patients, with an SD of 1, rising with the genes' mean."""
    values = expression.astype(float)
    genes, patients = values.shape
    gram = values @ values.T if genes < patients else values.T @ values
    leading = eigh(gram, subset_by_index=[len(gram) - 1] * 2)[1][:, 0]
    score = leading @ values if genes < patients else leading
    return np.asarray(np.copysign(1 / score.std(), score @ values.sum(axis=0)) * score)


def _numbered_by_score(labels: Integers, score: Floats) -> Integers:
    """Number the groups without a look at the outcome, which would bias the comparisons between them."""
    _, labels = np.unique(labels, return_inverse=True)
    means = np.bincount(labels, score) / np.bincount(labels)
    return np.argsort(np.argsort(means))[labels]


def _curves(follow_up: FollowUp, labels: Integers, score: Floats) -> Iterator[Rows]:
    for group in range(labels.max() + 1):
        members = labels == group
        curve = kaplan_meier(follow_up[members])
        yield "survival_curves", {"group": group + 1, **curve}
        yield (
            "survival_groups",
            {
                "group": group + 1,
                "n_patients": members.sum(),
                "n_events": curve["events"].sum(),
                "median_survival": median_survival(curve),
                "mean_score": score[members].mean(),
            },
        )


def _pairs(follow_up: FollowUp, labels: Integers) -> Rows:
    pairs = np.array(list(combinations(range(labels.max() + 1), 2)), int).reshape(-1, 2)
    statistics, p_values = np.full((2, len(pairs)), np.nan)
    for row, pair in enumerate(pairs):
        members = np.isin(labels, pair)
        statistics[row], p_values[row] = log_rank(follow_up[members], (labels[members] == pair[1]).astype(int))
    return "survival_pairs", {
        "group": pairs[:, 0] + 1,
        "other_group": pairs[:, 1] + 1,
        "statistic": statistics,
        "p_value": p_values,
        "adjusted_p": holm(p_values),
    }


def _features(features: pd.DataFrame, labels: Integers, seed: int) -> Iterator[Rows]:
    for feature, values in features.items():
        codes, levels = pd.factorize(values, sort=True)
        counts = np.zeros((labels.max() + 1, len(levels)), int)
        np.add.at(counts, (labels[codes >= 0], codes[codes >= 0]), 1)
        statistic, p_value = association(counts, stream(seed, "feature", str(feature)))
        test = {"feature": feature, "n_patients": counts.sum(), "statistic": statistic, "p_value": p_value}
        yield "survival_features", test
        group, level = np.indices(counts.shape).reshape(2, -1)
        cells = {"feature": feature, "group": group + 1, "level": levels[level], "n_patients": counts.ravel()}
        yield "survival_feature_counts", cells


def _cox(patients: Patients, model: str, terms: Mapping[str, Floats]) -> dict[str, Any]:
    """A model of `terms` and the covariates, on the patients who have every covariate."""
    values = np.vstack([*terms.values(), patients.covariates.to_numpy(float).T])
    complete = np.isfinite(values).all(axis=0)
    follow_up = patients.follow_up[complete]
    return {
        "model": model,
        "term": [*terms, *patients.covariates],
        **fit_cox(follow_up, values[:, complete]).columns(),
        "n_patients": complete.sum(),
        "n_events": follow_up.event.sum(),
    }


def assess(expression: Floats, patients: Patients, groups: int, seed: int) -> Iterator[Rows]:
    """The rows of each table for one signature, given its standardised genes x patients."""
    follow_up = patients.follow_up
    score = signature_score(expression)
    labels = _numbered_by_score(patient_groups(expression, start_draws(seed, groups)), score)
    yield "survival_patients", {"patient": patients.names, "group": labels + 1, "score": score}
    yield from _curves(follow_up, labels, score)
    yield _pairs(follow_up, labels)
    yield from _features(patients.features, labels, seed)
    by_score = _cox(patients, "score", {SCORE: score})
    yield "survival_cox", by_score
    reference = np.bincount(labels).argmax()
    others = {f"group {g + 1} vs {reference + 1}": labels == g for g in range(labels.max() + 1) if g != reference}
    if others:
        yield "survival_cox", _cox(patients, "groups", others)
    statistic, p_value = log_rank(follow_up, labels)
    yield (
        "survival",
        {
            "statistic": statistic,
            "logrank_p": p_value,
            **{name: by_score[name][0] for name in _RATIO},
            "cox_p": by_score["p_value"][0],
        },
    )


def assess_all(
    expression: Floats, members: pd.DataFrame, patients: Patients, groups: int, seed: int
) -> list[pd.DataFrame]:
    """Each of `TABLES`, for `members`: rows of a signature's `number` and a `gene`'s row in `expression`."""
    pieces = defaultdict(list)
    for number, genes in members.groupby("number")["gene"]:
        for table, rows in assess(expression[genes.to_numpy()], patients, groups, seed):
            pieces[table].append({"number": number, **rows})
    return [gather(pieces[name], {"number": int, **schema}) for name, schema in TABLES.items()]
