import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from dasknet import InputError, find_modules
from dasknet.simulate.expression import simulate_expression

STUDY = simulate_expression(600, 16, 12, active=0.34, bound=0.08, noise=0.7)
ACTIVE = set(STUDY.activities.columns)


def analyse(expression=STUDY.expression, binding=STUDY.binding, **options):
    return find_modules(expression, binding, quiet=True, **options)


def called(results):
    return set(results.regulators.query("active").regulator)


def tables(out):
    return {path.name: path.read_bytes() for path in (out / "tables").iterdir()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    return analyse(out=out), out


def test_planted_regulators_and_their_targets_are_found(plain):
    results, _ = plain
    assert called(results) == ACTIVE
    members, true = set(zip(results.modules.module, results.modules.gene, strict=True)), STUDY.true_edges
    found = members & set(zip(true.source, true.target, strict=True))
    assert len(found) > 0.7 * len(members)
    assert len(found) > 0.5 * len(true)
    assert not any(results[name].isna().any(axis=None) for name in ("levels", "edges", "activities"))
    empty = results.regulators.columns[results.regulators.isna().any()]
    assert empty.tolist() == ["direction", "difference", "expressed", "stability"]
    assert "varies across the samples" in results.findings[0]


def test_row_order_and_worker_processes_change_no_byte(plain, tmp_path, scheduler):
    expression, binding = (table.sample(frac=1, random_state=0) for table in (STUDY.expression, STUDY.binding))
    analyse(expression, binding.reset_index(drop=True), out=tmp_path, scheduler=scheduler)
    assert tables(tmp_path) == tables(plain[1])


def test_inactive_regulators_have_uniform_p_values():
    study = simulate_expression(600, 12, 200, active=0.02, false_sites=0.3, noise=0.5, seed=1)
    found = analyse(study.expression, study.binding, permutations=200, max_set_size=1).regulators
    p = found.p_value[~found.regulator.isin(study.activities.columns)]
    assert 0.01 < (p < 0.05).mean() < 0.09
    assert 0.4 < (p < 0.5).mean() < 0.6
    assert (found.q_value[p.index] < 0.05).sum() <= 1
    assert found.permutations.max() == 200
    assert found.q_value.min() <= 0.05


def test_a_motif_is_not_called_for_its_base_composition():
    generator = np.random.default_rng(0)
    gc = pd.Series(generator.uniform(0.3, 0.7, 2000), [f"G{i}" for i in range(2000)])
    expression = pd.DataFrame(np.outer(4 * (gc - 0.5), generator.normal(size=10)), gc.index)
    expression += generator.normal(size=expression.shape)
    bound = [gc.sample(150, weights=gc**4, random_state=seed) for seed in range(10)]
    binding = pd.concat(
        pd.DataFrame({"source": f"M{i}", "target": b.index, "gc": b.array}) for i, b in enumerate(bound)
    )
    rich = pd.concat([binding, pd.DataFrame({"source": "all", "target": gc.index, "gc": gc.array})], ignore_index=True)
    assert len(called(analyse(expression, rich.drop(columns="gc"), permutations=200))) >= 8
    assert len(called(analyse(expression, rich, permutations=200))) == 0


def test_the_composition_beside_a_binding_table_is_allowed_for(tmp_path):
    STUDY.write(tmp_path)
    first = min(ACTIVE)
    effects = STUDY.true_edges.query("source == @first").set_index("target").weight
    effects.reindex(STUDY.expression.index, fill_value=0).to_csv(tmp_path / "promoter_composition.tsv", sep="\t")
    p = analyse(binding=tmp_path / "binding.tsv").regulators.set_index("regulator").p_value
    assert set(p.index[p < 0.05]) & ACTIVE == ACTIVE - {first}


def test_twins_are_both_reported_and_tiny_regulators_counted():
    first = min(ACTIVE)
    extra = pd.DataFrame({"source": "tiny", "target": ["G001"], "weight": 1.0})
    copy = STUDY.binding[STUDY.binding.source == first].assign(source="copy")
    results = analyse(binding=pd.concat([STUDY.binding, copy, extra], ignore_index=True))
    found = results.regulators.set_index("regulator")
    assert called(results) == ACTIVE | {"copy"}
    assert found.score["copy"] == found.score[first]
    assert found.indistinguishable_from["copy"] == first
    assert any("Left out 1 regulator " in note and "tiny" in note for note in results.notes)


def test_a_single_contrast_is_a_study():
    regulator = min(ACTIVE)
    effects = STUDY.true_edges.query("source == @regulator").set_index("target").weight
    contrast = 2 * effects.reindex(STUDY.expression.index, fill_value=0) + np.random.default_rng(0).normal(0, 0.5, 600)
    results = analyse(contrast.rename("treated"))
    assert called(results) == {regulator}
    assert results.activities.sort_values("z").regulator.iloc[-1] == regulator


def test_given_clusters_are_analysed_apart():
    first, second = sorted(ACTIVE)[:2]
    clusters = STUDY.true_edges.query("source in (@first, @second)").drop_duplicates("target")
    genes = pd.DataFrame({"gene": clusters.target.array, "cluster": np.where(clusters.source == first, "A", "B")})
    results = analyse(genes=genes)
    assert results.regulators.groupby("condition").regulator.first().to_dict() == {"A": first, "B": second}
    assert set(results.edges.target) <= set(genes.gene)


def test_the_published_method_ranks_planted_regulators_first():
    results = analyse(method="published", permutations=100, cluster_size=300)
    found = results.regulators
    assert roc_auc_score(found.regulator.isin(ACTIVE), found.score) > 0.85
    averages = results.levels.groupby("regulator").apply(lambda rows: np.average(rows.p_value, weights=rows.level))
    np.testing.assert_allclose(found.p_value, averages[found.regulator])


def test_bad_input_is_named_and_loses_nothing(command, tmp_path):
    STUDY.write(tmp_path)
    analyse(out=tmp_path / "out")
    before = tables(tmp_path / "out")
    STUDY.binding.assign(target="Y" + STUDY.binding.target).to_csv(tmp_path / "yeast.csv", index=False)
    options = "--expression", tmp_path / "expression.tsv", "--binding", tmp_path / "yeast.csv"
    assert "yeast.csv share 0" in command("modules", *options, "--out", tmp_path / "out", status=2).stderr
    assert tables(tmp_path / "out") == before


def test_a_misspelt_setting_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean permutations"):
        analyse(permutation=100)


@pytest.mark.slow
def test_cell_cycle_regulators_are_found_in_spellmans_data(data):
    yeast = data / "yeast"
    found = analyse(yeast / "spellman_expression.tsv.gz", yeast / "lee_binding_pvalues.tsv.gz", binding_scale="pvalue")
    known = pd.read_csv(yeast / "known_cell_cycle_tfs.tsv", sep="\t", index_col=0)
    core = known.index[known.in_core_9 == 1]
    assert set(core) <= called(found)
    assert roc_auc_score(found.regulators.regulator.isin(core), found.regulators.score) > 0.95


def test_a_shuffled_prior_counts_for_little_beside_a_real_one():
    study = simulate_expression(600, 16, 12, active=0.34, bound=0.08, false_sites=0.2, noise=0.7)
    shuffled = study.binding.assign(target=np.random.default_rng(0).choice(study.expression.index, len(study.binding)))
    results = analyse(expression=study.expression, binding=[study.binding, shuffled], permutations=200, max_set_size=1)
    assert results.priors.weight.iloc[1] < 0.2 < results.priors.weight.iloc[0]
    assert called(results) == ACTIVE
