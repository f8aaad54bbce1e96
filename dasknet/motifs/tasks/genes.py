"""From what the regions hold to what each gene has: its binding strengths, its words, and whom it shares them with."""

from dataclasses import dataclass
from typing import Annotated

from scipy.sparse import csc_array, csr_array

from dasknet.engine.cost import Cost
from dasknet.engine.task import task
from dasknet.motifs.composition import word_counts, word_frequencies
from dasknet.motifs.sharing import group_numbers, promoter_groups
from dasknet.motifs.tasks import costs
from dasknet.motifs.tasks.reading import Sequences
from dasknet.motifs.tasks.scan import Scan
from dasknet.numerics.arrays import Axes, Integers
from dasknet.store.records import Stored

_PAIR_BYTES = 6


@dataclass(frozen=True)
class Links:
    weights: Annotated[csr_array, Axes("gene", "region")]


@dataclass(frozen=True)
class Strengths:
    weights: Annotated[csc_array, Axes("gene", "motif")]


def _summing_cost(links: Stored[Links], found: Scan) -> Cost:
    genes_of_region = max((weights := links.read().weights).nnz / weights.shape[1], 1)
    return costs.summing(genes_of_region * sum(part.nbytes for part in found.parts) / _PAIR_BYTES)


@task("Summing sites by gene", _summing_cost)
def sum_strengths(links: Stored[Links], found: Scan) -> Strengths:
    """weight(gene, motif) = sum over regions of link(gene, region) strength(region, motif)."""
    return Strengths((links.read().weights @ found.strengths).tocsc())


@dataclass(frozen=True)
class Groups:
    numbers: Annotated[Integers, Axes("gene")]


@task("Comparing promoters", lambda sequences, *_: costs.comparing(sequences.nbytes))
def group_promoters(sequences: Stored[Sequences], links: Stored[Links], from_peaks: bool) -> Groups:
    """Numbers the genes that share sequence: much of their promoters, or the region that counts most for them."""
    regions, weights = sequences.read(), links.read().weights
    if from_peaks:
        return Groups(group_numbers(weights.argmax(axis=1)))
    return Groups(promoter_groups(regions.bases, regions.offsets, weights))


@dataclass(frozen=True)
class Words:
    frequencies: Annotated[Integers, Axes("gene", "word")]


@task("Counting words", lambda sequences, _: costs.comparing(sequences.nbytes))
def count_words(sequences: Stored[Sequences], links: Stored[Links]) -> Words:
    regions = sequences.read()
    return Words(word_frequencies(links.read().weights @ word_counts(regions.bases, regions.offsets)))
