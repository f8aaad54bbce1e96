import numpy as np

from dasknet.motifs.families import families, similarities
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.simulate.genome import random_motif


def test_similarity_is_the_best_correlation_over_offsets_and_strands():
    rng = np.random.default_rng(0)
    motifs = [random_motif(rng, width) for width in (4, 7, 12, 12, 20)]

    def best(one, other):
        one, other = ((motif - 0.25) / np.linalg.norm(motif - 0.25) for motif in (one, other))
        sums = [sum(np.correlate(one[:, b], read[:, b], "full") for b in range(4)) for read in (other, np.flip(other))]
        return np.max(sums)

    assert np.allclose(similarities(motifs), [[best(one, other) for other in motifs] for one in motifs], atol=1e-5)


def test_shifted_and_reversed_copies_are_one_family():
    rng = np.random.default_rng(0)
    motif, other = random_motif(rng, 12), random_motif(rng, 12)
    assert families([motif[:-2], other, motif, np.flip(motif)[:-2]]).tolist() == [2, 1, 2, 2]
    assert families([motif]).tolist() == [0]


def test_known_families_of_jaspar():
    motifs = read_motifs("jaspar2024:vertebrates")
    family = dict(zip([m.label for m in motifs], families([m.frequencies for m in motifs]), strict=True))
    groups = ["ESR1 ESR2", "FOXA1 FOXA2 FOXP1", "FOSL1 BATF", "GATA2 Gata3", "SP1 KLF4", "TEAD1 TEAD4", "Ar NR3C1"]
    found = [{family[name] for name in group.split()} for group in groups]
    assert [len(members) for members in found] == [1] * len(groups)
    assert len(set.union(*found)) == len(groups)
