"""Genes that share their regulatory sequence: divergent pairs, and the copies of a duplicated gene.

They have the same sites and are expressed alike whatever the motif, so they are one piece of evidence, not several.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.numerics.arrays import Integers
from dasknet.numerics.compiled import kernel

WORD = 24
WORDS_PER_GENE = 40
SHARED = 0.2


@kernel
def _sample_words(bases: Integers, offsets: Integers, every: int, found: Integers) -> int:
    """Fill `found` (region, hash) with one in `every` words. A word is taken wherever it is, on either strand."""
    count = 0
    for region in range(len(offsets) - 1):
        forward = reverse = run = 0
        for position in range(offsets[region], offsets[region + 1]):
            base = bases[position]
            run = run + 1 if base < 4 else 0
            forward = (forward << 2 | base & 3) & (4**WORD - 1)
            reverse = reverse >> 2 | (3 - base & 3) << (2 * WORD - 2)
            mixed = (min(forward, reverse) + 1) * 0x5851F42D4C957F2D >> 1 & (2**62 - 1)
            if run >= WORD and mixed < 2**62 // every:
                if count < len(found):
                    found[count, 0], found[count, 1] = region, mixed
                count += 1
    return count


def sharing_words(bases: Integers, offsets: Integers, gene_of: Integers) -> Integers:
    """For each gene, the earlier gene that first has at least a fifth of its words, or else itself.

    `gene_of` gives each region's gene, or -1. Only a sample of the words of 24 bases is compared.
    """
    every = max(1, int(np.diff(offsets)[gene_of >= 0].mean()) // WORDS_PER_GENE)
    found = np.empty((2 * len(bases) // every, 2), np.int64)
    while (count := _sample_words(bases, offsets, every, found)) > len(found):
        found = np.empty((count, 2), np.int64)
    words = pd.DataFrame({"gene": gene_of[found[:count, 0]], "word": found[:count, 1]}).query("gene >= 0")
    words["first"] = words.groupby("word", sort=False)["gene"].transform("min")
    common = words.query("first < gene").groupby(["gene", "first"], as_index=False).size()
    common = common[common["size"] >= np.maximum(SHARED * np.bincount(words["gene"])[common["gene"]], 3)]
    best = common.sort_values(["gene", "size", "first"]).drop_duplicates("gene", keep="last")
    partner = np.arange(gene_of.max() + 1)
    partner[best["gene"]] = best["first"]
    while (partner != partner[partner]).any():
        partner = partner[partner]
    return partner


def group_numbers(keys: Integers) -> Integers:
    """1, 2, 3 and so on for the genes that have a key in common, and 0 for the others.

    >>> group_numbers(np.array([7, 3, 5, 7, 5])).tolist()
    [1, 0, 2, 1, 2]
    """
    genes = pd.Series(keys)
    return np.asarray(pd.factorize(genes.where(genes.duplicated(keep=False)))[0] + 1, np.int32)


def promoter_groups(bases: Integers, offsets: Integers, links: csr_array) -> Integers:
    """`group_numbers` for the genes that share words. `links` is genes x regions, with at most one gene to a region."""
    pairs, gene_of = links.tocoo(), np.full(links.shape[1], -1)
    gene_of[pairs.col] = pairs.row
    return group_numbers(sharing_words(bases, offsets, gene_of))
