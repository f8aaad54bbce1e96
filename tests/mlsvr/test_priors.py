import numpy as np
import pytest

from dasknet.mlsvr.activities.priors import Model
from dasknet.mlsvr.activities.ridge import activities

GENES, REGULATORS, SAMPLES = 2000, 150, 150


@pytest.fixture(scope="module")
def study():
    """One regulator is perturbed in each sample. Well-studied genes are listed more often, and respond more."""
    rng = np.random.default_rng(0)
    fame = rng.lognormal(0, 0.8, GENES)
    truth = (rng.random((GENES, REGULATORS)) < 0.03 * fame[:, None] / fame.mean()).astype(float)
    activity = np.eye(SAMPLES) + rng.normal(0, 0.15, (SAMPLES, REGULATORS))
    expression = truth @ activity.T + rng.normal(size=(GENES, SAMPLES)) * fame[:, None] ** 0.4
    return expression, truth


def partial(truth, seed):
    return truth * (np.random.default_rng(seed).random(truth.shape) < 0.4)


def shuffled(prior, seed=0):
    """Every regulator and every gene keeps its number of sites."""
    genes, regulators = np.nonzero(prior)
    other = np.zeros_like(prior)
    other[np.random.default_rng(seed).permutation(genes), regulators] = 1
    return other


def fitted(expression, *priors):
    model = Model.learn(expression, priors)
    return model, model.apply(expression)


def reciprocal_rank(z):
    return np.mean(1 / (z >= np.diag(z)[:, None]).sum(axis=1))


def test_one_prior_or_two_copies_of_it_give_the_plain_fit(study):
    expression, truth = study
    for priors in ([truth], [truth, truth]):
        np.testing.assert_allclose(fitted(expression, *priors)[1], activities(expression, truth), atol=1e-6)


def test_two_partial_priors_beat_either(study):
    expression, truth = study
    one, other = partial(truth, 1), partial(truth, 2)
    alone = max(reciprocal_rank(fitted(expression, prior)[1].z) for prior in (one, other))
    assert reciprocal_rank(fitted(expression, one, other)[1].z) > 1.1 * alone


def test_a_shuffled_prior_is_calibrated_and_costs_little(study):
    expression, truth = study
    real = partial(truth, 1)
    decoy, nothing = shuffled(real), np.zeros_like(real)
    model, both = fitted(expression, real, decoy)
    assert model.learnt.weights[1] < 0.2
    assert reciprocal_rank(both.z) > 0.95 * reciprocal_rank(fitted(expression, real)[1].z)
    beside = fitted(expression, np.hstack([real, nothing]), np.hstack([nothing, decoy]))[1].z[:, REGULATORS:]
    overlapping = fitted(expression, decoy, partial(decoy, 3) * (np.arange(REGULATORS) < 60))[1].z
    for z in (fitted(expression, decoy)[1].z, beside, overlapping):
        assert (np.abs(z) > 1.96).mean() == pytest.approx(0.05, abs=0.012)


def test_the_combined_map_has_rows_of_unit_length(study):
    expression, truth = study
    model = Model.learn(expression[:400], [truth[:400], partial(truth, 1)[:400]])
    np.testing.assert_allclose(np.linalg.norm(model.scores(np.eye(400)), axis=0), 1)


def test_unsigned_sites_of_a_repressor_add_to_its_signed_ones(study):
    expression, truth = study
    signs = np.where(np.arange(REGULATORS) < 30, -1, 1)
    repressed = np.diag(fitted(expression, partial(truth, 1) * signs, truth)[1].z)[:30]
    assert repressed.mean() < np.diag(fitted(expression, partial(truth, 1) * signs)[1].z)[:30].mean() < 0


def test_an_absent_regulator_yields_its_targets(study):
    expression, truth = study
    twins = np.column_stack([partial(truth[:, :1], 1), truth])
    presence = np.r_[0.03, np.ones(REGULATORS)]
    z, shared = (Model.learn(expression, [twins], own).scores(expression[:, :1])[0] for own in (presence, None))
    assert z[0] < shared[0]
    assert z[1] > shared[1]
