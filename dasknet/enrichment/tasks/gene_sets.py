"""Bringing gene sets into the study, as a sparse genes x terms matrix."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
import polars as pl

from dasknet.engine.task import task
from dasknet.enrichment.ontology import incidence, propagate
from dasknet.enrichment.over_representation import GeneSets
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Axes
from dasknet.readers.genes.identifiers import note_dates
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.readers.sets.ontology import Ontology, is_gaf, read_gaf, read_obo
from dasknet.sources.source import Source
from dasknet.store.records import Stored

_SAYS_NOTHING = re.compile(r"(https?:.*|na|n/a|none|null|\W*)", re.IGNORECASE)


@dataclass(frozen=True)
class KnownGenes:
    genes: Annotated[list[str], Axes("gene")]


@dataclass(frozen=True)
class DescribedSets:
    sets: GeneSets
    terms: pd.DataFrame
    """Each one's `term` and `description`."""


def _annotations(source: Source, known_genes: list[str]) -> tuple[pl.DataFrame, dict[str, str]]:
    """Rows of `term` and `gene`, and the terms' descriptions."""
    if is_gaf(source):
        return read_gaf(source, known_genes), {}
    sets, descriptions = read_described_sets(source, known_genes)
    terms = pl.Series(list(sets), dtype=pl.String).gather(np.arange(len(sets)).repeat([len(g) for g in sets.values()]))
    pairs = pl.DataFrame({"term": terms, "gene": [gene for genes in sets.values() for gene in genes]})
    return pairs, {term: text for term, text in descriptions.items() if not _SAYS_NOTHING.fullmatch(text)}


def _current(pairs: pl.DataFrame, ontology: Ontology, source: Source) -> pl.DataFrame:
    """The annotations, under the terms that the ontology now uses."""
    given = set(pairs["term"].unique())
    moved = {term: ontology.successors[term] for term in given & ontology.successors.keys()}
    used = (given - moved.keys()) | set(moved.values())
    if not used & ontology.names.keys():
        raise InputError(
            f"{source} has none of the gene sets' terms. It has {listed(ontology.names, 3)}, and they have "
            f"{listed(sorted(given), 3)}. Name the sets by the ontology's identifiers, or leave out --ontology."
        )
    if moved:
        note(f"{source}: moved the genes of {len(moved):,} merged or obsolete terms to the terms that replace them.")
    if obsolete := sorted(used & ontology.obsolete):
        note(f"{source}: left out {len(obsolete):,} obsolete terms: {listed(obsolete)}.")
    if unknown := sorted(used - ontology.names.keys() - ontology.obsolete):
        note(f"{source} lacks {len(unknown):,} annotated terms, whose genes reach no other term: {listed(unknown)}.")
    pairs = pairs.with_columns(pl.col("term").replace(moved)) if moved else pairs
    return pairs.filter(~pl.col("term").is_in(obsolete))


@task("Reading gene sets")
def read_gene_sets(
    known: Stored[KnownGenes], obo: Source | None, namespace: str | None, *sources: Source
) -> DescribedSets:
    """The `known` genes serve only to choose among the names that a GAF file or a table gives a gene."""
    read = [_annotations(source, known.read().genes) for source in sources]
    pairs = pl.concat([annotations for annotations, _ in read])
    descriptions = {term: text for _, described in read for term, text in described.items()}
    ontology = read_obo(obo) if obo else Ontology()
    if obo:
        pairs = _current(pairs, ontology, obo)
    elif direct := [source for source in sources if is_gaf(source)]:
        note(f"{listed(direct)}: only direct annotations count. Add --ontology to give a term the genes below it.")
    genes = pairs["gene"].unique().sort().to_list()
    terms = sorted({*pairs["term"].unique(), *(parent for _, parent in ontology.parents), *ontology.names})
    note_dates(genes, listed(sources))

    def places(names: pl.Series, among: list[str]) -> Any:
        return names.cast(pl.Enum(among)).to_physical().to_numpy().astype(np.int32)

    members = incidence(places(pairs["gene"], genes), places(pairs["term"], terms), (len(genes), len(terms)))
    if ontology.parents:
        children, parents = (places(pl.Series(ends), terms) for ends in zip(*ontology.parents, strict=True))
        members = propagate(members, incidence(children, parents, (len(terms), len(terms))))
    if namespace and namespace not in ontology.namespaces.values():
        held = listed(sorted(filter(None, set(ontology.namespaces.values())))) or "none"
        raise InputError(f"--namespace: {obo} has no {namespace}. Its namespaces are {held}.")
    wanted = np.array([not namespace or ontology.namespaces.get(term) == namespace for term in terms])
    kept = np.flatnonzero(wanted & (members.sum(axis=0) > 0))
    descriptions |= ontology.names
    described = pd.DataFrame(
        [(terms[at], descriptions.get(terms[at], terms[at])) for at in kept], columns=["term", "description"]
    )
    return DescribedSets(GeneSets(genes, members[:, kept]), described)
