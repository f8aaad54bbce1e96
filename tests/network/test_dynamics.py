from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime

from dasknet.network.course.points import Points
from dasknet.network.model import published
from dasknet.network.model.activities import Activities, from_targets, interpolation, persistence
from dasknet.network.model.attribution import Attribution
from dasknet.network.model.edges import Inference, Levels, scaled
from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import DRIFTS, PERSISTENCE, Kinetics, half_lives, response
from dasknet.network.model.learning import Evidence, Marginal, Pilot, updated
from dasknet.network.model.posterior import Posterior
from dasknet.network.model.priors import SIZES, Prior, shapes

POINTS = Points(np.zeros(5, int), np.array([0.0, 1, 3, 6, 12]), np.array([2.0, 3, 3, 1, 2]))


def test_response_solves_the_differential_equation():
    inputs, level, levels = np.array([0.5, 1, -2, 0, 3]), 0.5, [0.5]
    for k in range(1, 5):
        solved = solve_ivp(
            lambda _, y, k=k: np.log(2) / 2 * (inputs[k] - y), POINTS.time[k - 1 : k + 1], [level], rtol=1e-9
        )
        levels.append(level := solved.y[0, -1])
    assert response(POINTS, 2) @ inputs == pytest.approx(levels, abs=1e-5)


def enumerated(genes, activities, prior, segment):
    """The exact posterior of two regulators' activation, over all pairs of states, regimes and noise variances."""
    y, odds = genes.means[0], np.add(*prior.odds_of(genes.binding, genes.stratum))[0]
    signs = shapes(segment[-1] + 1)[:, segment]
    states = [(np.zeros(5), 0, 0, np.ones(2))]
    states += [(w, *prior.slab[k], odds[k] * prior.shapes[m]) for m, w in enumerate(signs) for k in range(len(odds))]
    pairs = list(product(states, repeat=2))
    shape, mean, variances = (np.array([[a[n], b[n]] for a, b in pairs]) for n in range(3))
    weight = np.array([a[3][0] * b[3][1] for a, b in pairs])
    correlation = PERSISTENCE ** np.abs(np.subtract.outer(range(5), range(5)))
    sums, total, either = np.zeros((3, 2, 5)), 0, np.zeros(5)
    rises = shape * mean[:, :, None] > 0
    for (half_life, drift), share in zip(product(half_lives(POINTS, False), DRIFTS), prior.regimes, strict=True):
        f = response(POINTS, half_life)
        design = (shape * activities[0].T) @ f.T
        residual = y - np.einsum("sjn,sj->sn", design, mean)
        for variance in np.geomspace(0.008, 0.5, 10):
            noise = variance * (np.diag(1 / POINTS.weight) + drift * f @ correlation @ f.T) + 1e4
            covariance = noise + np.einsum("sjn,sj,sjm->snm", design, variances, design)
            solved = np.linalg.solve(covariance, residual[:, :, None])[:, :, 0]
            log_density = -(np.linalg.slogdet(covariance)[1] + (solved * residual).sum(axis=1)) / 2
            log_density -= genes.df[0] / 2 * np.log(variance) + genes.squares[0] / variance / 2
            mass = share * weight * np.exp(log_density)
            gain = variances[:, :, None] * design
            first = mean + np.einsum("sjn,sn->sj", gain, solved)
            second = first**2 + variances - np.einsum("sjn,snj->sj", gain, np.linalg.solve(covariance, gain.mT))
            terms = rises, rises * shape * first[:, :, None], rises * second[:, :, None]
            sums += [np.tensordot(mass, term, 1) for term in terms]
            either += mass @ rises.any(axis=1)
            total += mass.sum()
    probability, first, second = sums.mT / total
    return probability, first / probability, np.sqrt(second / probability - (first / probability) ** 2), either / total


def test_sampler_agrees_with_the_enumerated_posterior():
    activities = np.array([[0, 1, 1, 0.8, 0.6], [0, 0.3, 0.6, 1, 1]]).T[None]
    y = np.array([[0, 0.35, 0.7, 0.85, 0.8]])
    genes = Genes(y, np.array([0.4]), np.array([10.0]), np.ones((1, 2)), np.zeros(1, int), np.array([0]), 0 * y)
    prior, segment = Prior.initial(y * 0.8, genes.binding, 2, 5), np.array([0, 0, 0, 1, 1])
    posterior = Posterior.sample(
        genes, activities, Kinetics.of(POINTS, False), prior, segment, POINTS.time_index, 60_000
    )
    always = Levels(np.ones((1, 5, 2)), np.zeros((1, 5, 2)), np.zeros((1, 1, 2)), np.ones((1, 5, 2)))
    inference = Inference(posterior, Attribution.of(prior, genes.binding, genes.stratum), always, -100, genes.moved)
    edges, (probability, mean, sd, either) = inference.edges, enumerated(genes, activities, prior, segment)
    assert 0.05 < probability[:3].min() < probability.max() < 0.95
    assert edges.probability[0, :3] == pytest.approx(probability[:3], abs=0.015)
    assert edges.weight[0, :3] == pytest.approx(scaled(mean[:3]), abs=0.015)
    assert edges.upper[0, :3, 0] == pytest.approx(scaled(mean + 1.645 * sd)[:3, 0], abs=0.015)
    groups = inference.groups(np.array([7]), np.ones((1, 5, 2), bool), edges.probability[0, 0].max() + 0.005)
    assert groups.places[0].tolist() == [0, 7]
    assert groups.probability[0] == pytest.approx(either[0], abs=0.02)


def test_no_edge_is_probable_against_its_genes_change_unless_another_accounts_for_it():
    inference = Inference(None, None, None, 0, moved=np.array([[0.99], [0.99], [0]]))
    probability, push = np.array([[[0.9, 0]], [[0.9, 0.95]], [[0.9, 0]]]), np.array([-1, 1])
    assert inference._in_keeping(probability, push)[:, 0, 0] == pytest.approx([0.45, 0.9, 0.9])


def test_an_edge_acts_after_a_rise_and_before_a_fall():
    felt = Activities.known(np.array([[0, 0.1, 1, 0.5, 0], [0, -0.5, -1, -1, -1], [0, -0.5, -1, -1, -1]]).T[None])
    level = Levels.of(felt, [0, 1], POINTS).level[0].T
    assert level.tolist() == [[0, 0.1, 1, 0.5, 0], [1, 0.5, 0, 0, 0], [0, 0.5, 1, 1, 1]]


def direct_share(binding, chance):
    """Of the middle activation at the strongest binding, as learnt from genes that are sure to follow or not to."""
    random = np.random.default_rng(0)
    inclusion = np.zeros((len(binding), 2 * SIZES, 1))
    inclusion[random.random(len(binding)) < chance, SIZES + SIZES // 2] = 1
    prior, once = Prior.initial(random.normal(size=(100, 5)), binding[:, None], 2, 5), np.ones((len(binding), 1))
    pilot = Pilot(binding[:, None], random.integers(0, 6, len(binding)), once[:, 0])
    for _ in range(2):
        prior = updated(prior, Evidence(inclusion, once * prior.shapes, once * prior.regimes, once * [0, 0]), pilot)
    direct, indirect = prior.odds_of(binding.max()[None, None], np.zeros(1, int))
    return (direct / (direct + indirect))[0, SIZES + SIZES // 2, 0]


@pytest.mark.parametrize(("bound_share", "low", "high"), [(0.3, 0.8, 1), (0.1, 0, 0.25)])
def test_only_the_excess_among_bound_genes_is_direct(bound_share, low, high):
    binding = (np.arange(4000) % 2).astype(float)
    assert low <= direct_share(binding, np.where(binding, bound_share, 0.1)) <= high


def test_an_excess_that_does_not_grow_with_the_binding_is_not_direct():
    binding = np.resize([0, 0, 0.5, 1, 3], 3000)
    assert direct_share(binding, np.where(binding, 0.18, 0.1)) < 0.4
    assert direct_share(binding, 0.1 + 0.1 * binding) > 0.7


def test_rivals_for_the_same_genes_do_not_each_take_all_that_is_left():
    """Each gene surely follows one of ten like regulators, which is half as many again as the prior expects."""
    binding, once = np.ones((500, 10)), np.ones((500, 1))
    prior = Prior.initial(np.random.default_rng(0).normal(size=(100, 5)), binding, 2, 5)
    prior = replace(prior, odds=prior.odds._replace(direct=prior.odds.direct * 0.7))
    pilot = Pilot(binding, np.zeros(500, int), once[:, 0])
    odds = prior.odds_of(binding, pilot.stratum)[0]
    evidence = Evidence(odds / odds[0].sum(), once * prior.shapes, once * prior.regimes, once * [0, 0.9])
    odds = updated(prior, evidence, pilot).odds_of(binding, pilot.stratum)[0].sum(axis=1)
    assert (odds / (1 + odds)).sum(axis=1) == pytest.approx(1, abs=0.1)


def test_attribution_agrees_with_drawing_a_direct_and_an_indirect_part():
    random, binding, stratum = np.random.default_rng(0), np.array([[4.0], [0], [0]]), np.zeros(3, int)
    prior = Prior.initial(random.normal(size=(100, 5)), binding, 2, 5)
    prior = replace(prior, odds=prior.odds._replace(indirect=np.array([[3.0], [1.0]])))
    direct, indirect = (odds[0, :, 0] for odds in prior.odds_of(binding, stratum))
    own, other = (
        random.choice(11, 400_000, p=np.append(odds, 1) / (1 + odds.sum()))
        for odds in (direct / (1 + indirect.sum()), indirect)
    )
    mean, sd = np.append(prior.strengths, 0), np.append(np.sqrt(prior.slab[:, 1]), 0)
    is_level = np.abs(mean[own] + random.normal(mean[other], sd[other])) < mean[SIZES] / 2
    is_level &= (own < 10) | (other == 10)  # An indirect part alone counts as its own component.
    drawn = np.bincount(own[is_level], minlength=11)[:10] / is_level.sum()
    assert drawn[SIZES:].sum() > 0.05
    assert Attribution.of(prior, binding, stratum).shares[0, 0, :, -1] == pytest.approx(drawn, abs=0.005)


def test_the_gradient_of_the_marginal_likelihood():
    random = np.random.default_rng(0)
    binding = random.normal(size=(50, 3)) * (random.random((50, 3)) < 0.6)
    prior = Prior.initial(random.normal(size=(50, 5)), binding, 2, 5)
    pilot = Pilot(binding, random.integers(0, 6, 50), random.uniform(1, 3, 50), root=1)
    marginal = Marginal(prior, random.uniform(0, 0.1, (50, 2 * SIZES, 3)), pilot, rivalry=0.3)
    logs = random.normal(0, 0.3, len(marginal.is_free))
    expected = approx_fprime(logs, lambda at: marginal.log_posterior(at)[0])
    assert marginal.log_posterior(logs)[1] == pytest.approx(expected, abs=1e-3)


def test_courses_are_told_apart_though_the_binding_overlaps_and_their_errors_are_honest():
    random = np.random.default_rng(0)
    courses = np.array([[0, 1, 0.8, 0.3, 0], [0, 0.1, 0.4, 0.9, 1]])
    binding = (random.random((4000, 1)) < 0.3) & (random.random((4000, 2)) < 0.8)
    means = binding * random.normal(1, 1, binding.shape) @ courses + random.normal(0, 0.3, (4000, 5))
    found = from_targets(means, binding * 1.0, POINTS, rates=True)
    size = found.values.max(axis=1, keepdims=True)
    assert found.values / size == pytest.approx(courses, abs=0.1)
    assert (np.abs(found.values - courses * size) <= 3 * found.error).all()


def test_after_the_last_chip_time_the_targets_say_how_long_a_factor_acts():
    random = np.random.default_rng(0)
    pulse, binding = np.array([0, 1, 1, 0.2, 0]), (random.random((2000, 1)) < 0.3) * 1.0
    means = binding * random.choice([-2, 2], (2000, 1)) * pulse + random.normal(0, 0.2, (2000, 5))
    carried = np.array([[0, 1, 1, 1, 1.0]])
    found = persistence(means, binding, carried, POINTS.time[None] > 3, POINTS, rates=True)
    assert found.values[0, 1:] == pytest.approx(pulse[1:], abs=0.08)


def test_published_model_is_the_conjugate_posterior():
    random = np.random.default_rng(0)
    points = Points(np.repeat([0, 1], 3), np.tile([0.0, 1, 4], 2), np.ones(6))
    means, mrna, bound = random.normal(size=(1, 6)), random.normal(8, 1, (3, 6)), np.ones((1, 3, 3), bool)
    bound[:, :, 2] = False
    rates = published.transcription_rates(means, points)
    assert rates[0, :3] == pytest.approx(np.diff(means[0, :3])[[0, 0, 1]] / [1, 1, 3])
    edges = published.conjugate_edges(rates, mrna, bound, np.full(3, 0.3), points)
    x = mrna[:2, [2, 5]].T
    covariance = np.linalg.inv(x.T @ x / 0.3 + np.eye(2) * (mrna[:, [2, 5]] ** 2).mean() / 0.3)
    mean = covariance @ x.T @ rates[0, [2, 5]] / 0.3
    assert edges.weight[0, 2, :2] == pytest.approx(mean)
    assert edges.upper[0, 2, :2] == pytest.approx(mean + 1.6449 * np.sqrt(covariance.diagonal()))


def test_occupancy_is_averaged_over_intervals_and_carried_on():
    averaged = np.array([0, 4.0]) @ interpolation(np.array([0, 2.0]), POINTS, rates=False)
    assert averaged == pytest.approx([0, 1, 3.5, 4, 4], abs=0.01)
