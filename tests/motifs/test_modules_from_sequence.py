import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, find_modules, scan_promoters
from dasknet.simulate.genome import random_motif, simulate_genome, write_motifs


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The first 30 of 300 genes have a site of ACTIVE and vary together. The expression is by identifier.

    The last 12 are copies of one gene, which happens to have a site of IDLE1.
    """
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("sequence")
    genome = simulate_genome(rng, [f"Gene{number}" for number in range(300)], spacing=2400)
    motifs = {name: random_motif(rng, 10) for name in ("ACTIVE", "IDLE1", "IDLE2")}
    for gene in range(30):
        genome.plant_upstream(gene, 100, motifs["ACTIVE"])
    genome.plant_upstream(288, 100, motifs["IDLE1"])
    copies = genome.chromosomes["chr2"][-12 * 2400 :].reshape(12, 2400)
    copies[1:] = copies[0]
    genome.genes.loc[288:, "strand"] = genome.genes["strand"][288]
    genome.genes.loc[288:, ["start", "end"]] = genome.genes.loc[288, ["start", "end"]].to_numpy(int) + 2400 * np.c_[:12]
    values = rng.normal(size=(301, 20))
    values[288:300] += 3 * rng.normal(size=20)
    values[:30] += 2 * rng.normal(size=20)
    return {
        "expression": pd.DataFrame(values, [*genome.genes["id"], "unannotated"]).add_prefix("sample"),
        "genome": genome.write_fasta(folder / "genome.fa"),
        "annotation": genome.write_gtf(folder / "genes.gtf"),
        "motifs": write_motifs(motifs, folder / "motifs.meme"),
    }


def test_one_command_finds_the_planted_motif_by_identifier_or_symbol(study):
    results = find_modules(**study, quiet=True)
    assert results.regulators.query("q_value < 0.05")["regulator"].tolist() == ["ACTIVE"]
    likeliest = results.edges.query("source == 'ACTIVE'").nlargest(30, ["probability", "votes"])["target"]
    assert likeliest.isin(study["expression"].index[:30]).sum() >= 27
    assert "Gene0" in set(results.binding["target"])
    assert any("Left out 1 gene of the expression" in note for note in results.notes)


def test_copies_of_a_gene_are_one_piece_of_evidence(study, tmp_path):
    files = {name: path for name, path in study.items() if name != "expression"}
    binding = scan_promoters(**files, gene_key="id", out=tmp_path, quiet=True).binding

    def called(table):
        found = find_modules(study["expression"], table, max_set_size=1, quiet=True).regulators
        return set(found["regulator"][found["q_value"] < 0.05])

    assert called(tmp_path / "tables/binding.tsv") == {"ACTIVE"}
    assert "IDLE1" in called(binding.drop(columns="promoter_group"))


def test_a_scan_needs_all_its_files(study):
    with pytest.raises(InputError, match="--motifs is required"):
        find_modules(**study | {"motifs": None})
