"""Which genes are analysed in which condition: all, a list, given clusters, or those that changed."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError, counted, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.comparisons.responses import Responses, replicated
from dasknet.mlsvr.comparisons.tasks.calls import GeneTests
from dasknet.mlsvr.inputs.records import Profiles
from dasknet.mlsvr.inputs.tasks.preparing import Inputs
from dasknet.numerics.arrays import Axes, Flags
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.readers.genes.identifiers import match_genes
from dasknet.readers.genes.symbols import aliases_in
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.modules import ModulesSettings
from dasknet.store.records import Stored

FEWEST_CHOSEN = 5


@dataclass(frozen=True)
class Selection:
    label: str
    """What the tables' `condition` column calls it."""
    condition: str
    genes: Flags


@dataclass(frozen=True)
class Changed:
    flags: Annotated[Flags, Axes("gene", "comparison")]


def _listed_genes(inputs: Inputs, settings: ModulesSettings) -> dict[str, Flags]:
    """Flags on the study's genes for each cluster; the one cluster of a plain list has no name."""
    genes = inputs.binding.read().genes
    if settings.genes is None:
        return {"": np.ones(len(genes), bool)}
    table = read_gene_list(settings.genes, genes)
    aliases = aliases_in(inputs.matched.read().gene_names)
    found = match_genes(table.gene, genes, settings.genes, settings.expression, aliases)
    if (absent := table.gene[found < 0]).size:
        note(f"{settings.genes}: left out {counted(len(absent), 'gene')} that the study lacks: {listed(absent)}.")
    labels = table["cluster"] if "cluster" in table else np.full(len(table), "")
    return {label: np.isin(np.arange(len(genes)), found[labels == label]) for label in sorted(set(labels))}


def _changed(responses: Responses, design: Design, direction: str) -> Changed:
    if np.isnan(responses.q_value).all():
        raise InputError(f"--select needs replicates, and there are {design.lack_of_replicates}.")
    signs = {"up": [1], "down": [-1], "changed": [1, -1]}[direction]
    return Changed((responses.q_value < SIGNIFICANT) & np.isin(np.sign(responses.change), signs))


@task("Choosing changed genes")
def changed_from_zero(changes: Stored[Profiles], design: Design, direction: str) -> Changed:
    return _changed(replicated(changes.read().expression, design)[0], design, direction)


def _changed_genes(
    run: Run, design: Design, changes: Stored[Profiles], tests: Stored[GeneTests] | None, direction: str
) -> dict[str, Flags]:
    """For each condition, the genes that are up, down or changed at q < 0.05."""
    if tests and design.is_compared:
        changed = _changed(tests.read().responses, design, direction)
    elif design.is_ratio or len(design.conditions) > 1:
        design = replace(design, is_contrasts=True)
        changed = run.submit(changed_from_zero(changes, design, direction)).read()
    else:
        raise InputError("--select needs something to compare with: name controls or conditions in --samples.")
    return {one.condition: flags for one, flags in zip(design.comparisons, changed.flags.T, strict=True) if one.is_main}


def select_genes(
    run: Run, inputs: Inputs, changes: Stored[Profiles], tests: Stored[GeneTests] | None, settings: ModulesSettings
) -> list[Selection]:
    design, clusters = inputs.design, _listed_genes(inputs, settings)
    changed = _changed_genes(run, design, changes, tests, settings.select) if settings.select else {}
    selections = []
    compared = [one.condition for one in design.comparisons if one.is_main and settings.method == "calibrated"]
    for condition in compared or design.conditions:
        for name, flags in clusters.items():
            label = condition if not name else name if condition == "all" else f"{condition}: {name}"
            selections.append(Selection(label, condition, flags & changed.get(condition, True)))
            if settings.genes or settings.select:
                note(f"Chose {counted(selections[-1].genes.sum(), 'gene')} for {label}.")
    small = [selection.label for selection in selections if selection.genes.sum() < FEWEST_CHOSEN]
    if len(small) == len(selections):
        raise InputError(
            f"Fewer than {FEWEST_CHOSEN} genes were chosen for {listed(small)}. Widen --genes or --select."
        )
    if small:
        note(f"Left out {listed(small)}, for which fewer than {FEWEST_CHOSEN} genes were chosen.")
    return [selection for selection in selections if selection.label not in small]
