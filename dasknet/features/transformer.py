"""A scikit-learn transformer from expression to regulators' activities. It runs in this process, without a study."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dasknet.errors import InputError, listed
from dasknet.guards.notes import listening
from dasknet.mlsvr.activities.priors import Model
from dasknet.mlsvr.activities.ridge import Activities
from dasknet.mlsvr.activities.tasks.costs import VALUES_AT_ONCE
from dasknet.mlsvr.cells.groups import sampled
from dasknet.mlsvr.cells.programs import find_programs
from dasknet.mlsvr.cells.scoring import learn_cells
from dasknet.mlsvr.cells.tasks.costs import MOST_TEACHERS
from dasknet.mlsvr.cells.tasks.scoring import on_columns, priors_on_genes
from dasknet.mlsvr.cells.values import check_values, logs, look_like_cells, scale_of
from dasknet.mlsvr.inputs.regulons import presence
from dasknet.mlsvr.inputs.tasks.preparing import usable
from dasknet.mlsvr.inputs.tasks.reading import read_priors
from dasknet.numerics import normalisation
from dasknet.numerics.arrays import Array, Flags, Floats, Integers, blocks
from dasknet.readers.expression.scales import detect_scale
from dasknet.settings.activities import ActivitiesSettings
from dasknet.settings.expression import Scale


class RegulatorActivities(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Samples or cells x genes to samples or cells x regulators, as `infer_activities` estimates them.

    `X` is a DataFrame, an AnnData, or an array or sparse matrix whose columns `genes` names. `output` is `z` or
    `activity`. The other parameters are those of `infer_activities`. `fit` learns the scale, the genes' means, the
    cells' programs, the shrinkage and the priors' weights; `transform` treats each row on its own.
    """

    def __init__(
        self,
        binding: Any = None,
        *,
        output: Literal["z", "activity"] = "z",
        genes: Any = None,
        layer: str | None = None,
        observations: Literal["auto", "cells", "samples"] = "auto",
        expression_scale: Scale = "auto",
        binding_scale: Literal["strength", "pvalue"] | None = None,
        min_targets: int = 3,
        seed: int = 0,
    ) -> None:
        self.binding = binding
        self.output = output
        self.genes = genes
        self.layer = layer
        self.observations = observations
        self.expression_scale = expression_scale
        self.binding_scale = binding_scale
        self.min_targets = min_targets
        self.seed = seed

    def _matrix(self, X: Any) -> tuple[Any, pd.Index, pd.Index]:
        """The values, and the names of their rows and columns."""
        if hasattr(X, "obs_names"):
            owner = X.raw if self.layer == "raw" else X
            values = owner.X if self.layer in (None, "raw") else X.layers[self.layer]
            return values if issparse(values) else values[:], X.obs_names, owner.var_names
        if isinstance(X, pd.DataFrame):
            return X.to_numpy(np.float32), X.index.astype(str), X.columns.astype(str)
        values = X if issparse(X) else np.asarray(X, np.float32)
        if self.genes is None or len(self.genes) != values.shape[1]:
            raise InputError(f"X has no names for its {values.shape[1]:,} columns. Give one for each as genes=.")
        return values, pd.RangeIndex(values.shape[0]).astype(str), pd.Index(self.genes).astype(str)

    def fit(self, X: Any, y: object = None) -> Self:
        if self.output not in Activities._fields:
            raise InputError(f"output should be z or activity, not {self.output}.")
        values, rows, genes = self._matrix(X)
        given = {name: own for name, own in self.get_params(deep=False).items() if name not in ("output", "genes")}
        self.notes_: list[str] = []
        with listening(self.notes_.append):
            settings = ActivitiesSettings.parse(given | {"expression": pd.DataFrame()})
            self.feature_names_in_, self.n_features_in_ = genes.to_numpy(object), len(genes)
            teachers = csr_array(values[np.flatnonzero(sampled(rows, MOST_TEACHERS))], dtype=np.float32)
            self.is_cells_ = self.observations == "cells" or (
                self.observations == "auto" and look_like_cells(teachers, len(rows), self.expression_scale)
            )
            self._fit_cells(teachers, settings) if self.is_cells_ else self._fit_samples(teachers.toarray().T, settings)
        return self

    def _priors(
        self, means: Floats, varies: Flags, expressed: Flags | None, settings: ActivitiesSettings
    ) -> tuple[Integers, list[csc_array]]:
        """The columns of X that are used, and each prior on them."""
        names = pd.DataFrame({"gene": self.feature_names_in_})
        priors = read_priors(settings.binding, settings.binding_scale, None)
        matched = priors_on_genes(
            names, means, varies, expressed, priors, "X", None, None, settings.binding_scale, None
        )
        matrices = [usable(prior, self.min_targets) for prior in matched.priors]
        if not all(matrix.nnz for matrix in matrices):
            raise InputError(f"A prior has no regulator that binds at least {self.min_targets} of the genes of X.")
        is_used = np.any([np.diff(matrix.indptr) for matrix in matrices], axis=0)
        self.regulators_, self.expressed_ = matched.regulators[is_used], matched.expressed[is_used]
        return matched.expression.to_numpy(int)[:, 0], [matrix[:, is_used] for matrix in matrices]

    def _fit_cells(self, cells: csr_array, settings: ActivitiesSettings) -> None:
        self.scale_ = scale_of(cells, self.expression_scale, "X")
        cells = self._cell_logs(cells)
        programs = find_programs(cells, self.feature_names_in_.tolist(), self.seed)
        columns, priors = self._priors(programs.means, programs.scales > 0, None, settings)
        self.cell_model_ = learn_cells(cells, programs, on_columns(priors, columns, cells.shape[1]))

    def _cell_logs(self, cells: csr_array) -> csr_array:
        check_values(cells, self.scale_, "X")
        return logs(cells, self.scale_)

    def _fit_samples(self, values: Floats, settings: ActivitiesSettings) -> None:
        stated = self.expression_scale
        self.scale_ = detect_scale(values, settings.expression) if stated == "auto" else stated
        if self.scale_ == "intensity":
            raise InputError("X looks like unlogged intensities. Normalise and log them first, or give their scale.")
        is_counts, is_ratio = self.scale_ == "counts", self.scale_ == "log-ratio"
        if is_counts:
            self.reference_ = normalisation.Reference.of(values)
            self.log_depth_ = self.reference_.log_sizes(values).mean()
        logged = self._sample_logs(values)
        self.means_ = np.zeros(len(logged), np.float32) if is_ratio else np.nanmean(logged, axis=1)
        varies = np.nanmax(np.abs(values - (0 if is_ratio else np.nanmin(values, axis=1, keepdims=True))), axis=1) > 0
        expressed = normalisation.expressed(values) if is_counts else None
        self.columns_, priors = self._priors(self.means_, varies, expressed, settings)
        changes = (logged - self.means_[:, None])[self.columns_]
        self.sample_model_ = Model.learn(
            changes[:, :: -(-changes.size // VALUES_AT_ONCE)], priors, presence(self.expressed_)
        )

    def _sample_logs(self, values: Floats) -> Floats:
        if self.scale_ != "counts":
            return values
        if np.nanmin(values) < 0 or not np.isfinite(sizes := self.reference_.log_sizes(values)).all():
            raise InputError("X was fitted as counts, but has negative values, or a sample with hardly any counts.")
        return normalisation.log_counts(values, np.exp(sizes - self.log_depth_))

    def _activities(self, rows: csr_array) -> Activities:
        if self.is_cells_:
            scores = self.cell_model_.score(self._cell_logs(rows))
            return Activities(scores.activity, self.cell_model_.z(scores))
        found = self.sample_model_.apply((self._sample_logs(rows.toarray().T) - self.means_[:, None])[self.columns_])
        return found._replace(z=found.z * (self.expressed_ != 0))

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "regulators_")
        values, _, genes = self._matrix(X)
        if not genes.equals(known := pd.Index(self.feature_names_in_, dtype=genes.dtype)):
            if (absent := known[~known.isin(genes)]).size or not genes.is_unique:
                raise InputError(f"X must have each fitted gene once, and lacks {listed(absent) or 'none'}.")
            values = values[:, genes.get_indexer(known)]
        values = csr_array(values) if issparse(values) else values
        parts = (
            csr_array(values[rows], dtype=np.float32) for rows in blocks(values.shape[0], VALUES_AT_ONCE // len(known))
        )
        return np.concatenate([getattr(self._activities(part), self.output) for part in parts])

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self, "regulators_")
        return np.asarray(self.regulators_, object)
