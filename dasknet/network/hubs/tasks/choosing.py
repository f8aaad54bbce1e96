"""Choosing the regulators, and the genes that each may act on, from whichever inputs there are."""

from dataclasses import replace

import numpy as np

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.network.course.tasks import TimeCourse
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.hubs.tasks.listed import find_root, from_binding, from_expression
from dasknet.readers.genes.identifiers import positions
from dasknet.readers.genes.symbols import aliases_in
from dasknet.settings.network import NetworkSettings
from dasknet.store.results import Result


def find_candidates(run: Run, settings: NetworkSettings, course: TimeCourse) -> tuple[Candidates, Result]:
    """The candidate edges, and what was found of hubs and binding on the way."""
    result = Result()
    if settings.has_chip:
        from dasknet.network.hubs.tasks.chip import from_chip  # Interval and motif code takes a while to import.

        candidates, result = from_chip(run, settings, course)
    elif settings.binding:
        candidates = from_binding(settings, settings.binding, course)
    else:
        candidates = from_expression(settings, course)
    aliases = aliases_in(course.gene_names)
    root = settings.root and find_root(settings.root, candidates.regulators, "the regulators", aliases)
    return _usable(candidates, course, settings, root), result


def _usable(candidates: Candidates, course: TimeCourse, settings: NetworkSettings, root: str | None) -> Candidates:
    """The regulators that can be fitted, with their own genes."""
    names = np.array(candidates.regulators, object)
    own_gene = positions(names, course.genes, candidates.aliases)
    faults = {"no bound gene": ~candidates.binding.any(axis=0)}
    if settings.method == "published":
        faults["no mRNA, which --method published needs,"] = own_gene < 0
    kept = np.ones(len(names), bool)
    for fault, has_it in faults.items():
        kept &= ~has_it
        if root in names[has_it] or not kept.any():
            raise InputError(f"There is {fault} in {settings.expression} for {root or 'any regulator'}.")
        if has_it.any():
            note(
                f"Left out {has_it.sum():,} regulators with {fault} in {settings.expression}: {listed(names[has_it])}."
            )
    return replace(candidates.only(kept), own_gene=own_gene[kept], root=root)
