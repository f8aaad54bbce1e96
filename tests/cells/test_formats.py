import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dasknet.errors import InputError
from dasknet.readers.cells import matrix
from dasknet.readers.cells.formats import is_annotated, open_cells, read_samples_matrix
from dasknet.settings.expression import ExpressionSettings

FORMS = ["memory", "csc memory", "dense memory", "backed", "csc backed", "dense backed", "h5ad", "csc h5ad"]
FORMS += ["dense h5ad", "gz", "zarr", "csc zarr", "mtx", "h5"]


@pytest.fixture
def small():
    counts = np.random.default_rng(0).poisson(0.7, (30, 12)).astype(np.float32)
    obs, var = pd.DataFrame(index=[f"c{n}" for n in range(30)]), pd.DataFrame(index=["NA", *"abcdefghijk"])
    return anndata.AnnData(sparse.csr_matrix(counts), obs, var)


def source_of(value):
    return ExpressionSettings.parse({"expression": value}).expression


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_matrix(small, saved, form, monkeypatch):
    monkeypatch.setattr(matrix, "VALUES_AT_ONCE", 70)
    source = source_of(saved(small, form))
    values, cells, genes = read_samples_matrix(source)
    assert is_annotated(source)
    assert source.fingerprint
    np.testing.assert_array_equal(values, small.X.toarray().T)
    assert (cells, genes.var_names.tolist()) == (small.obs_names.tolist(), small.var_names.tolist())


@pytest.mark.parametrize("form", ["memory", "h5ad"])
def test_a_layer_or_raw_can_be_chosen(small, saved, form):
    small.raw = small
    data = small[:, :5].copy()
    data.layers["counts"] = 2 * data.X
    source = source_of(saved(data, form))
    np.testing.assert_array_equal(read_samples_matrix(source, "counts")[0], 2 * data.X.toarray().T)
    assert len(read_samples_matrix(source, "raw")[2]) == 12
    with pytest.raises(InputError, match=r"no layer called count\..*counts, raw"):
        read_samples_matrix(source, "count")


@pytest.mark.parametrize("form", ["h5ad", "zarr"])
def test_annotations_are_those_that_anndata_reads(small, saved, form):
    kinds = {
        "text": [f"é{n}" for n in range(30)],
        "kind": pd.Categorical(["b", "a", None] * 10, ["b", "a"], ordered=True),
        "cluster": pd.Categorical([2, 10, 1] * 10),
        "gaps": pd.array([None, *map(str, range(29))], "string"),
        "count": pd.array([1, None, 3] * 10, "Int64"),
        "flag": [True, False] * 15,
        "share": np.linspace(0, 1, 30),
    }
    small.obs = pd.DataFrame(kinds, small.obs_names.rename("barcode"))
    path = saved(small, form)
    expected = (anndata.read_zarr if form == "zarr" else anndata.read_h5ad)(path)
    with open_cells(source_of(path)) as read:
        for ours, theirs in ((read.obs, expected.obs), (read.var, expected.var)):
            assert ours.to_csv(na_rep="?") == theirs.to_csv(na_rep="?")
            assert [kind.kind for kind in ours.dtypes] == [kind.kind for kind in theirs.dtypes]
        assert read.obs["kind"].dtype == expected.obs["kind"].dtype


def test_a_change_to_any_part_changes_the_fingerprint(small, saved):
    seen = [source_of(small).fingerprint]
    small.X.data[0] += 1
    seen.append(source_of(small).fingerprint)
    small.obs["donor"] = "a"
    seen += [source_of(small).fingerprint, source_of(folder := saved(small, "mtx")).fingerprint]
    (folder / "barcodes.tsv").write_text("\n".join(small.obs_names[::-1]))
    assert len({*seen, source_of(folder).fingerprint}) == 5


def test_damaged_files_are_named(small, saved):
    file, folder = saved(small, "h5ad"), saved(small, "mtx")
    file.write_bytes(file.read_bytes()[:3000])
    lines = gzip.decompress((folder / "matrix.mtx.gz").read_bytes()).splitlines(keepends=True)
    (folder / "matrix.mtx.gz").write_bytes(b"".join(lines[:-3]))
    for path in (file, folder):
        with pytest.raises(InputError, match=f"{path.name}: the file is cut off"):
            read_samples_matrix(source_of(path))
    (folder / "barcodes.tsv").unlink()
    with pytest.raises(InputError, match=r"no barcodes\.tsv"):
        read_samples_matrix(source_of(folder))
