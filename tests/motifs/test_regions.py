import numpy as np
import pandas as pd

from dasknet.motifs.regions import link_regions, main_starts, promoters, regulatory_reach


def genes(*rows):
    table = pd.DataFrame(rows, columns=["name", "chrom", "strand", "tss"])
    return table.assign(id=table["name"], start=table["tss"], end=table["tss"] + 1)


def test_promoters_follow_the_strand_and_stop_at_zero():
    table = genes(("a", "2", "-", 500), ("b", "1", "+", 500), ("c", "1", "+", 30), ("d", "1", "-", 5))
    assert promoters(table, 100, 20)[["start", "end"]].to_numpy().tolist() == [
        [481, 601],
        [400, 520],
        [0, 50],
        [0, 106],
    ]
    assert promoters(table, 10, 0)[["start", "end"]].to_numpy().tolist() == [[501, 511], [490, 500], [20, 30], [6, 16]]


def test_a_gene_takes_the_outermost_start_on_the_main_chromosome():
    table = genes(
        ("a", "6_hap", "+", 1), ("a", "6", "+", 9), ("a", "6", "+", 5), ("b", "6", "-", 5), ("b", "6", "-", 9)
    )
    for order in (table, table[::-1]):
        assert main_starts(order, "name")[["chrom", "tss"]].to_numpy().tolist() == [["6", 5], ["6", 9]]


def test_links_are_those_of_all_pairs():
    rng = np.random.default_rng(0)
    table = genes(*[(f"g{i % 15}", f"chr{i % 3}", "+", rng.integers(2000)) for i in range(40)])
    regions = pd.DataFrame({"chrom": rng.choice(["chr0", "chr1", "chr7"], 300), "start": rng.integers(0, 2000, 300)})
    regions = regions.assign(end=regions["start"] + 20).set_axis(range(300, 0, -1))
    pairs = regions.assign(region=range(300)).merge(table[["chrom", "name", "tss"]])
    nearest = (pairs["start"] + 10 - pairs["tss"]).abs().groupby([pairs["region"], pairs["name"]]).min()
    links = link_regions(regions, table, reach=100).set_index(["region", "gene"])
    assert links["distance"].to_dict() == nearest[nearest <= 100].to_dict()
    assert np.allclose(links["weight"], np.exp(-links["distance"] / 25))
    assert link_regions(regions[regions["chrom"] == "chr7"], table).empty


def test_the_reach_shrinks_only_in_a_compact_genome():
    def spaced(count, spacing):
        return regulatory_reach(genes(*[(f"g{i}", "1", "+", i * spacing) for i in range(count)]))

    assert [spaced(2000, 2000), spaced(2000, 120_000), spaced(10, 2000)] == [4000, 100_000, 100_000]
