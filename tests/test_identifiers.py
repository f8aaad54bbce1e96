"""Whole analyses give the same result whichever way their files name the genes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dasknet
from dasknet.readers.expression.values import read_expression
from dasknet.readers.genes import catalogue
from dasknet.simulate.cohort import write_cohort
from dasknet.sources.source import Source

SAMPLES = pd.DataFrame({"sample": list("abcdef"), "condition": ["control"] * 3 + ["treated"] * 3})


@pytest.fixture(scope="module")
def genes():
    """The names of 300 pairs of orthologues, and made-up ones for another organism."""
    table = pl.read_parquet(catalogue.__file__.replace("catalogue.py", "genes.parquet"))
    mouse = table.drop_nulls(["human_row", "entrez"]).filter(pl.col("symbol").str.contains("^Zfp|^Trp")).head(300)
    return pd.DataFrame(
        {
            "mouse": mouse["symbol"].to_list(),
            "human": table["symbol"].gather(mouse["human_row"]).to_list(),
            "ensembl": [f"ENSMUSG{numbers[0]:011}.3" for numbers in mouse["ensembl"].to_list()],
            "entrez": [str(numbers[0]) for numbers in mouse["entrez"].to_list()],
            "orf": [f"YAL{number:03}W" for number in range(len(mouse))],
            "yeast": [f"ABC{number}" if number % 7 < 6 else f"YAL{number:03}W" for number in range(len(mouse))],
        }
    )


def modules(genes, measured, bound, **options):
    """The first of five regulators raises its 30 targets."""
    values = np.random.default_rng(0).normal(8, 0.3, (len(genes), 6))
    values[:30, 3:] += 2
    prior = pd.DataFrame({"source": genes[bound][-5:].repeat(30).to_numpy(), "target": genes[bound][:150]})
    matrix = pd.DataFrame(values, genes[measured], SAMPLES["sample"])
    return dasknet.find_modules(matrix, prior, samples=SAMPLES, max_set_size=1, quiet=True, **options)


@pytest.mark.parametrize(
    ("measured", "bound", "shown"),
    [("ensembl", "human", "mouse"), ("entrez", "ensembl", "mouse"), ("orf", "orf", "yeast")],
)
def test_results_show_symbols_and_meet_other_files(genes, tmp_path, measured, bound, shown):
    symbols = pd.DataFrame({"gene": genes.orf, "symbol": genes.yeast.mask(genes.yeast == genes.orf)})
    study = modules(genes, measured, bound, out=tmp_path / "study", gene_map=symbols if shown == "yeast" else None)
    clean = modules(genes, shown, shown)
    for table in ("regulators", "edges"):
        pd.testing.assert_frame_equal(study[table], clean[table])
    assert list(study.regulators.query("active").regulator) == [genes[shown].iloc[-5]]
    renamed = genes[genes[shown] != genes[measured]]
    assert dict(study.gene_names.to_numpy()) == dict(zip(renamed[shown], renamed[measured], strict=True))

    running = {"out": study.study.location, "quiet": True}
    sets = pd.DataFrame({"term": np.arange(150).astype(int) // 30, "gene": genes[bound][:150]}).astype(str)
    assert dasknet.enrich_modules(sets, **running).enrichment.query("q_value < 0.05").term.tolist() == ["0"]
    cohort = write_cohort(tmp_path / "cohort", genes[bound].tolist(), [], patients=20)
    survival = dasknet.assess_survival(*cohort, groups=2, random_signatures=19, **running).survival
    assert (survival.n_genes == survival.module_size).all()
    assert survival.n_genes.max() >= 25


def test_a_haplotype_without_reads_does_not_dilute_its_gene():
    names = ["ENSG00000204531", "ENSG00000206454", "ENSG00000141510"]
    matrix = pd.DataFrame([[4.0, 6], [0, 0], [1, 2]], names, ["a", "b"])
    assert catalogue.identify(names).symbols("human") == dict(zip(names, ["POU5F1", "POU5F1", "TP53"], strict=True))
    assert read_expression(Source("m", frame=matrix), "log").values.T.to_dict("list") == {
        "POU5F1": [4, 6],
        "TP53": [1, 2],
    }
