import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, find_modules
from dasknet.simulate.counts import simulate_counts

STUDY = simulate_counts(3, 4000, 60, responding=0.07, is_paired=True)
TRUTH = STUDY.differences.loc["treated"]
LARGE = TRUTH[(TRUTH != 0) & (STUDY.binding.source.value_counts() > 25)]


def analyse(counts=STUDY.counts, binding=STUDY.binding, samples=STUDY.samples, **options):
    adjust_for = ["donor"] if samples is not None and "donor" in samples else []
    return find_modules(counts, binding, samples=samples, quiet=True, **{"adjust_for": adjust_for} | options)


def called(results):
    return results.regulators.query("active").set_index("regulator")


@pytest.fixture(scope="module")
def plain():
    return analyse()


def test_regulators_that_differ_are_called_in_their_direction(plain):
    found = called(plain)
    assert set(LARGE.index) <= set(found.index)
    assert (TRUTH[found.index] == 0).sum() <= 1
    found = found[TRUTH[found.index] != 0]
    assert (found.direction == np.where(TRUTH[found.index] > 0, "up", "down")).all()
    assert found.difference[LARGE.index].to_numpy() == pytest.approx(0.6 * LARGE.to_numpy(), abs=0.3)
    assert (found.stability[LARGE.index] == 1).all()
    assert any(note.startswith("control (3): control_1, control_2, control_3; treated (3)") for note in plain.notes)


def test_the_three_tables_give_one_answer(plain):
    regulators, differences = (
        table.set_index("regulator").sort_index() for table in (plain.regulators, plain.differences)
    )
    pd.testing.assert_frame_equal(*(table[["difference", "p_value", "q_value"]] for table in (regulators, differences)))
    means = plain.activity.groupby(STUDY.samples.set_index("sample").condition).mean()
    np.testing.assert_allclose(means.loc["treated"] - means.loc["control"], regulators.difference, atol=1e-4)
    assert set(plain.modules.module) <= set(called(plain).index)
    assert (plain.activities.query("sample.str.startswith('control')").q_value > 0.05).all()


def test_edges_are_true_and_signed_against_the_activity(plain):
    members = plain.edges.query("in_module").merge(
        STUDY.true_edges, "left", ["source", "target"], suffixes=("", "_true")
    )
    assert members.weight_true.notna().mean() >= members.probability.mean() - 0.1
    assert members.weight_true.count() > 0.5 * STUDY.true_edges.source.isin(members.source).sum()
    assert (members.weight * members.weight_true < 0).mean() < 0.05
    assert (
        np.sign(members.change) == np.sign(members.weight * called(plain).difference[members.source].to_numpy())
    ).all()


def test_the_seed_and_the_order_of_samples_change_nothing(plain):
    other = analyse(STUDY.counts.iloc[:, ::-1], samples=STUDY.samples[::-1], seed=1)
    for name in ("regulators", "edges"):
        pd.testing.assert_frame_equal(plain[name], other[name], atol=1e-4)
    assert other.conditions.condition.tolist() == ["treated", "control"]


@pytest.mark.parametrize(("replicates", "is_paired"), [(2, False), (3, True), (20, False)])
def test_regulons_that_only_vary_together_are_not_called(replicates, is_paired):
    study = simulate_counts(replicates, 2000, 300, responding=0, is_paired=is_paired, seed=replicates)
    found = analyse(study.counts, study.binding, study.samples, max_set_size=1).regulators
    assert 0.015 < (found.p_value < 0.05).mean() < 0.09
    assert not found.active.any()


def test_a_call_that_needs_every_sample_is_not_stable():
    study = simulate_counts(2, 2000, 60, responding=0.1, effect=0.45, seed=3)
    found = called(analyse(study.counts, study.binding, study.samples)).stability
    sheets = (study.samples.drop(sample) for sample in range(4))
    refits = [called(analyse(study.counts, study.binding, sheet, max_set_size=1)).index for sheet in sheets]
    assert found.min() < 1
    assert found.mean() == pytest.approx(np.mean([found.index.isin(own) for own in refits]), abs=0.3)


def test_an_absent_factor_yields_to_the_one_that_is_there(plain):
    factor = LARGE.index[0]
    counts = pd.concat([STUDY.counts, pd.DataFrame([[0] * 6, [500] * 6], ["ABSENT", factor], STUDY.counts.columns)])
    own = STUDY.binding.query("source == @factor")
    binding = pd.concat([STUDY.binding, own.assign(source="ABSENT"), own[2:].assign(source="ALIKE")], ignore_index=True)
    results = analyse(counts.rename_axis("gene"), binding)
    found = results.regulators.set_index("regulator").loc[[factor, "ALIKE", "ABSENT"]]
    assert found.active.tolist() == [True, True, False]
    assert found.expressed.tolist() == [True, pd.NA, False]
    assert found.group.nunique() == 1
    assert found.group["ABSENT"] != "ABSENT"
    assert (results.activities.query("regulator == 'ABSENT'").q_value == 1).all()
    assert called(plain).group.is_unique


def test_an_interaction_finds_what_only_one_genotype_does():
    study = simulate_counts(3, 2000, 60, treatments=3, responding=0.05, effect=1.5, seed=1)
    layout = {"control": "WT veh", "drug1": "WT dex", "drug2": "KO veh", "drug3": "KO dex"}
    samples = study.samples[["sample"]].join(study.samples.condition.map(layout).str.split(expand=True))
    samples.columns = ["sample", "genotype", "treatment"]
    with pytest.raises(InputError, match="--condition-column genotype; the sheet has genotype, treatment"):
        analyse(study.counts, study.binding, samples)
    design = {"condition_column": ["genotype", "treatment"], "contrast": "lost = (KO_dex - KO_veh) - (WT_dex - WT_veh)"}
    found, truth = called(analyse(study.counts, study.binding, samples, **design)), study.differences.T @ [-1, -1, 1]
    assert set(found.condition) == {"lost"}
    assert len(found) >= 4
    assert (np.sign(found.difference) == np.sign(truth[found.index])).all()


def test_conditions_without_a_reference_are_compared_with_the_rest():
    study = simulate_counts(3, 2000, 60, treatments=3, responding=0.04, effect=1.5, seed=2)
    results = analyse(study.counts, study.binding, study.samples.query("condition != 'control'"))
    found = results.regulators.query("active")
    truth = (study.differences - study.differences.mean()).stack()[
        list(zip(found.condition, found.regulator, strict=True))
    ]
    assert set(found.condition) == {"drug1", "drug2", "drug3"}
    assert (np.sign(found.difference.to_numpy()) == np.sign(truth.to_numpy())).mean() > 0.9
    assert results.findings[0].startswith("In drug1 against rest")


def test_a_results_table_is_a_comparison(plain):
    genes = np.log2(STUDY.counts + 4).T.groupby(STUDY.samples.set_index("sample").condition).mean()
    change = genes.loc["treated"] - genes.loc["control"]
    table = pd.DataFrame({"log2FoldChange": change, "stat": 4 * change, "pvalue": 0.5, "padj": 0.25})
    results = analyse(table, samples=None)
    found, edges = called(results), results.edges.query("in_module")
    assert (np.sign(found.difference[LARGE.index]) == LARGE).all()
    np.testing.assert_allclose(edges.change, change[edges.target], atol=1e-5)
    assert (edges.q_value == 0.25).all()
    assert any("only against chance sets of genes" in finding for finding in results.findings)


def test_a_shuffled_prior_beside_a_real_one_changes_little(plain):
    genes = STUDY.counts.index
    shuffled = STUDY.binding.assign(target=np.random.default_rng(0).choice(genes, len(STUDY.binding)))
    results = analyse(binding=[STUDY.binding, shuffled])
    assert set(LARGE.index) <= set(called(results).index) <= set(called(plain).index)
    assert results.edges.query("in_module").evidence.str.contains("prior 1").mean() > 0.9


def test_textbook_factors_lead_real_experiments(data):
    nutlin, prior = data / "experiments/nutlin", data / "human/collectri.csv.gz"
    found = called(analyse(nutlin / "counts.tsv.gz", prior, pd.read_csv(nutlin / "samples.tsv", sep="\t")))
    assert found.direction.iloc[:3].to_dict() == {"TP53": "up", "E2F4": "down", "E2F1": "down"}
