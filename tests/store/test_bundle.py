import numpy as np
import pandas as pd
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from dasknet.store.bundle import Bundle, Matrix
from dasknet.store.tsv import write_tsv


def stored(folder, **items):
    bundle = Bundle(str(folder / "bundle"))
    bundle.complete(bundle.write((name, item, ["row"]) for name, item in items.items()))
    return bundle


def test_tables_come_back_as_they_were(tmp_path):
    table = pd.DataFrame({"gene": ["nan", None, "é"], "../x": [1.5, np.nan, 0], "n": [1, 2, 3], "on": [True] * 3})
    bundle = stored(tmp_path, full=table, empty=table.head(0))
    pd.testing.assert_frame_equal(bundle.table("full"), table)
    pd.testing.assert_frame_equal(bundle.table("empty"), table.head(0))


def test_matrices_open_in_xarray(tmp_path):
    frame = pd.DataFrame(np.eye(2), pd.Index(["a", "b"], name="gene"), pd.Index(["s", "t"], name="sample"))
    pd.testing.assert_frame_equal(stored(tmp_path, m=Matrix(frame)).matrix("m"), frame)
    assert xr.open_zarr(tmp_path / "bundle/m", consolidated=False)["values"].sel(gene="b", sample="t") == 1


@given(st.lists(st.floats(allow_infinity=False, allow_subnormal=False), min_size=1, max_size=5))
def test_floats_keep_six_digits(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("tsv") / "t.tsv"
    write_tsv(pd.DataFrame({"name": "x", "value": values}), path)
    np.testing.assert_allclose(pd.read_csv(path, sep="\t").value.astype(float), values, rtol=6e-6)


def test_names_are_not_formulas(tmp_path):
    write_tsv(pd.DataFrame({"=h": ["=SUM(A1)", "-2+cmd", "-", "RXRA::VDR", "a\tb"]}), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text().splitlines() == ["'=h", "'=SUM(A1)", "'-2+cmd", "-", "RXRA::VDR", '"a\tb"']


def test_flags_with_gaps_stay_flags(tmp_path):
    table = pd.DataFrame({"gaps": pd.array([True, None, False], "boolean"), "whole": pd.array([True] * 3, "boolean")})
    bundle = Bundle(str(tmp_path))
    bundle.complete(bundle.write([("flags", table, ())]))
    pd.testing.assert_frame_equal(bundle.table("flags"), table)
