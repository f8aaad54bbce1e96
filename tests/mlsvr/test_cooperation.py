import numpy as np
from scipy.sparse import csc_array

from dasknet.mlsvr.regulators.cooperation import grow, residuals


def search(seed, together=0.0):
    """Eight active regulators, half of whose sites are false. Genes bound by both 0 and 1 may respond on their own."""
    generator = np.random.default_rng(seed)
    binding = (generator.random((2000, 8)) < 0.1).astype(np.float32)
    values = (binding * (generator.random(binding.shape) < 0.5)) @ generator.normal(0, 1.5, (8, 20))
    values += together * np.outer(binding[:, 0] * binding[:, 1], generator.normal(size=20))
    left = residuals(values + generator.normal(size=values.shape), csc_array(binding), np.corrcoef(binding.T))
    return [grow(first, binding, left, 3, 200, generator) for first in range(8)]


def test_additive_regulators_do_not_cooperate():
    p = np.array([steps[0].p_value for seed in range(25) for steps in search(seed)])
    assert (p < 0.05).mean() <= 0.06


def test_a_planted_pair_is_found_and_grows_no_further():
    from_first, from_second, *_ = search(0, together=1.0)
    assert (from_first[0].members, from_second[0].members) == ([0, 1], [1, 0])
    assert from_first[0].p_value < 0.01
    assert all(step.p_value > 0.05 for step in from_first[1:])
