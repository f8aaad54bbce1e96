import gzip

import anndata
import h5py
import numpy as np
import pytest
import scipy.io
from scipy import sparse


def _tenx_folder(data, path):
    path.mkdir()
    with gzip.open(path / "matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, data.X.T.astype(int), symmetry="general")
    (path / "features.tsv").write_text(
        "".join(f"id{n}\t{name}\tGene Expression\n" for n, name in enumerate(data.var_names))
    )
    (path / "barcodes.tsv").write_text("\n".join(data.obs_names) + "\n")


def _tenx_file(data, path):
    with h5py.File(path, "w") as file:
        arrays = {"data": data.X.data.astype(np.int32), "indices": data.X.indices, "indptr": data.X.indptr}
        texts = {"barcodes": data.obs_names, "features/name": data.var_names, "features/id": range(data.n_vars)}
        texts["features/feature_type"] = ["Gene Expression"] * data.n_vars
        for name, values in (arrays | {"shape": data.shape[::-1]}).items():
            file[f"matrix/{name}"] = values
        for name, values in texts.items():
            file[f"matrix/{name}"] = np.array(list(map(str, values)), "S")


@pytest.fixture
def saved(tmp_path):
    """Gives an AnnData as a user would hand it over in one format."""

    def save(data, form):
        data, path = data.copy(), tmp_path / form.replace(" ", "_")
        data.X = {"csc": sparse.csc_matrix, "dense": lambda x: x.toarray()}.get(form.split()[0], lambda x: x)(data.X)
        match form.split()[-1]:
            case "memory":
                return data
            case "zarr":
                data.write_zarr(path)
            case "mtx":
                _tenx_folder(data, path)
            case "h5":
                _tenx_file(data, path)
            case kind:
                data.write_h5ad(path := path.with_suffix(".h5ad"))
                if kind == "gz":
                    path.write_bytes(gzip.compress(path.read_bytes(), 1))
                if kind == "backed":
                    return anndata.read_h5ad(path, backed="r")
        return path

    return save
