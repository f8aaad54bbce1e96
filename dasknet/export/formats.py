"""Which files each format makes from a study, and writing them."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dasknet.errors import InputError
from dasknet.export.annotated import write_anndata, write_cells
from dasknet.export.gmt import write_gmt
from dasknet.export.graphml import write_graphml, write_modules
from dasknet.export.workbook import write_workbook
from dasknet.guards.notes import note
from dasknet.settings.export import ExportSettings
from dasknet.sources.source import locate
from dasknet.store.exports import EXPORTS, Exports
from dasknet.store.owned import Writer
from dasknet.store.study import Study

NO_ANNDATA = "AnnData needs the anndata package: pip install '.[anndata]'."


def _from_table(study: Study, name: str, write: Callable[[Any, Path], object]) -> Writer:
    """The table is read only when its file is written."""
    return lambda path: write(study.read(name), path)


def _graphml(study: Study) -> dict[str, Writer]:
    held = [name for name in ("edges", "network_edges") if study.holders(name)]
    files = {f"{name}.graphml": _from_table(study, name, write_graphml) for name in held}
    if study.holders("edges") and study.holders("regulators"):
        files["modules.graphml"] = lambda path: write_modules(study.read("edges"), study.read("regulators"), path)
    return files


def _gmt(study: Study) -> dict[str, Writer]:
    return {"modules.gmt": _from_table(study, "modules", write_gmt)} if study.holders("modules") else {}


def _parquet(study: Study) -> dict[str, Writer]:
    def write(frame: Any, path: Path) -> None:
        frame.rename(columns=str).to_parquet(path, compression="zstd")

    return {f"{name}.parquet": _from_table(study, name, write) for name in study.names()}


def _xlsx(study: Study) -> dict[str, Writer]:
    return {"results.xlsx": partial(write_workbook, study)}


def _anndata(study: Study) -> dict[str, Writer]:
    samples = {f"{name}.h5ad": partial(write_anndata, study, name) for name in study.holders("expression")}
    cells = {name: "cells" if f"{name}.h5ad" in samples else name for name in study.holders("cell_groups")}
    return {**samples, **{f"{file}.h5ad": partial(write_cells, study, name) for name, file in cells.items()}}


# What makes each format's files, and what they are made from.
FORMATS = {
    "graphml": (_graphml, "edges, which dasknet modules and dasknet network find"),
    "gmt": (_gmt, "modules, which dasknet modules and dasknet network find"),
    "parquet": (_parquet, "tables"),
    "xlsx": (_xlsx, "tables"),
    "anndata": (_anndata, "expression and activities, which dasknet modules and dasknet activities store"),
}


def _writers(study: Study, asked: tuple[str, ...]) -> dict[str, Writer]:
    if not study.records():
        raise InputError(f"{study.location} holds no finished analysis yet, so there is nothing to export.")
    writers: dict[str, Writer] = {}
    for name in asked or FORMATS:
        plan, needs = FORMATS[name]
        files = plan(study)
        if asked and not files:
            raise InputError(f"--format {name}: {study.location} has no {needs}.")
        if name == "anndata" and files and not find_spec("anndata"):
            if asked:
                raise InputError(NO_ANNDATA)
            note(f"No h5ad file was written. {NO_ANNDATA}")
            continue
        writers |= files
    return writers


def export(settings: ExportSettings) -> list[str]:
    """Write the files, and return their paths."""
    study = Study(settings.out).required()
    folder = locate(settings.to) if settings.to else study.folder / EXPORTS
    # Only the study's own folder needs the lock, so a study that is read-only can still be exported.
    with study.writing() if folder == study.folder / EXPORTS else nullcontext():
        return [str(path) for path in Exports(folder).write(study, _writers(study, settings.format))]
