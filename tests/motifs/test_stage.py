import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, scan_promoters
from dasknet.motifs.tasks import costs
from dasknet.simulate.genome import LETTERS, random_motif, simulate_genome, write_motifs
from tests.motifs.reference import assert_same_sites

WINDOW = {"upstream": 200, "downstream": 30}
BED = ["chrom", "start", "end", "motif", "score", "strand", "gene", "mss", "css"]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """The first eight of 24 genes have a site of LONG in their promoter, and the next four one just outside."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("toy")
    genome = simulate_genome(rng, [f"G{number:02}" for number in range(24)], spacing=600)
    motifs = {"LONG": random_motif(rng, 14), "=SHORT": random_motif(rng, 5)}
    for gene, distance in enumerate([0, 186, -30, 50, 0, 186, -30, 90, 187, 187, -31, -31]):
        genome.plant_upstream(gene, distance, motifs["LONG"], reverse=gene % 3 == 0)
    genome.chromosomes["chr2"][-600:] = 4
    files = {
        "genome": genome.write_fasta(folder / "genome.fa.gz"),
        "annotation": genome.write_gtf(folder / "genes.gtf"),
        "motifs": write_motifs(motifs, folder / "motifs.meme"),
    }
    results = scan_promoters(**files, **WINDOW, sites=True, out=folder / "out", quiet=True)
    return SimpleNamespace(genome=genome, motifs=motifs, files=files, results=results, out=folder / "out")


def sequence(toy, region):
    return LETTERS[toy.genome.chromosomes[region.chrom][region.start : region.end]].tobytes().decode()


def test_planted_sites_are_found_up_to_the_promoters_borders(toy):
    bound = toy.results.binding.query("source == 'LONG' and weight > 0.999")
    assert bound["target"].tolist() == [f"G{number:02}" for number in range(8)]
    assert len(toy.results.promoters) == 23
    notes = " ".join(toy.results.notes)
    assert "1 genes with only N to scan (G23)" in notes
    assert "1 motifs are too short or too vague to reach p = 0.0001" in notes
    assert toy.results.motif_matrices.query("motif == 'LONG'")[[*"ACGT"]].to_numpy() == pytest.approx(
        toy.motifs["LONG"], abs=1e-5
    )


def test_sites_strengths_and_gc_are_those_of_the_definition(toy):
    sites = pd.read_csv(toy.out / "sites.bed", sep="\t", names=BED)
    assert set(sites["motif"]) == {"LONG", "'=SHORT"}
    sites["motif"] = sites["motif"].str.lstrip("'")
    motifs = toy.results.motifs.set_index("label")
    assert motifs["hits"].to_dict() == sites["motif"].value_counts().to_dict()
    for promoter in toy.results.promoters.itertuples():
        text = sequence(toy, promoter)
        assert promoter.gc == pytest.approx((text.count("G") + text.count("C")) / 230, abs=1e-4)
        for label, frequencies in toy.motifs.items():
            own = sites[(sites["gene"] == promoter.gene) & (sites["motif"] == label)].itertuples()
            found = {(site.start - promoter.start, site.strand): (site.mss, site.css) for site in own}
            assert_same_sites(found, text, frequencies, motifs["cutoff"][label])
    sums = ((sites["mss"] + sites["css"]) / 2).groupby([sites["motif"], sites["gene"]]).sum()
    binding = toy.results.binding
    assert list(zip(binding["source"], binding["target"], strict=True)) == sums.index.tolist()
    assert np.allclose(binding["weight"], sums, atol=1e-4)
    assert np.allclose(binding["gc"], toy.results.promoters.set_index("gene")["gc"][binding["target"]])


def test_blocks_workers_and_spelling_change_no_byte(toy, tmp_path, monkeypatch, scheduler):
    monkeypatch.setattr(costs, "MOST_BASES", 2000)
    genes = toy.genome.genes[::-1].assign(chrom=lambda table: table["chrom"].str.removeprefix("chr"))
    genes = genes.rename(columns={"id": "gene_id"})
    scan_promoters(**toy.files | {"annotation": genes}, **WINDOW, sites=True, out=tmp_path, scheduler=scheduler)
    for name in ("sites.bed", "tables/binding.tsv", "tables/promoters.tsv", "tables/motifs.tsv"):
        assert (tmp_path / name).read_bytes() == (toy.out / name).read_bytes()


def test_running_again_scans_nothing(toy):
    def written():
        return {path: path.stat().st_mtime_ns for path in toy.out.glob("study.zarr/**/scan_block-*/zarr.json")}

    before = written()
    scan_promoters(**toy.files, **WINDOW, sites=True, out=toy.out, quiet=True)
    assert before
    assert written() == before


def test_ready_promoters_give_the_same_binding(toy, tmp_path):
    records = [
        f">{promoter.name}::{promoter.chrom}:{promoter.start}-{promoter.end}(+)\n{sequence(toy, promoter).lower()}\n"
        for promoter in toy.results.promoters.itertuples()
    ]
    (tmp_path / "promoters.fa").write_text("".join([*records[::-1], records[0], ">empty\n"]))
    results = scan_promoters(promoters=tmp_path / "promoters.fa", motifs=toy.files["motifs"], quiet=True)
    pd.testing.assert_frame_equal(results.binding, toy.results.binding)


def test_a_peak_counts_once_and_less_with_distance(toy):
    site = toy.genome.genes["tss"][3] + (57 if toy.genome.genes["strand"][3] == "-" else -57)
    peaks = pd.DataFrame({"chrom": ["1", "1", "chr9"], "start": [site - 10, site - 9, 0], "end": site + 10})
    results = scan_promoters(**toy.files, peaks=peaks, max_distance=1000, gene_key="id", quiet=True)
    distance = (toy.genome.genes.query("chrom == 'chr1'").set_index("id")["tss"] - site).abs()
    found = results.binding.query("source == 'LONG'").set_index("target")["weight"]
    assert found.to_dict() == pytest.approx(np.exp(-4 * distance[distance <= 1000] / 1000).to_dict())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda genes: {"annotation": genes.assign(chrom="NC_1")}, "no chromosome in common"),
        (lambda genes: {"annotation": genes.assign(end=genes["end"] + 9000)}, "different genome builds"),
        (lambda genes: {"annotation": genes[-1:], **WINDOW}, "no A, C, G or T"),
        (lambda genes: {"annotation": genes[:1], "upstream": 3, "downstream": 0}, "No motif .* has a site"),
        (lambda genes: {"peaks": genes.assign(end=genes["end"] + 9000)}, "different genome builds"),
        (lambda genes: {"peaks": genes.assign(chrom="NC_1")}, "no chromosome in common"),
        (lambda genes: {"peaks": genes, "max_distance": 5}, "Raise --max-distance"),
        (lambda genes: {"peaks": genes, "upstream": 5}, "--upstream has no effect with --peaks"),
        (lambda genes: {"annotation": None}, "both --genome and --annotation"),
        (lambda genes: {"motifs": None}, "--motifs is required"),
        (lambda genes: {"upstream": 0, "downstream": 0}, "nothing to scan"),
    ],
)
def test_bad_input_is_never_an_empty_result(toy, change, message):
    with pytest.raises(InputError, match=message):
        scan_promoters(**toy.files | change(toy.genome.genes), quiet=True)


def test_pyranges_leaves_the_users_logging_alone():
    code = "import logging, dasknet.motifs.regions; assert not logging.root.handlers and logging.root.level == 30"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
