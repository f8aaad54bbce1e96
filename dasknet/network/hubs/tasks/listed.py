"""The candidate edges of a study without ChIP-seq: those of a binding table, or every pair of genes."""

import numpy as np

from dasknet.errors import InputError, listed, suggestion
from dasknet.guards import limits
from dasknet.guards.notes import note
from dasknet.network.course.tasks import TimeCourse
from dasknet.network.hubs.candidates import Candidates, most_regulators
from dasknet.readers.genes.identifiers import Aliases, match_genes, positions
from dasknet.readers.genes.symbols import aliases_in, regulator_symbols
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_gene_list
from dasknet.settings.network import NetworkSettings
from dasknet.sources.source import Source


def find_root(root: str, names: list[str], where: str, aliases: Aliases | None = None) -> str:
    """The root as `names` spell it."""
    if (found := positions([root], names, aliases)[0]) < 0:
        raise InputError(f"The root {root} is not among {where}.{suggestion(root.upper(), names)}")
    return names[int(found)]


def _chosen(regulators: list[str], listing: Source, source: Source, aliases: Aliases) -> list[int]:
    wanted = read_gene_list(listing, regulators)["gene"].unique()
    found = match_genes(wanted, regulators, listing, source, aliases)
    if (found < 0).any():
        note(f"{listing}: left out {(found < 0).sum():,} regulators that {source} lacks: {listed(wanted[found < 0])}.")
    return sorted(found[found >= 0].tolist())


def from_binding(settings: NetworkSettings, source: Source, course: TimeCourse) -> Candidates:
    genes, aliases = course.genes.tolist(), aliases_in(course.gene_names)
    table = read_binding(source, settings.binding_scale, [*genes, *course.gene_names["identifier"]])
    names = regulator_symbols(table.regulators, genes, source, aliases)
    chosen = list(range(len(names)))
    if settings.regulators:
        chosen = _chosen(names, settings.regulators, source, aliases)
    limits.NETWORK_REGULATORS.check(len(chosen), source)
    rows = match_genes(table.genes, genes, source, settings.expression, aliases)
    if (rows < 0).any():
        note(f"{source}: left out {(rows < 0).sum():,} genes that {settings.expression} lacks.")
    chosen.sort(key=names.__getitem__)
    binding = np.zeros((len(genes), len(chosen)), np.float32)
    binding[rows[rows >= 0]] = table.weights[:, chosen].toarray()[rows >= 0]
    return Candidates([names[column] for column in chosen], binding)


def from_expression(settings: NetworkSettings, course: TimeCourse) -> Candidates:
    """Any regulator may act on any other gene. Its effect on itself cannot be told from its decay."""
    genes, aliases = course.genes.tolist(), aliases_in(course.gene_names)
    if settings.regulators:
        chosen = _chosen(genes, settings.regulators, settings.expression, aliases)
        limits.NETWORK_REGULATORS.check(len(chosen), settings.regulators)
    else:
        most = most_regulators(len(genes))
        chosen = sorted(np.argsort(-course.profiles.means.std(axis=1), kind="stable")[:most].tolist())
        if most < len(genes):
            note(f"Only the {most:,} genes that vary most are tried as regulators. Name others with --regulators.")
    if settings.root:
        chosen = sorted(
            {*chosen, genes.index(find_root(settings.root, genes, f"the genes of {settings.expression}", aliases))}
        )
    return Candidates([genes[row] for row in chosen], (np.arange(len(genes))[:, None] != chosen).astype(np.float32))
