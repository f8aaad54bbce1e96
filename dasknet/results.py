"""A study's results, as Python users see them."""

import os
import warnings
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasknet.analyses import ANALYSES
from dasknet.errors import InputError
from dasknet.sources.source import locate
from dasknet.store.files import replace_bytes
from dasknet.store.study import Study

if TYPE_CHECKING:
    from dasknet.report.figures import Figure


class Results:
    """Every table and matrix of a study as a DataFrame: `results.regulators`, or `results["regulators"]`."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @property
    def names(self) -> list[str]:
        """The tables and matrices that the study holds."""
        return self.study.names()

    @property
    def provenance(self) -> dict[str, dict[str, Any]]:
        """For each analysis: its settings, inputs, published collections, notes, versions and finishing time."""
        keys = ("settings", "inputs", "collections", "notes", "versions", "finished")
        return {name: {key: record.get(key, {}) for key in keys} for name, record in self.study.records().items()}

    @property
    def findings(self) -> list[str]:
        """What was found, in plain sentences, in the order of the analyses."""
        records = self.study.records()
        names = sorted(records, key=lambda name: [*ANALYSES, kind := name.partition(".")[0]].index(kind))
        return [finding for name in names for finding in records[name]["findings"]]

    @property
    def notes(self) -> list[str]:
        """What was dropped, merged or transformed."""
        return [note for record in self.study.records().values() for note in record["notes"]]

    @property
    def figures(self) -> list[str]:
        """The names of the figures that the study has the data for."""
        from dasknet.report.figures import names

        return names(self.study)

    def figure(self, name: str, /, **choice: object) -> "Figure":
        """A figure of the report, such as `figure("regulator_targets", regulator="MBP1")`."""
        from dasknet.report.figures import figure

        return figure(self.study, name, choice)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report to a file of your own. A study with an `out` folder has it there already."""
        from dasknet.report.page import render

        if (target := locate(path)).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report's file name ends in .html.")
        replace_bytes(target, render(self.study).encode())

    def export(self, format: str | list[str] | None = None, to: str | os.PathLike[str] | None = None) -> list[str]:
        """Write graphml, gmt, parquet, xlsx or anndata files, as `dasknet export` does, and return their paths."""
        from dasknet.export.formats import export
        from dasknet.guards.notes import listening
        from dasknet.settings.export import ExportSettings

        with listening(warnings.warn):
            return export(ExportSettings.parse({"out": self.study.location, "format": format, "to": to}))

    def annotate(self, adata: Any) -> Any:
        """Put `activity` and `activity_z` in an AnnData's `obsm`.

        Returns an AnnData of the same cells whose variables are the regulators, for scanpy's plots.
        """
        from dasknet.export.annotated import annotate

        return annotate(self.study, adata)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.study.read(name)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name == "study":
            raise AttributeError(name)
        try:
            return self[name]
        except InputError as error:
            raise AttributeError(str(error)) from None

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.names]

    def __repr__(self) -> str:
        return "\n".join([f"dasknet study at {self.study.location}", *self.findings, f"Holds: {', '.join(self.names)}"])
