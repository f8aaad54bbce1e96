import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

import dasknet
from dasknet import InputError
from dasknet.simulate.cohort import LOG_HAZARD, write_cohort
from tests.studies import publish_tables

GENES = [f"G{i}" for i in range(300)]
SETS = {"planted": GENES[:15], "=other": GENES[100:115], "few": ["G1", "G2", "absent"]}


def signatures(sets=SETS):
    return pd.DataFrame([(name, gene) for name, genes in sets.items() for gene in genes], columns=["module", "gene"])


def assess(cohort, clinical, **options):
    defaults = {"signatures": signatures(), "random_signatures": 199, "quiet": True}
    return dasknet.assess_survival(cohort, clinical, **defaults | options)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohorts") / "first", GENES, SETS["planted"])


@pytest.fixture(scope="module")
def frames(files):
    return [pd.read_csv(path, sep="\t", index_col=0) for path in files]


@pytest.fixture(scope="module")
def results(files):
    return assess(*files)


def test_the_planted_signature_is_found(results):
    survival = results.survival.set_index("signature")
    assert survival.p_value["planted"] <= 0.01 < 0.05 < survival.p_value["=other"]
    assert np.log(survival.hazard_ratio["planted"]) == pytest.approx(LOG_HAZARD, abs=0.35)
    features = results.survival_features.query("signature == 'planted'").set_index("feature").p_value
    assert (features[["er", "grade"]] < 1e-4).all()
    assert "planted (15 of its 15 genes) separates" in results.findings[0]
    assert "a worse outcome" in results.findings[0]


def test_a_signature_with_few_genes_gets_a_reason_and_no_p_value(results):
    few = results.survival.set_index("signature").loc["few"]
    assert few[["p_value", "logrank_p", "hazard_ratio"]].isna().all()
    assert (few.n_genes, few.module_size) == (2, 3)
    assert "no p-value for few: the cohort has fewer than 5 of the genes" in results.findings[-1]


def test_a_cohort_without_events_gets_a_reason_and_no_p_value(frames):
    results = assess(frames[0], frames[1].assign(event=0))
    assert results.survival[["p_value", "logrank_p"]].isna().all(axis=None)
    assert "no patient had the event" in results.findings[0]


def test_a_result_depends_on_neither_order_nor_company_nor_cluster(results, frames, scheduler):
    expression, clinical = (frame.sample(frac=1, random_state=0) for frame in frames)
    sets = {"alias": [gene.lower() for gene in SETS["=other"][::-1]], "planted": SETS["planted"], "large": GENES[50:99]}
    other = assess(expression.iloc[:, ::-1], clinical, signatures=signatures(sets), scheduler=scheduler, name="first")
    columns = ["statistic", "p_value", "hazard_ratio"]
    ours, theirs = (one.survival.set_index("signature")[columns] for one in (results, other))
    np.testing.assert_array_equal(ours.loc[["planted", "=other"]], theirs.loc[["planted", "alias"]])


def test_cohorts_share_a_study_and_never_replace_each_other(files, tmp_path):
    members = signatures().assign(analysis="network", condition="all", time=45.0)
    publish_tables(tmp_path / "study", "network", modules=members)
    options = {"out": tmp_path / "study", "signatures": None, "random_signatures": 19}
    assess(*files, **options)
    second = write_cohort(tmp_path / "second", GENES, [], patients=40, seed=1)
    assess(*second, **options)
    written = pd.read_csv(tmp_path / "study/tables/survival.tsv", sep="\t")
    assert list(written.cohort) == ["first"] * 3 + ["second"] * 3
    assert written.signature[2] == "planted (time 45)"
    namesake = write_cohort(tmp_path / "elsewhere/first", GENES, [], patients=40)
    with pytest.raises(InputError, match=r"another cohort called first.*--name"):
        assess(*namesake, **options)


def test_the_modules_tell_the_cohorts_column_of_genes(frames, results, tmp_path):
    publish_tables(tmp_path, "modules", modules=signatures().assign(analysis="modules", condition="all", time=np.nan))
    cohort = (
        frames[0].copy().rename_axis("symbol").reset_index().set_axis(pd.Index("at_" + frames[0].index, name="probe"))
    )
    found = assess(cohort, frames[1], out=tmp_path, signatures=None, random_signatures=19)
    np.testing.assert_allclose(found.survival.hazard_ratio, results.survival.hazard_ratio, rtol=1e-4)


def test_no_modules_is_an_error_but_an_empty_table_is_a_result(files, tmp_path):
    with pytest.raises(InputError, match="no modules yet"):
        assess(*files, signatures=None)
    publish_tables(tmp_path, "modules", modules=signatures().assign(analysis="modules", condition="all", time=0.0)[:0])
    results = assess(*files, signatures=None, out=tmp_path)
    assert results.survival.empty
    assert "p_value" in results.survival
    assert "There are no modules to test in the first cohort." in results.findings


def test_other_identifiers_and_too_few_patients_are_errors(frames):
    with pytest.raises(InputError, match=r"share 0 of .*ENSG"):
        assess(*frames, signatures=signatures({"ids": [f"ENSG{i:011d}" for i in range(9)]}))
    with pytest.raises(InputError, match="8 patients have follow-up, too few for 4 groups"):
        assess(frames[0], frames[1][:8])


@pytest.mark.parametrize(
    ("cohort", "time", "event"),
    [("nki", "t.os", "e.os"), ("unc", "rfs_months", "rfs_event"), ("miller", "dss_years", "dss_event")],
)
def test_real_cohorts_give_the_results_of_statsmodels(data, cohort, time, event):
    folder = data / "cohorts" / cohort
    genes = pd.read_csv(folder / "expression.tsv.gz", sep="\t", usecols=[0]).gene[:800:20]
    results = assess(
        folder / "expression.tsv.gz",
        folder / "clinical.tsv",
        signatures=signatures({"some": genes}),
        time_column=time,
        event_column=event,
        covariates=["age", "er"],
        random_signatures=19,
    )
    clinical = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0)
    patients = results.survival_patients.join(clinical, on="patient")
    (row,) = results.survival.itertuples()
    assert row.cohort == cohort
    np.testing.assert_allclose([row.statistic, row.logrank_p], survdiff(*patients[[time, event, "group"]].to_numpy().T))
    for pair in results.survival_pairs.itertuples():
        two = patients[patients.group.isin([pair.group, pair.other_group])]
        assert pair.p_value == pytest.approx(survdiff(two[time], two[event], two.group)[1])
    for group, curve in results.survival_curves.query("events > 0").groupby("group"):
        expected = SurvfuncRight(*patients.loc[patients.group == group, [time, event]].to_numpy().T)
        np.testing.assert_allclose(
            curve[["time", "survival", "at_risk"]].T, [expected.surv_times, expected.surv_prob, expected.n_risk]
        )
    counts = pd.crosstab(patients.group, patients.grade)
    assert results.survival_features.set_index("feature").statistic["grade"] == pytest.approx(
        chi2_contingency(counts)[0]
    )

    groups = pd.get_dummies(patients.group, dtype=float).drop(columns=patients.group.mode()[0])
    for model, terms in {"score": patients[["score"]], "groups": groups}.items():
        terms = terms.join(patients[["age", "er"]]).dropna()
        expected = PHReg(
            patients[time][terms.index], terms.to_numpy(), patients[event][terms.index], ties="efron"
        ).fit()
        ours = results.survival_cox[results.survival_cox.model == model]
        np.testing.assert_allclose(
            ours[["coefficient", "standard_error", "p_value"]].T,
            [expected.params, expected.bse, expected.pvalues],
            rtol=1e-3,
        )
