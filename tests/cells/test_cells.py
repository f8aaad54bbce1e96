import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import dasknet
from dasknet.mlsvr.cells.groups import is_paired
from dasknet.mlsvr.cells.programs import find_programs
from dasknet.mlsvr.cells.scoring import learn_cells
from dasknet.mlsvr.cells.tasks import costs
from dasknet.mlsvr.cells.values import logs, look_like_cells
from dasknet.readers.cells import matrix
from dasknet.simulate.cells import simulate_cells

STUDY = simulate_cells(1200, 800, 20, reads=500)
BY_DONOR = {"replicate_column": "donor", "max_set_size": 1, "quiet": True}


@pytest.fixture(scope="module")
def data():
    cells = STUDY.anndata()
    cells.obsm["X_umap"] = np.random.default_rng(0).normal(size=(len(cells), 2))
    cells.obs["sample"] = np.arange(len(cells))
    return cells


def activities(cells, **options):
    return dasknet.infer_activities(cells, STUDY.binding, quiet=True, **options)


@pytest.fixture(scope="module")
def results(data):
    return activities(data)


def log_normalised(data):
    counts = data.X.toarray()
    return np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))


def regulons(binding, genes):
    return binding.pivot(index="target", columns="source", values="weight").reindex(genes).fillna(0)


def ulm(values, prior):
    return (values - values.mean(axis=1, keepdims=True)) @ prior / values.std(axis=1, keepdims=True)


def test_planted_regulators_mark_their_cells_better_than_a_linear_model_does(data, results):
    plain = ulm(log_normalised(data), regulons(STUDY.binding, data.var_names))
    for kind, factor in STUDY.markers.items():
        truth = data.obs.cell_type == kind
        assert roc_auc_score(truth, results.activity_z[factor]) > max(roc_auc_score(truth, plain[factor]), 0.9)
        assert results.cell_groups.query("cell_group == @kind").nlargest(1, "z").regulator.item() == factor
    assert len(results.activities) == results.activity.size


def test_activities_that_no_two_cells_share_are_kept_and_shuffled_regulons_are_calibrated():
    rng = np.random.default_rng(0)
    sites = (rng.random((1500, 300)) < 0.015) * 1.0
    truth = rng.normal(0, 0.2, (1000, 100))
    values = (rng.normal(5, 1, (1000, 1500)) + truth @ sites[:, :100].T).astype(np.float32)
    cells = sparse.csr_array(values)
    model = learn_cells(cells, find_programs(cells, list(map(str, range(1500))), 0), [sparse.csc_array(sites)])
    z, plain = model.z(model.score(cells)), ulm(values - values.mean(axis=0), sites)
    ours, theirs = (np.diag(np.corrcoef(own[:, :100].T, truth.T), 100).mean() for own in (z, plain))
    assert ours > 0.97 * theirs
    assert (np.abs(z[:, 100:]) > 1.96).mean() == pytest.approx(0.05, abs=0.015)


def test_programs_are_the_principal_components_of_the_standardised_genes(data):
    cells = logs(sparse.csr_array(data.X), "counts")
    programs = find_programs(cells, data.var_names.tolist(), 0)
    _, values, axes = np.linalg.svd((log_normalised(data) - programs.means) * programs.scales, full_matrices=False)
    np.testing.assert_allclose(programs.variances[:2], values[:2] ** 2 / len(data), rtol=0.02)
    assert np.linalg.norm(axes[:2] @ programs.axes, axis=1).min() > 0.98


@pytest.mark.parametrize("form", ["mtx", "csc h5ad", "zarr"])
def test_neither_format_nor_block_size_changes_the_values(data, results, saved, form, monkeypatch):
    for module in (matrix, costs):
        monkeypatch.setattr(module, "VALUES_AT_ONCE", 120_000)
    pd.testing.assert_frame_equal(activities(saved(data, form)).activity_z, results.activity_z, atol=1e-4)


def test_logs_stay_as_they_are_and_order_does_not_matter(data, results):
    logged = anndata.AnnData(log_normalised(data), data.obs, data.var)[::-1, ::-1].copy()
    pd.testing.assert_frame_equal(activities(logged).activity_z[::-1], results.activity_z, atol=2e-3)


def test_cells_are_told_from_bulk_samples(data):
    values, rng = log_normalised(data), np.random.default_rng(0)
    bulk = rng.poisson(np.exp(rng.normal(1, 4, 20_000).clip(max=11)), (120, 20_000)).astype(np.float32)
    for own, expected in [(data.X, True), (values, True), (values - values.mean(axis=0), True), (bulk, False)]:
        assert look_like_cells(sparse.csr_array(own), own.shape[0], "auto") == expected
    assert not look_like_cells(sparse.csr_array(np.log1p(bulk)), 120, "auto")


def test_annotating_and_exporting_keep_the_users_obs(data, results, tmp_path):
    some = data[100:10:-1].copy()
    by_regulator = results.annotate(some)
    np.testing.assert_array_equal(some.obsm["activity_z"], results.activity_z.loc[some.obs_names])
    np.testing.assert_array_equal(by_regulator[:, "TF001"].X[:, 0], some.obsm["activity_z"].TF001)
    exported = anndata.read_h5ad(results.export("anndata", tmp_path)[0])
    pd.testing.assert_frame_equal(exported.obs.astype(str), data.obs.astype(str), check_names=False)
    np.testing.assert_allclose(exported.obsm["X_umap"], data.obsm["X_umap"], atol=1e-6)


def test_figures_have_no_axis_of_barcodes(results):
    assert results.figures == ["cell_groups", "cell_embedding"]
    assert "type 2" in results.figure("cell_groups")._repr_svg_()
    points = results.figure("cell_embedding", regulator="TF020").spec["datasets"]["rows"]
    np.testing.assert_allclose([point["z"] for point in points], results.activity_z.TF020, atol=0.051)


def test_conditions_are_compared_within_each_type_across_donors(data):
    data = data.copy()
    data.obs["cell_type"] = np.where(np.arange(len(data)) < 15, "rare", data.obs.cell_type)
    results = dasknet.find_modules(data, STUDY.binding, group_column="cell_type", **BY_DONOR)
    called = results.regulators.query("active")[["cell_group", "regulator", "direction"]]
    assert called.to_numpy().tolist() == [["type 1", STUDY.responder, "up"]]
    assert results.cell_sums.query("not used").n_cells.sum() == 15
    assert results.cell_sums.n_counts.sum() == data.X.sum()
    assert any("Left out 1 group" in note and "rare" in note for note in results.notes)
    assert results.annotate(data).shape == (len(data), 20)
    assert {"differences", "cell_groups"} <= set(results.figures)


def test_sums_of_cells_give_what_the_same_counts_give_in_bulk(data):
    ours = dasknet.find_modules(data, STUDY.binding, condition_column="cell_type", **BY_DONOR).regulators
    counts = data.to_df().groupby(data.obs.cell_type.astype(str) + " " + data.obs.donor.astype(str)).sum()
    sheet = pd.DataFrame({"sample": counts.index, "condition": counts.index.str[:6], "donor": counts.index.str[7:]})
    bulk = dasknet.find_modules(counts.T, STUDY.binding, samples=sheet, adjust_for="donor", max_set_size=1, quiet=True)
    pd.testing.assert_frame_equal(ours, bulk.regulators)
    best = ours.drop_duplicates("condition").set_index("condition")
    assert (best.regulator.to_dict(), set(best.direction)) == (STUDY.markers, {"up"})


def test_without_conditions_regulons_are_refined_on_metacells(data):
    own = STUDY.binding.query("source == 'TF001'")
    cells = anndata.AnnData(data.X, var=data.var)
    results = dasknet.find_modules(cells, STUDY.binding.drop(own.index[::3]), max_set_size=1, quiet=True)
    assert set(STUDY.markers.values()) <= set(results.regulators.query("active").regulator)
    edges = results.edges.query("source == 'TF001' and prior == 0").nlargest(3, "probability")
    assert edges.target.isin(own.target).tolist() == [True] * 3


@pytest.mark.parametrize(("donors", "paired"), [("aabbcc", True), ("abcdef", False), ("aabcde", False)])
def test_donors_are_paired_where_most_have_both_conditions(donors, paired):
    assert is_paired(pd.Series(list(donors)), pd.Series(list("xyxyxy"))) == paired


def test_faults_are_named(data):
    nameless, scaled = data.copy(), data.copy()
    nameless.obs["donor"] = ["nan", *data.obs.donor[1:]]
    scaled.X, scaled.layers["counts"] = log_normalised(data) - 1, data.X
    for cells, options, message in [
        (data, {"condition_column": "treatment"}, "--condition-column treatment: .* no such column. It has cell_type"),
        (nameless, {}, "--replicate-column donor: .* nan for 1 cell: cell 0"),
        (scaled, {}, "was scaled.* it has counts"),
        (scaled, {"expression_scale": "counts"}, "was scaled or centred, and does not hold counts"),
        (data, {"adjust_for": "cell_type"}, "--adjust-for cell_type: it differs among the cells"),
        (data.to_df().T, {}, "--replicate-column is for single cells"),
    ]:
        with pytest.raises(dasknet.InputError, match=message):
            dasknet.find_modules(cells, STUDY.binding, **BY_DONOR, **options)


def test_the_transformer_gives_the_same_activities_and_learns_only_in_fit(data, results):
    transformer = dasknet.RegulatorActivities(STUDY.binding).set_output(transform="pandas").fit(data)
    z = transformer.transform(data.to_df())
    np.testing.assert_allclose(z, results.activity_z[z.columns], atol=1e-4)
    np.testing.assert_allclose(transformer.transform(data.to_df().iloc[5:6, ::-1]), z[5:6], atol=1e-4)
    pipeline = make_pipeline(dasknet.RegulatorActivities(STUDY.binding, genes=data.var_names), LogisticRegression())
    assert cross_val_score(pipeline, data.X, data.obs.cell_type, cv=2).mean() > 0.85
