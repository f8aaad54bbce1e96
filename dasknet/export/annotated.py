"""Expression and activities as AnnData, for scanpy and decoupler."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.store.study import Study


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column becomes an HDF5 node, whose name cannot hold a slash or be one of a few reserved words."""
    unfit = [name for name in frame.columns if "/" in name or name in (".", "_index")]
    if unfit:
        note(f"HDF5 cannot hold the names {listed(unfit)}. In the h5ad file they are percent-encoded (/ is %2F).")
    encoded = {name: name.replace("/", "%2F") if "/" in name else f"%{ord(name[0]):02X}{name[1:]}" for name in unfit}
    return frame.rename(columns=encoded).rename_axis(index=None, columns=None)


def _obs(study: Study, analysis: str, name: str, index: str) -> pd.DataFrame:
    table = study.read(name, analysis).set_index(index)
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    return table.set_axis(table.index.astype(object))


def _activities(study: Study, analysis: str, prefix: str = "") -> dict[str, pd.DataFrame]:
    held = study.records()[analysis]["entries"]
    return {name: study.read(prefix + name, analysis) for name in ("activity", "activity_z") if prefix + name in held}


def _cell_prefix(study: Study, analysis: str) -> str:
    """In `modules`, the plain names are those of the sums of cells."""
    return "cell_" if analysis in study.holders("cell_activity") else ""


def write_anndata(study: Study, analysis: str, path: Path) -> None:
    """`X` is samples x genes as analysed, `obs` the sample sheet, and `obsm` has samples x regulators activities."""
    import anndata

    held = study.records()[analysis]["entries"]
    expression = study.read("expression", analysis)
    samples = pd.Index(expression.columns, dtype=object, name=None)
    sheet = _obs(study, analysis, "samples", "sample") if "samples" in held else pd.DataFrame(index=samples)
    if "obs" in held and not _cell_prefix(study, analysis):
        given = _obs(study, analysis, "obs", "obs_names")
        sheet = given.join(sheet.drop(columns=given.columns, errors="ignore"))
    anndata.AnnData(
        np.ascontiguousarray(expression.to_numpy().T),
        obs=_storable(sheet.reindex(samples)),
        var=pd.DataFrame(index=pd.Index(expression.index, dtype=object)),
        obsm={name: _storable(matrix.reindex(samples)) for name, matrix in _activities(study, analysis).items()},
    ).write_h5ad(path)


def _of_regulators(z: pd.DataFrame, obs: pd.DataFrame, obsm: dict[str, Any], uns: dict[str, Any]) -> Any:
    import anndata

    return anndata.AnnData(z.to_numpy(), obs, pd.DataFrame(index=z.columns.astype(object).rename(None)), uns, obsm=obsm)


def write_cells(study: Study, analysis: str, path: Path) -> None:
    """`X` is cells x regulators z, `obs` is the user's, and `obsm` has the activities and the user's embedding."""
    obs = _storable(_obs(study, analysis, "obs", "obs_names"))
    found = _activities(study, analysis, _cell_prefix(study, analysis))
    obsm: dict[str, Any] = {name: _storable(matrix).set_axis(obs.index) for name, matrix in found.items()}
    if analysis in study.holders("embedding"):
        points = study.read("embedding", analysis)
        obsm[str(points.columns[0]).removesuffix(" 1")] = points.to_numpy()
    _of_regulators(found["activity_z"], obs, obsm, {}).write_h5ad(path)


def annotate(study: Study, data: Any) -> Any:
    """Add `activity` and `activity_z` to an AnnData's `obsm`, and return an AnnData of its cells x regulators."""
    if not (holders := study.holders("activity")):
        raise InputError(f"{study.location} has no activities. dasknet activities and dasknet modules find them.")
    found = _activities(study, holders[0], _cell_prefix(study, holders[0]))
    names, own = found["activity"].index, data.obs_names.astype(str)
    if not names.equals(own):
        if not names.is_unique:
            raise InputError("Several cells of the study have one name, so the AnnData must have them all, in order.")
        if (unknown := own[~own.isin(names)]).size:
            raise InputError(f"The study lacks {len(unknown):,} of the AnnData's obs_names: {listed(unknown)}.")
        found = {name: matrix.loc[own] for name, matrix in found.items()}
    for name, matrix in found.items():
        data.obsm[name] = _storable(matrix).set_axis(data.obs_names)
    return _of_regulators(found["activity_z"], data.obs.copy(), dict(data.obsm), dict(data.uns))
