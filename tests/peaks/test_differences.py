import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.sparse import csr_array

from dasknet import InputError, call_peaks, scan_promoters
from dasknet.numerics.design import Design
from dasknet.peaks.differences import compare, fitted_logs
from dasknet.peaks.motif_changes import compare_motifs
from dasknet.simulate.genome import random_motif, simulate_genome, write_motifs
from dasknet.simulate.reads import write_reads

TREATED = np.repeat([0, 1], 3)
DESIGN = Design.of(pd.DataFrame({"condition": np.repeat(["a", "b"], 3)}, list("uvwxyz")), False, "a", "the sheet")


def draw(rng, logs):
    """Counts around 40 times 2^logs, which is peaks x samples."""
    means = rng.lognormal(np.log(40), 0.8, (len(logs), 1)) * 2.0**logs
    return rng.poisson(means * rng.gamma(30, 1 / 30, logs.shape)).astype(float)


def test_fitted_means_are_those_of_a_negative_binomial_glm():
    rng = np.random.default_rng(0)
    model = np.column_stack([TREATED, 1 - TREATED, np.ones(6), rng.normal(size=6)])
    sizes = rng.lognormal(0, 0.4, 6)
    counts = draw(rng, rng.normal(size=(10, 1)) * TREATED + np.log2(sizes))
    for own, found in zip(counts, fitted_logs(counts, sizes, model, 0.05), strict=True):
        glm = sm.GLM(own + sizes / 8, model[:, 1:], sm.families.NegativeBinomial(alpha=0.05), exposure=sizes).fit()
        np.testing.assert_allclose(found, np.log2(glm.mu / sizes), atol=1e-3)


def test_a_rise_at_most_peaks_survives_and_the_others_do_not_seem_to_fall():
    rng, depths = np.random.default_rng(1), np.array([1, 2, 1.5, 0.7, 0.5, 1])
    true = np.where(np.arange(3000) < 2400, 2, 0)
    found = compare(draw(rng, np.outer(true, TREATED) + np.log2(depths)), depths, DESIGN, DESIGN.comparisons)
    is_called, change = found.q_value[:, 0] < 0.05, found.log2_fold_change[:, 0]
    assert is_called[true > 0].mean() > 0.95
    assert (true[is_called] == 0).mean() < 0.03
    assert [np.median(change[true == value]) for value in (0, 2)] == pytest.approx([0, 2], abs=0.05)


@pytest.mark.parametrize("efficiency", [[-0.6, 0.5, -0.2, 0.9, -0.1, 0.7], [0, 0.8, 0.1, -0.7, 0.2, -0.6]])
def test_pull_downs_that_differ_in_efficiency_neither_make_changes_nor_hide_them(efficiency):
    """The conditions differ by 0.6 on average, which is well within the replicates' scatter."""
    true = np.where(np.arange(4000) < 200, 2, 0) * np.tile([1, -1], 2000)
    counts = draw(np.random.default_rng(2), np.outer(true, TREATED) + efficiency)
    is_called = compare(counts, np.ones(6), DESIGN, DESIGN.comparisons).q_value[:, 0] < 0.05
    assert (true[is_called] == 0).mean() < 0.08
    assert is_called[true != 0].mean() > 0.8


def test_motifs_that_only_go_with_gc_content_or_one_library_are_not_called():
    rng = np.random.default_rng(3)
    gc = rng.random(4000)
    hits = rng.random((4000, 200)) < 0.2 * gc[:, None]
    logs = rng.normal(5, 0.4, (4000, 6)) + np.outer(gc - 0.5 + 0.4 * hits[:, 0], TREATED)
    logs[:, 5] += 1.0 * hits[:, 1]
    found = compare_motifs(csr_array(hits.astype(float)), gc, logs, DESIGN, DESIGN.weights)
    assert found.difference[0, 0] == pytest.approx(0.4, abs=0.12)
    assert found.p_value[0, 0] < 1e-6 < 1e-3 < found.p_value[1, 0]
    assert (found.p_value[2:] < 0.05).mean() < 0.07


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Counts at 400 promoters of three donors. The first 60 hold OPENS, and open with the drug."""
    rng, folder = np.random.default_rng(4), tmp_path_factory.mktemp("atac")
    genome = simulate_genome(rng, [f"G{n}" for n in range(400)], spacing=2400)
    motifs = {name: random_motif(rng, 10) for name in ("OPENS", "IDLE")}
    for gene in range(120):
        genome.plant_upstream(gene, 100, motifs["OPENS" if gene < 60 else "IDLE"])
    genes = genome.genes
    centre = genes["start"].sub(100).where(genes["strand"] == "+", genes["end"] + 100)
    names = [f"{condition}_{donor}" for condition in ("dmso", "2h") for donor in "xyz"]
    counts = draw(rng, np.outer(np.arange(400) < 60, 1.5 * TREATED) + np.tile(rng.normal(size=(400, 3)), 2))
    return {
        "peak_matrix": genes[["chrom"]].assign(
            start=centre - 150, end=centre + 150, **dict(zip(names, counts.T, strict=True))
        ),
        "samples": pd.DataFrame({"sample": names, "drug": np.repeat(["dmso", "=x/y"], 3), "donor": list("xyzxyz")}),
        "genome": genome.write_fasta(folder / "genome.fa"),
        "motifs": write_motifs(motifs, folder / "motifs.meme"),
        "condition_column": "drug",
        "quiet": True,
    }


def test_a_count_matrix_with_donors_and_motifs(opened, tmp_path):
    results = call_peaks(**opened, adjust_for="donor", out=tmp_path)
    found = results.peak_differences
    assert set(found["condition"] + " " + found["reference"]) == {"=x/y dmso"}
    assert found["p_value"].is_monotonic_increasing
    (path,) = (tmp_path / "differences").glob("*gained.bed")
    gained = pd.read_csv(path, sep="\t", names=["chrom", "start", "end", "peak", "score"])
    assert len(gained) == results.peak_comparisons["n_gained"].item() < 70
    assert len(gained.merge(opened["peak_matrix"][:60], on=["chrom", "start"])) > 50
    assert results.motif_differences.query("q_value < 0.05 and difference > 0")["motif"].tolist() == ["OPENS"]
    assert "peaks rise where there is a site of OPENS" in results.findings[1]
    assert any("cannot be seen without --library-sizes" in note for note in results.notes)
    assert {"peak_changes", "motif_changes"} <= set(results.figures)


def test_a_contrast_is_the_same_difference_and_one_sample_a_side_has_no_p_value(opened):
    options = opened | {"genome": None, "motifs": None, "samples": opened["samples"].replace("=x/y", "drug")}
    plain = call_peaks(**options).peak_differences.set_index("peak")
    turned = call_peaks(**options, contrast="dmso - drug").peak_differences.set_index("peak").loc[plain.index]
    np.testing.assert_allclose(turned["log2_fold_change"], -plain["log2_fold_change"], atol=1e-9)
    np.testing.assert_allclose(turned["p_value"], plain["p_value"], rtol=1e-6)
    single = call_peaks(**options | {"samples": options["samples"].iloc[[0, 3]]})
    assert single.peak_differences["p_value"].isna().all()
    assert "without replicates" in single.findings[0]


@pytest.mark.slow
def test_reads_with_their_own_or_given_peaks_and_changed_peaks_as_binding(tmp_path):
    sheet = pd.read_csv(write_reads(tmp_path, reads=40_000), sep="\t").drop(columns="control")
    sheet = sheet.assign(factor="TF", reads=[str(tmp_path / name) for name in sheet["reads"]])
    sheet = sheet.rename(columns={"time": "condition"})
    sites = pd.read_csv(tmp_path / "sites.bed", sep="\t", names=["chrom", "start", "end", "affinity"])
    genes = sites.assign(strand="+", name=[f"G{n}" for n in range(len(sites))])
    found = scan_promoters(annotation=genes, chip=sheet, chip_reference="0min", max_distance=500, quiet=True)
    assert found.peak_comparisons["n_lost"].item() == 0
    assert found.chip_factors["n_peaks"].item() == found.peak_comparisons["n_gained"].item() > 100
    assert found.binding.merge(genes, left_on="target", right_on="name")[["weight", "affinity"]].corr().iloc[0, 1] > 0.6
    assert any("There is no control for t0_a" in finding for finding in found.findings)

    regions = sites.assign(start=sites["start"] - 200, end=sites["end"] + 200)
    regions.to_csv(tmp_path / "given.bed", sep="\t", header=False, index=False)
    given = call_peaks(chip=sheet.assign(peaks=str(tmp_path / "given.bed")), reference="0min", quiet=True)
    assert len(given.peak_differences) == len(sites)
    assert given.peak_comparisons["global_change"].item() > 2


def test_what_cannot_be_compared_is_an_error_only_when_asked_for(tmp_path):
    (tmp_path / "a.bed").write_text("chr1\t10\t50\n")
    sheet = pd.DataFrame({"sample": ["a", "b"], "condition": ["off", "on"], "peaks": str(tmp_path / "a.bed")})
    assert any("needs counts" in note for note in call_peaks(chip=sheet, quiet=True).notes)
    with pytest.raises(InputError, match="needs counts"):
        call_peaks(chip=sheet, reference="off", quiet=True)
    with pytest.raises(InputError, match="Did you mean off"):
        call_peaks(chip=sheet.rename(columns={"peaks": "reads"}), reference="of", quiet=True)
    aged = pd.concat([sheet, sheet]).rename(columns={"peaks": "reads"})
    aged = aged.assign(sample=list("abcd"), age=["31.5", "#DIV/0!", "22.5", "40.5"])
    with pytest.raises(InputError, match="the age is missing"):
        call_peaks(chip=aged, adjust_for="age", quiet=True)
    with pytest.raises(InputError, match="each sample's condition"):
        call_peaks(tmp_path / "a.bed", reference="off")
