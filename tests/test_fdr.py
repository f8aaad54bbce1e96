import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from dasknet.numerics.fdr import q_values


@given(st.lists(st.floats(0, 1), min_size=1))
def test_q_values_equal_scipys(p):
    np.testing.assert_allclose(q_values([np.nan, *p]), [np.nan, *false_discovery_control(p)], atol=1e-300)
