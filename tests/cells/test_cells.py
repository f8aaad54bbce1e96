import csv
import re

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
from dasknet.job.dry_run import dry_run
from dasknet.job.file import read_job
from dasknet.mlsvr.cells.groups import is_paired
from dasknet.mlsvr.cells.programs import find_programs
from dasknet.mlsvr.cells.scoring import learn_cells
from dasknet.mlsvr.cells.tasks import costs
from dasknet.mlsvr.cells.values import logs, look_like_cells
from dasknet.readers.cells import matrix
from dasknet.simulate.cells import simulate_cells

STUDY = simulate_cells(1200, 800, 20, reads=1500)
BY_DONOR = {"replicate_column": "donor", "max_set_size": 1, "quiet": True}


@pytest.fixture(scope="module")
def adata():
    adata = STUDY.anndata()
    adata.obsm["X_umap"] = np.random.default_rng(0).normal(size=(len(adata), 2))
    adata.obs["sample"] = np.arange(len(adata))
    return adata


def activities(cells, **options):
    return dasknet.infer_activities(cells, STUDY.binding, quiet=True, **options)


@pytest.fixture(scope="module")
def results(adata):
    return activities(adata)


def log_normalised(adata):
    counts = adata.X.toarray()
    return np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))


def regulons(binding, genes):
    return binding.pivot(index="target", columns="source", values="weight").reindex(genes).fillna(0)


def ulm(values, prior):
    return (values - values.mean(axis=1, keepdims=True)) @ prior / values.std(axis=1, keepdims=True)


def test_planted_regulators_mark_their_cells(adata, results):
    for kind, factor in STUDY.markers.items():
        truth = adata.obs.cell_type == kind
        assert roc_auc_score(truth, results.activity_z[factor]) > 0.97
        assert results.cell_groups.query("cell_group == @kind").nlargest(1, "score").regulator.item() == factor
    assert len(results.activities) == results.activity.size


def test_lineage_factors_of_blood_are_found_better_than_by_a_linear_model(data):
    blood, prior = (
        anndata.read_h5ad(data / "cells/unstimulated.h5ad")[::3],
        pd.read_csv(data / "human/collectri.csv.gz"),
    )
    lineages = {"SPI1": "Mono", "CEBPB": "Mono", "CEBPA": "Mono", "PAX5": "B cells", "RFX5": "B cells", "TBX21": "NK"}
    ours = dasknet.RegulatorActivities(prior).set_output(transform="pandas").fit_transform(blood)
    plain = ulm(log_normalised(blood), regulons(prior[prior.source.isin(lineages)], blood.var_names))
    for factor, kind in lineages.items():
        truth = blood.obs.cell_type.str.contains(kind)
        assert roc_auc_score(truth, ours[factor]) > roc_auc_score(truth, plain[factor])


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


def test_programs_are_the_principal_components_of_the_standardised_genes(adata):
    cells = logs(sparse.csr_array(adata.X), "counts")
    programs = find_programs(cells, adata.var_names.tolist(), 0)
    _, values, axes = np.linalg.svd((log_normalised(adata) - programs.means) * programs.scales, full_matrices=False)
    np.testing.assert_allclose(programs.variances[:2], values[:2] ** 2 / len(adata), rtol=0.02)
    assert np.linalg.norm(axes[:2] @ programs.axes, axis=1).min() > 0.98


@pytest.mark.parametrize("form", ["mtx", "csc h5ad", "zarr"])
def test_neither_format_nor_block_size_changes_the_values(adata, results, saved, form, monkeypatch):
    for module in (matrix, costs):
        monkeypatch.setattr(module, "VALUES_AT_ONCE", 120_000)
    pd.testing.assert_frame_equal(activities(saved(adata, form)).activity_z, results.activity_z, atol=1e-4)


def test_logs_stay_as_they_are_and_order_does_not_matter(adata, results):
    logged = anndata.AnnData(log_normalised(adata), adata.obs, adata.var)[::-1, ::-1].copy()
    pd.testing.assert_frame_equal(activities(logged).activity_z[::-1], results.activity_z, atol=2e-3)


def test_cells_are_told_from_bulk_samples(adata):
    values, rng = log_normalised(adata), np.random.default_rng(0)
    rare = values[:, (values > 0).mean(axis=0) < 0.4]
    bulk = rng.poisson(np.exp(rng.normal(1, 4, 20_000).clip(max=11)), (120, 20_000)).astype(np.float32)
    for own, expected in [(adata.X, True), (values, True), (rare - rare.mean(axis=0), True), (bulk, False)]:
        assert look_like_cells(sparse.csr_array(own), own.shape[0], "auto") == expected
    assert not look_like_cells(sparse.csr_array(np.log1p(bulk)), 120, "auto")


def test_annotating_and_exporting_keep_the_users_obs(adata, results, tmp_path):
    some = adata[100:10:-1].copy()
    by_regulator = results.annotate(some)
    np.testing.assert_array_equal(some.obsm["activity_z"], results.activity_z.loc[some.obs_names])
    np.testing.assert_array_equal(by_regulator[:, "TF001"].X[:, 0], some.obsm["activity_z"].TF001)
    exported = anndata.read_h5ad(results.export("anndata", tmp_path)[0])
    pd.testing.assert_frame_equal(exported.obs.astype(str), adata.obs.astype(str), check_names=False)
    np.testing.assert_allclose(exported.obsm["X_umap"], adata.obsm["X_umap"], atol=1e-6)


def test_figures_have_no_axis_of_barcodes(results):
    assert results.figures == ["cell_groups", "cell_embedding"]
    assert "type 2" in results.figure("cell_groups")._repr_svg_()
    points = results.figure("cell_embedding", regulator="TF020").spec["datasets"]["rows"]
    np.testing.assert_allclose([point["z"] for point in points], results.activity_z.TF020, atol=0.051)


def test_conditions_are_compared_within_each_type_across_donors(adata):
    adata = adata.copy()
    adata.obs["cell_type"] = np.where(np.arange(len(adata)) < 15, "rare", adata.obs.cell_type)
    results = dasknet.find_modules(adata, STUDY.binding, group_column="cell_type", **BY_DONOR)
    called = results.regulators.query("active")[["cell_group", "regulator", "direction"]]
    assert called.to_numpy().tolist() == [["type 1", STUDY.responder, "up"]]
    assert results.cell_sums.query("not used").n_cells.sum() == 15
    assert results.cell_sums.n_counts.sum() == adata.X.sum()
    assert any("Left out 1 group" in note and "rare" in note for note in results.notes)
    assert results.annotate(adata).shape == (len(adata), 20)
    assert {"differences", "cell_groups"} <= set(results.figures)


def test_sums_of_cells_give_what_the_same_counts_give_in_bulk(adata):
    ours = dasknet.find_modules(adata, STUDY.binding, condition_column="cell_type", **BY_DONOR).regulators
    counts = adata.to_df().groupby(adata.obs.cell_type.astype(str) + " " + adata.obs.donor.astype(str)).sum()
    sheet = pd.DataFrame({"sample": counts.index, "condition": counts.index.str[:6], "donor": counts.index.str[7:]})
    bulk = dasknet.find_modules(counts.T, STUDY.binding, samples=sheet, adjust_for="donor", max_set_size=1, quiet=True)
    pd.testing.assert_frame_equal(ours, bulk.regulators)
    best = ours.drop_duplicates("condition").set_index("condition")
    assert (best.regulator.to_dict(), set(best.direction)) == (STUDY.markers, {"up"})


def test_a_table_of_cells_stands_for_their_obs(adata, results, tmp_path):
    """As R's write.csv saves Seurat's metadata, here in another order."""
    bare, table = anndata.AnnData(adata.X, adata.obs[[]], adata.var), tmp_path / "metadata.csv"
    adata.obs[::-1].to_csv(table, quoting=csv.QUOTE_NONNUMERIC)
    pd.testing.assert_frame_equal(activities(bare, samples=table).cell_groups, results.cell_groups)
    adata.obs[1:].to_csv(table)
    with pytest.raises(dasknet.InputError, match=r"metadata\.csv lacks 1 cell .*: cell 0"):
        activities(bare, samples=table)


@pytest.mark.parametrize("section", ["[activities]", "[modules]\nreplicate_column = 'donor'"])
def test_a_dry_run_checks_and_estimates_cells(adata, section, tmp_path):
    adata.write_h5ad(tmp_path / "cells.h5ad")
    STUDY.binding.to_csv(tmp_path / "prior.csv", index=False)
    (tmp_path / "job.toml").write_text(f"out = 'study'\n{section}\nexpression = 'cells.h5ad'\nbinding = 'prior.csv'\n")
    lines = dry_run(read_job(tmp_path / "job.toml", {}))
    assert "1,200 single cells" in lines[0]
    assert any(re.match(r"(activities|modules) +[3-9] ", line) for line in lines)
    assert not (tmp_path / "study").exists()


def test_without_conditions_regulons_are_refined_on_metacells(adata):
    own = STUDY.binding.query("source == 'TF001'")
    cells = anndata.AnnData(adata.X, var=adata.var)
    results = dasknet.find_modules(cells, STUDY.binding.drop(own.index[::3]), max_set_size=1, quiet=True)
    assert set(STUDY.markers.values()) <= set(results.regulators.query("active").regulator)
    edges = results.edges.query("source == 'TF001' and prior == 0").nlargest(3, "probability")
    assert edges.target.isin(own.target).tolist() == [True] * 3


@pytest.mark.parametrize(("donors", "paired"), [("aabbcc", True), ("abcdef", False), ("aabcde", False)])
def test_donors_are_paired_where_most_have_both_conditions(donors, paired):
    assert is_paired(pd.Series(list(donors)), pd.Series(list("xyxyxy"))) == paired


def test_faults_are_named(adata):
    nameless, scaled = adata.copy(), adata.copy()
    nameless.obs["donor"] = ["nan", *adata.obs.donor[1:]]
    scaled.X, scaled.layers["counts"] = log_normalised(adata) - 1, adata.X
    for cells, options, message in [
        (adata, {"condition_column": "treatment"}, "--condition-column treatment: .* no such column. It has cell_type"),
        (nameless, {}, "--replicate-column donor: .* nan for 1 cell: cell 0"),
        (scaled, {}, "was scaled.* it has counts"),
        (scaled, {"expression_scale": "counts"}, "was scaled or centred, and does not hold counts"),
        (adata, {"adjust_for": "cell_type"}, "--adjust-for cell_type: it differs among the cells"),
        (adata.to_df().T, {}, "--replicate-column is for single cells"),
    ]:
        with pytest.raises(dasknet.InputError, match=message):
            dasknet.find_modules(cells, STUDY.binding, **BY_DONOR, **options)


def test_the_transformer_gives_the_same_activities_and_learns_only_in_fit(adata, results):
    transformer = dasknet.RegulatorActivities(STUDY.binding).set_output(transform="pandas").fit(adata)
    z = transformer.transform(adata.to_df())
    np.testing.assert_allclose(z, results.activity_z[z.columns], atol=1e-4)
    np.testing.assert_allclose(transformer.transform(adata.to_df().iloc[5:6, ::-1]), z[5:6], atol=1e-4)
    pipeline = make_pipeline(dasknet.RegulatorActivities(STUDY.binding, genes=adata.var_names), LogisticRegression())
    assert cross_val_score(pipeline, adata.X, adata.obs.cell_type, cv=2).mean() > 0.85
