import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from dasknet import find_modules
from dasknet.engine import cost
from dasknet.mlsvr.activities.ridge import activities
from dasknet.mlsvr.targets import vote_settings
from dasknet.mlsvr.targets.tasks import costs as vote_costs
from dasknet.mlsvr.targets.tasks import edges as edge_tasks
from dasknet.simulate.expression import simulate_expression


def analyse(expression, binding, **options):
    return find_modules(expression, binding, quiet=True, permutations=100, max_set_size=1, min_probability=0, **options)


def with_truth(edges, study):
    truth = study.true_edges.rename(columns={"weight": "effect"})
    joined = edges.astype({"source": str, "target": str}).merge(truth, how="left").fillna({"effect": 0})
    return joined.assign(is_true=joined.effect != 0, is_active=joined.source.isin(truth.source))


def aupr(edges, column):
    regulons = edges[edges.is_active].groupby("source")
    return np.mean([average_precision_score(rows.is_true, rows[column].abs()) for _, rows in regulons])


@pytest.fixture(scope="module")
def planted():
    study = simulate_expression(1500, 30, 40, active=0.5, noise=1.3)
    results = analyse(study.expression, study.binding)
    return study, results, with_truth(results.edges, study)


def test_probabilities_mean_what_they_say(planted):
    edges = planted[2]
    assert 0.7 < edges.is_true[edges.probability.between(0.7, 0.9)].mean() < 0.9
    assert 0.15 < edges.is_true[edges.probability.between(0.2, 0.4)].mean() < 0.45
    assert edges.is_true[edges.probability > 0.95].mean() > 0.95


def test_missed_targets_are_found_and_repressed_ones_have_negative_weights(planted):
    edges = planted[2]
    members = edges[edges.probability >= 0.5]
    assert (members.is_true & (members.prior == 0)).sum() > 50
    repressed, activated = members[members.effect < 0], members[members.effect > 0]
    assert len(repressed) > 40
    assert (repressed.weight < 0).mean() > 0.95
    assert (activated.weight > 0).mean() > 0.95


def test_a_weight_is_the_cosine_of_the_genes_changes_with_the_activity(planted):
    _, results, edges = planted
    changes = (results.changes - results.changes.mean()).fillna(0)
    cosines = cosine_similarity(changes, results.activity.T)
    np.testing.assert_allclose(edges.pivot(index="target", columns="source", values="weight"), cosines, atol=1e-3)


def test_the_seed_changes_no_edge(monkeypatch):
    monkeypatch.setattr(vote_settings, "SUBSAMPLE_GENES", 60)
    study = simulate_expression(300, 12, 9, active=0.5, bound=0.1)
    first, second = (analyse(study.expression, study.binding, seed=seed).edges for seed in (0, 1))
    pd.testing.assert_frame_equal(first.drop(columns="in_module"), second.drop(columns="in_module"), check_exact=True)


def test_every_pair_is_listed_by_falling_probability(planted):
    edges = planted[2]
    assert len(edges) == 1500 * 40
    assert edges.source.is_monotonic_increasing
    assert (edges.groupby("source").probability.diff().dropna() <= 0).all()


def test_recovery_tells_real_regulators_from_decoys(planted):
    study, results, edges = planted
    recovery = results.recovery.set_index("regulator")
    is_real = recovery.index.isin(study.true_edges.source)
    assert (recovery.recovered[is_real] > 0.95).mean() > 0.8
    assert (recovery.recovered[~is_real] > 0.95).sum() <= 1
    assert recovery.prior_precision[is_real].mean() == pytest.approx(0.4, abs=0.1)
    first = edges[edges.source == recovery.index[0]]
    assert recovery.auc.iloc[0] == pytest.approx(roc_auc_score(first.prior != 0, first.votes), abs=1e-3)
    assert any("recovered hidden binding sites" in finding for finding in results.findings)


@pytest.mark.parametrize("samples", [1, 3])
def test_few_samples_do_no_worse_than_the_prior(samples):
    study = simulate_expression(1000, 40, 20, active=0.5, noise=0.7)
    changes = study.expression.sub(study.expression.mean(axis=1), axis=0).iloc[:, :samples]
    edges = with_truth(analyse(changes, study.binding, expression_scale="log-ratio").edges, study)
    assert aupr(edges, "probability") > aupr(edges, "prior")


def test_a_site_whose_sign_expression_contradicts_is_doubted():
    rng = np.random.default_rng(0)
    signs = rng.choice([1.0, -1.0], (1000, 20)) * (rng.random((1000, 20)) < 0.06)
    is_true = rng.random(signs.shape) < 0.5
    genes = [f"g{number}" for number in range(1000)]
    changes = pd.DataFrame(signs * is_true @ rng.normal(size=(20, 8)) + rng.normal(size=(1000, 8)), genes)
    binding = pd.DataFrame(signs, genes).add_prefix("r")
    sites = analyse(changes.add_prefix("s"), binding, expression_scale="log-ratio").edges.query("prior != 0")
    agrees = sites.weight * sites.prior > 0
    assert sites.probability[agrees].mean() > 0.35
    assert sites.probability[~agrees].mean() < 0.1


@pytest.mark.parametrize("slope", [0, 1.5])
def test_the_size_of_a_response_counts_as_far_as_it_goes_with_being_a_target(slope, monkeypatch):
    """Each regulator's programme holds a fifth of the genes, and its targets are among them."""
    rng = np.random.default_rng(0)
    programmes, log_sizes = rng.integers(0, 5, 2000), rng.normal(size=(2000, 1))
    is_true = (programmes[:, None] == np.arange(5)) & (rng.random((2000, 5)) < expit(slope * log_sizes - 1.5))
    changes = np.exp(log_sizes / 3) * (rng.normal(size=(5, 16))[programmes] + rng.normal(0, 0.5, (2000, 16)))
    genes = [f"g{number:04}" for number in range(2000)]
    binding = pd.DataFrame(1.0 * (rng.random((2000, 5)) < np.where(is_true, 0.6, 0.1)), genes).add_prefix("r")

    def scored():
        results = analyse(pd.DataFrame(changes, genes).add_prefix("s"), binding, expression_scale="log-ratio")
        probability = results.edges.pivot(index="target", columns="source", values="probability")
        return results.recovery.size_effect[0], average_precision_score(is_true, probability)

    learnt, with_size = scored()
    assert learnt > 1 if slope else learnt < 0.2
    if slope:
        monkeypatch.setattr(edge_tasks, "learnt_slope", lambda *_: 0.0)
        assert with_size > scored()[1] + 0.01


@pytest.mark.slow
def test_popular_genes_do_not_become_every_regulators_targets():
    rng = np.random.default_rng(0)
    is_popular = np.arange(1200) < 80
    genes = [f"g{number}" for number in range(1200)]
    changes = pd.DataFrame(np.outer(is_popular, rng.normal(size=20)) + rng.normal(size=(1200, 20)), genes)
    binding = pd.DataFrame(1.0 * (rng.random((1200, 150)) < np.where(is_popular, 0.15, 0.03)[:, None]), genes)
    results = analyse(changes.add_prefix("s"), binding.add_prefix("r"), expression_scale="log-ratio")
    assert (results.recovery.recovered > 0.95).mean() < 0.1


def test_the_size_of_the_tasks_changes_no_table(monkeypatch):
    study = simulate_expression(600, 12, 9, active=0.5, bound=0.15)
    binding = pd.concat([study.binding, study.binding.query("source == 'TF1'").assign(source="TF1b")])
    options = {"quiet": True, "permutations": 100, "min_probability": 0}
    whole = find_modules(study.expression, binding, **options)
    monkeypatch.setattr(cost, "TASK_SECONDS", 1e-4)
    parts = find_modules(study.expression, binding, **options)
    for name in ("regulators", "levels", "edges", "recovery", "cooperation"):
        assert len(whole[name])
        pd.testing.assert_frame_equal(whole[name], parts[name], check_exact=True)


def test_regulators_in_blocks_give_the_same_results(monkeypatch):
    study = simulate_expression(400, 12, 9, active=0.5, bound=0.1)
    whole = analyse(study.expression, study.binding)
    monkeypatch.setattr(vote_costs, "_REGULATORS_TOGETHER", 4)
    parts = analyse(study.expression, study.binding)
    ours, theirs = (results.edges.set_index(["source", "target"]).sort_index() for results in (whole, parts))
    pd.testing.assert_frame_equal(ours, theirs, atol=0.01)


def test_estrogen_switches_on_er_first_and_e2f_later(data):
    expression = pd.read_csv(data / "er/carroll/expression.tsv.gz", sep="\t", index_col=0).groupby(level=0).mean()
    network = pd.read_csv(data / "human/collectri.csv.gz")
    prior = network.pivot_table(index="target", columns="source", values="weight").reindex(expression.index).fillna(0)
    prior = prior.loc[:, (prior != 0).sum() >= 20]
    by_time = expression.to_numpy().reshape(-1, 4, 3).mean(axis=2)
    z = pd.DataFrame(activities(by_time[:, 1:] - by_time[:, :1], prior.to_numpy()).z, [3, 6, 12], prior.columns)
    assert (z.ESR1 > 3).all()
    assert z.E2F1[3] < 3 < 6 < z.E2F1[12]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("genes", "samples", "regulators", "bound", "flat"),
    [(20, 2, 1, 0.3, 0), (20, 3, 40, 0.9, 0), (60, 5, 3, 0.2, 0.6), (40, 1100, 4, 0.2, 0)],
)
def test_awkward_shapes_give_finite_edges(genes, samples, regulators, bound, flat):
    rng = np.random.default_rng(0)
    names = [f"g{number}" for number in range(genes)]
    changes = rng.normal(size=(genes, samples)) * (np.arange(genes)[:, None] >= flat * genes)
    binding = pd.DataFrame(rng.uniform(1, 3, (genes, regulators)) * (rng.random((genes, regulators)) < bound), names)
    results = analyse(
        pd.DataFrame(changes, names).add_prefix("s"), binding.add_prefix("r"), expression_scale="log-ratio"
    )
    assert results.edges.probability.between(0, 1, inclusive="neither").all()
    for table in (
        results.edges.drop(columns=["change", "q_value"], errors="ignore"),
        results.recovery,
        results.activities,
    ):
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)
