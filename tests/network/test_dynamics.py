from itertools import product

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from dasknet.network.course.points import Points
from dasknet.network.model import published
from dasknet.network.model.activities import interpolation
from dasknet.network.model.genes import Genes
from dasknet.network.model.kinetics import DRIFTS, PERSISTENCE, Kinetics, half_lives, response
from dasknet.network.model.posterior import Posterior, scaled
from dasknet.network.model.priors import Evidence, Prior, shapes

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
    """The exact posterior of two regulators: every pair of states, in every regime, over a grid of noise variances."""
    y, odds = genes.means[0], np.add(*prior.odds(genes.binding, genes.stratum))[0]
    signs = shapes(segment[-1] + 1)[:, segment]
    states = [(np.zeros(5), 0, 0, np.ones(2))]
    states += [(w, *prior.slab[k], odds[k] * prior.shapes[m]) for m, w in enumerate(signs) for k in range(len(odds))]
    pairs = list(product(states, repeat=2))
    shape, mean, spread = (np.array([[a[n], b[n]] for a, b in pairs]) for n in range(3))
    weight = np.array([a[3][0] * b[3][1] for a, b in pairs])
    correlation = PERSISTENCE ** np.abs(np.subtract.outer(range(5), range(5)))
    sums = np.zeros((3, 2, 5))
    total = 0
    for (half_life, drift), share in zip(product(half_lives(POINTS, False), DRIFTS), prior.regimes, strict=True):
        f = response(POINTS, half_life)
        design = (shape * activities[0].T) @ f.T
        residual = y - np.einsum("sjn,sj->sn", design, mean)
        for variance in np.geomspace(0.008, 0.5, 14):
            noise = variance * (np.diag(1 / POINTS.weight) + drift * f @ correlation @ f.T) + 1e4
            covariance = noise + np.einsum("sjn,sj,sjm->snm", design, spread, design)
            solved = np.linalg.solve(covariance, residual[:, :, None])[:, :, 0]
            log_density = -(np.linalg.slogdet(covariance)[1] + (solved * residual).sum(axis=1)) / 2
            log_density -= genes.df[0] / 2 * np.log(variance) + genes.squares[0] / variance / 2
            mass = share * weight * np.exp(log_density)
            gain = spread[:, :, None] * design
            first = mean + np.einsum("sjn,sn->sj", gain, solved)
            second = first**2 + spread - np.einsum("sjn,snj->sj", gain, np.linalg.solve(covariance, gain.mT))
            terms = np.abs(shape), shape * first[:, :, None], np.abs(shape) * second[:, :, None]
            sums += [np.tensordot(mass, term, 1) for term in terms]
            total += mass.sum()
    probability, first, second = sums.mT / total
    return probability, first / probability, np.sqrt(second / probability - (first / probability) ** 2)


def test_sampler_agrees_with_the_enumerated_posterior():
    activities = np.array([[0, 1, 1, 0.8, 0.6], [0, 0.3, 0.6, 1, 1]]).T[None]
    y = np.array([[0, 0.5, 1.0, 0.9, 0.3]])
    genes = Genes(y, np.array([0.4]), np.array([10.0]), np.ones((1, 2)), np.zeros(1, int), np.array([0]))
    prior, segment = Prior.initial(y * 0.4, genes.binding, 2, 5), np.array([0, 0, 0, 1, 1])
    kinetics = Kinetics.of(POINTS, False)
    edges = Posterior.sample(genes, activities, kinetics, prior, segment, POINTS.time_index, 100_000).edges()
    probability, mean, spread = enumerated(genes, activities, prior, segment)
    assert 0.05 < probability.min() < probability.max() < 0.95
    assert edges.probability[0] == pytest.approx(probability, abs=0.015)
    assert edges.weight[0] == pytest.approx(scaled(mean), abs=0.015)
    assert edges.upper[0] == pytest.approx(scaled(mean + 1.645 * spread), abs=0.015)


@pytest.mark.parametrize(("bound_share", "low", "high"), [(0.5, 0.8, 1), (0.1, 0, 0.25)])
def test_only_the_excess_among_bound_genes_is_direct(bound_share, low, high):
    random = np.random.default_rng(0)
    binding, stratum = (np.arange(6000) % 2)[:, None].astype(float), random.integers(0, 6, 6000)
    follows = random.random(6000) < np.where(binding[:, 0], bound_share, 0.1)
    inclusion = np.zeros((6000, 6, 1))
    inclusion[follows, 4] = 1
    prior = Prior.initial(random.normal(size=(6000, 5)), binding, 2, 5)
    for _ in range(2):
        prior = prior.updated(Evidence(inclusion, prior.shapes[None], prior.regimes[None]), binding, stratum)
    direct, indirect = prior.odds(binding[1:2], stratum[:1])
    assert low <= (direct / (direct + indirect))[0, 4, 0] <= high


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
