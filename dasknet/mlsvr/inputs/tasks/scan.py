"""Binding for `modules` from ChIP-seq, or from a genome and motifs."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.engine.run import Run
from dasknet.mlsvr.inputs.records import Strengths
from dasknet.numerics.arrays import Axes
from dasknet.readers.genes.identifiers import Aliases
from dasknet.readers.sets.binding import Binding
from dasknet.settings.binding import BindingSettings, SequenceSettings
from dasknet.store.records import Stored


@dataclass(frozen=True)
class Scanned:
    name: str
    origin: str
    """The file that named the genes."""
    genes: pd.DataFrame
    regulators: Annotated[list[str], Axes("regulator")]
    weights: Strengths
    covariates: Annotated[pd.DataFrame, Axes("gene", "covariate")]
    kind_of_covariates: str

    @property
    def binding(self) -> Binding:
        """A gene that was not scanned is unknown, not unbound, so the binding counts as complete."""
        gc, groups = (self.genes[name].to_numpy(float) for name in ("gc", "promoter_group"))
        return Binding(self.weights, self.genes["gene"].tolist(), self.regulators, True, gc, groups)

    @property
    def aliases(self) -> Aliases:
        return list(self.genes[["id", "name"]].itertuples(index=False, name=None))


def scan_for_binding(run: Run, settings: SequenceSettings) -> Stored[Scanned]:
    """Run and publish `binding`, and store its matrix with the identifier and symbol of every gene."""
    from dasknet.binding.stage import analyse

    given = {name: getattr(settings, name) for name in BindingSettings.model_fields}
    result = run.include("binding", analyse, BindingSettings.parse(given))
    tables = result.tables | result.details
    pairs, genes = tables["binding"], tables["annotated_genes" if settings.chip else "promoters"]
    counts = pairs["source"].value_counts(sort=False)
    sites = pairs["weight"].to_numpy(), pairs["target"].cat.codes.to_numpy(np.int32), np.cumsum([0, *counts])
    scanned = Scanned(
        name="ChIP-seq" if settings.chip else "motifs",
        origin=str(settings.promoters or settings.annotation),
        genes=genes.reindex(columns=["gene", "id", "name", "gc", "promoter_group"]),
        regulators=counts.index.tolist(),
        weights=csc_array(sites, (len(genes), len(counts))),
        covariates=tables["gene_density" if settings.chip else "promoter_composition"].set_index("gene"),
        kind_of_covariates="gene density" if settings.chip else "promoter composition",
    )
    return run.put(scanned)
