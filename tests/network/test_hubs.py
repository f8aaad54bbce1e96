import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from statsmodels.stats.contingency_tables import StratifiedTable

from dasknet.network.hubs import families as hubs


@pytest.fixture(scope="module")
def windows():
    """A full site, its half, an independent partner, and a motif that only likes GC, of which peaks have more."""
    random = np.random.default_rng(0)
    is_peak = np.arange(10_000) < 2000
    gc = random.normal(0.42 + 0.04 * is_peak, 0.06)
    full, partner = (random.random(10_000) < np.where(is_peak, share, 0.05) for share in (0.5, 0.15))
    hits = np.column_stack([full, full | (random.random(10_000) < 0.3), partner, random.random(10_000) < 2 * gc - 0.6])
    return hubs.Windows(csr_array(hits.astype(np.float32)), is_peak, gc, np.ones(10_000))


def test_enrichment_is_the_mantel_haenszel_test(windows):
    hit = windows.hits.toarray()[:, 2]
    tables = [
        pd.crosstab(hit[windows._strata == k], windows.is_peak[windows._strata == k]).to_numpy() for k in range(10)
    ]
    fold, z = windows.enrichment()
    assert z[2] ** 2 == pytest.approx(StratifiedTable(tables).test_null_odds(correction=True).statistic)
    assert fold[2] == pytest.approx(3, rel=0.2)
    assert abs(z[3]) < 3


def test_a_half_site_is_explained_by_the_full_site(windows):
    assert windows.enrichment()[1][1] > 10
    assert hubs.choose([0, 1, 2], [], 5, windows) == [0, 2]
    assert hubs.choose([0, 1, 2], [3], 2, windows) == [3, 0]


def test_families_are_named_by_their_expressed_members():
    names = ["FOXC2", "Foxa1", "FOXO3", "FOS::JUN", "JUN(var.2)", "Dux"]
    ranked = pd.DataFrame(
        {"label": names, "name": names, "id": "", "rank": [1, 1, 1, 2, 3, 4], "score": [9, 8, 2, 7, 6, 5]}
    )
    levels = pd.Series({"FOXC2": 4, "FOXA1": 11, "FOXO3": 12, "JUN": 9, "FOS": 7})
    assert hubs.name_families(ranked, levels, {}) == {1: "FOXA1", 2: "JUN", 3: "JUN(var.2)", 4: "Dux"}
