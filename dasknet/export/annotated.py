"""Expression and activities as AnnData, for scanpy and decoupler."""

from pathlib import Path

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.guards.notes import note
from dasknet.store.study import Study


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column becomes an HDF5 node, whose name cannot hold a slash or be one of a few reserved words."""
    unfit = [name for name in frame.columns if "/" in name or name in (".", "_index")]
    if unfit:
        note(f"HDF5 cannot hold the names {listed(unfit)}. In the h5ad file they are percent-encoded (/ is %2F).")
    encoded = {name: name.replace("/", "%2F") if "/" in name else f"%{ord(name[0]):02X}{name[1:]}" for name in unfit}
    return frame.rename(columns=encoded).rename_axis(index=None, columns=None)


def write_anndata(study: Study, analysis: str, path: Path) -> None:
    """`X` is samples x genes as analysed, `obs` the sample sheet, and `obsm` has samples x regulators activities."""
    import anndata

    held = study.records()[analysis]["entries"]
    expression = study.read("expression", analysis)
    samples = pd.Index(expression.columns, dtype=object, name=None)
    sheet = study.read("samples", analysis).set_index("sample") if "samples" in held else pd.DataFrame()
    sheet = sheet.astype(dict.fromkeys(sheet.select_dtypes("str"), "category"))
    activities = {name: study.read(name, analysis) for name in ("activity", "activity_z") if name in held}
    anndata.AnnData(
        np.ascontiguousarray(expression.to_numpy().T),
        obs=_storable(sheet.reindex(samples)),
        var=pd.DataFrame(index=pd.Index(expression.index, dtype=object)),
        obsm={name: _storable(matrix.reindex(samples)) for name, matrix in activities.items()},
    ).write_h5ad(path)
