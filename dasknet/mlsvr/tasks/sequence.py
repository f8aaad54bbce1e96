"""Binding for `modules` from ChIP-seq, or from a genome and motifs."""

import numpy as np
from scipy.sparse import csc_array

from dasknet.engine.run import Run
from dasknet.readers.genes.identifiers import Aliases
from dasknet.readers.sets.binding import Binding
from dasknet.settings.binding import BindingSettings, SequenceSettings
from dasknet.store.bundle import Bundle, Matrix


def scan_for_binding(run: Run, settings: SequenceSettings) -> Bundle:
    """Run and publish `binding`, and store its matrix with the identifier and symbol of every gene."""
    from dasknet.binding.stage import analyse

    given = {name: getattr(settings, name) for name in BindingSettings.model_fields}
    result = run.include("binding", analyse, BindingSettings.parse(given))
    tables = result.tables | result.details
    pairs, genes = tables["binding"], tables["annotated_genes" if settings.chip else "promoters"]
    counts = pairs["source"].value_counts(sort=False)
    items = {
        "genes": genes.reindex(columns=["gene", "id", "name", "gc", "promoter_group"]),
        "regulators": counts.index.to_numpy(),
        "weights": pairs["weight"].to_numpy(),
        "rows": pairs["target"].cat.codes.to_numpy(np.int32),
        "starts": np.cumsum([0, *counts]),
        "origin": str(settings.promoters or settings.annotation),
    }
    if not settings.chip:
        items["covariates"] = Matrix(tables["promoter_composition"].set_index("gene"))
    return run.put("scanned", items, regulators=("regulator",), weights=("pair",), rows=("pair",))


def scanned_binding(scanned: Bundle) -> tuple[Binding, Aliases]:
    """A gene that was not scanned is unknown, not unbound, so the binding counts as complete."""
    genes, regulators = scanned.table("genes"), scanned.names("regulators")
    weights = csc_array(tuple(map(scanned.array, ("weights", "rows", "starts"))), (len(genes), len(regulators)))
    gc, groups = genes["gc"].to_numpy(), genes["promoter_group"].to_numpy(float)
    binding = Binding(weights, genes["gene"].tolist(), regulators, is_complete=True, gc=gc, groups=groups)
    return binding, scanned_aliases(scanned)


def scanned_aliases(scanned: Bundle) -> Aliases:
    return list(scanned.table("genes")[["id", "name"]].itertuples(index=False, name=None))
