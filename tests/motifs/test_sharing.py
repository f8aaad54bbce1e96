import numpy as np

from dasknet.motifs.sharing import sharing_words
from dasknet.simulate.genome import random_bases


def test_overlaps_and_copies_share_words_but_chance_and_n_do_not():
    rng = np.random.default_rng(0)
    promoters = random_bases(rng, 8 * 600).reshape(8, 600)
    promoters[2] = 3 - promoters[0, ::-1]
    promoters[2, ::100] ^= 1
    promoters[3, :350] = promoters[1, 250:]
    promoters[4, :30] = promoters[1, :30]
    promoters[5:7, :400] = 4
    promoters[7] = promoters[0]
    offsets, gene_of = np.arange(9) * 600, np.array([0, 1, 2, 3, 4, 5, 6, -1])
    assert sharing_words(promoters.ravel(), offsets, gene_of).tolist() == [0, 1, 0, 1, 4, 5, 6]
    assert sharing_words(promoters[::-1].ravel(), offsets, gene_of[::-1]).tolist() == [0, 1, 0, 1, 4, 5, 6]
