"""Which genes are analysed in which condition: all, a list, given clusters, or those that changed."""

from dataclasses import dataclass

import numpy as np

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.tasks.differences import changed_genes
from dasknet.mlsvr.tasks.inputs import Inputs
from dasknet.numerics.arrays import Flags, Floats
from dasknet.readers.genes.identifiers import match_genes
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.modules import ModulesSettings

FEWEST_CHOSEN = 5


@dataclass(frozen=True)
class Selection:
    label: str
    """What the tables' `condition` column calls it."""
    condition: str
    genes: Flags


def _listed_genes(inputs: Inputs, settings: ModulesSettings) -> dict[str, Flags]:
    """Flags on the study's genes for each cluster; the one cluster of a plain list has no name."""
    genes = inputs.expression.index
    if settings.genes is None:
        return {"": np.ones(len(genes), bool)}
    table = read_gene_list(settings.genes)
    found = match_genes(table.gene, genes, settings.genes, settings.expression)
    if (absent := table.gene[found < 0]).size:
        note(f"{settings.genes}: left out {len(absent):,} genes that the study lacks: {listed(absent)}.")
    labels = table["cluster"] if "cluster" in table else np.full(len(table), "")
    return {label: np.isin(np.arange(len(genes)), found[labels == label]) for label in sorted(set(labels))}


def select_genes(inputs: Inputs, levelled: Floats, settings: ModulesSettings) -> list[Selection]:
    design, clusters = inputs.design, _listed_genes(inputs, settings)
    changed = changed_genes(design, levelled, settings.select) if settings.select else {}
    selections = []
    for condition in design.conditions:
        for name, flags in clusters.items():
            label = condition if not name else name if condition == "all" else f"{condition}: {name}"
            selections.append(Selection(label, condition, flags & changed.get(condition, True)))
            if settings.genes or settings.select:
                note(f"Chose {selections[-1].genes.sum():,} genes for {label}.")
    small = [selection.label for selection in selections if selection.genes.sum() < FEWEST_CHOSEN]
    if len(small) == len(selections):
        raise InputError(
            f"Fewer than {FEWEST_CHOSEN} genes were chosen for {listed(small)}. Widen --genes or --select."
        )
    if small:
        note(f"Left out {listed(small)}, for which fewer than {FEWEST_CHOSEN} genes were chosen.")
    return [selection for selection in selections if selection.label not in small]
