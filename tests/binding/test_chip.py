import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, find_modules, scan_promoters

GENES = pd.DataFrame({"chrom": "chr1", "start": 60_000 * np.arange(1, 301), "strand": "+"})
GENES = GENES.assign(end=GENES["start"] + 2000, id=[f"ID{n}" for n in range(300)], name=[f"G{n}" for n in range(300)])


def write_sheet(folder, samples):
    """`samples` maps (name, factor, condition) to the summits and scores of its peaks."""
    for (name, *_), (summits, scores) in samples.items():
        peaks = pd.DataFrame({"chrom": "1", "start": summits - 100, "end": summits + 100, "name": ".", "score": scores})
        peaks.to_csv(folder / f"{name}.bed", sep="\t", header=False, index=False)
    sheet = pd.DataFrame(list(samples), columns=["sample", "factor", "condition"])
    sheet.assign(peaks=sheet["sample"] + ".bed").to_csv(folder / "chip.tsv", sep="\t", index=False)
    return folder / "chip.tsv"


def test_weights_are_the_sum_over_all_pairs_of_peak_and_gene(tmp_path):
    rng = np.random.default_rng(0)
    summits = 1000 * rng.choice(np.arange(1, 18_000), 200, replace=False)
    scores, has = rng.lognormal(3, 1, (4, 200)), rng.random((4, 200)) < 0.6
    keys = [("a1", "A", "on"), ("a2", "A", "on"), ("a3", "A", "on"), ("a0", "A", "off")]
    samples = {key: (summits[own], score[own]) for key, score, own in zip(keys, scores, has, strict=True)}
    samples["b", "B", None] = summits[:3], 5
    found = scan_promoters(annotation=GENES, chip=write_sheet(tmp_path, samples), quiet=True)

    heights = np.maximum((scores * has)[:3].mean(axis=0), (scores * has)[3]) * ((has[:3].sum(axis=0) >= 2) | has[3])
    heights = np.minimum(heights, np.quantile(heights[heights > 0], 0.99)) / np.median(heights[heights > 0])
    distances = np.abs(GENES["start"].to_numpy()[:, None] - summits)
    decay = (distances <= 1e5) / (1 + distances / 5000)
    weights = found.binding.pivot(index="target", columns="source", values="weight").reindex(GENES["name"]).fillna(0)
    np.testing.assert_allclose(weights["A"], decay @ heights, rtol=1e-5)
    np.testing.assert_allclose(weights["B"], decay[:, :3].sum(axis=1), rtol=1e-5)
    best = found.binding.query("source == 'A'").nlargest(1, "weight").iloc[0]
    summit = summits[(decay * heights)[int(best["target"][1:])].argmax()]
    assert best["peak"].endswith(f":{summit - 100}-{summit + 100}")
    assert found.chip_factors["n_peaks"].tolist() == [(heights > 0).sum(), 3]


def test_modules_finds_the_factor_whose_peaks_lie_at_the_genes_that_move(tmp_path):
    rng, starts = np.random.default_rng(0), GENES["start"].to_numpy()
    sheet = write_sheet(tmp_path, {("a", "A", None): (starts[:150:5], 9), ("b", "B", None): (starts[152::5], 9)})
    values = rng.normal(size=(300, 20))
    values[:150:5] += 2 * rng.normal(size=20)
    expression = pd.DataFrame(values, GENES["id"]).add_prefix("sample")
    found = find_modules(expression, chip=sheet, annotation=GENES, max_set_size=1, quiet=True)
    assert found.regulators.query("q_value < 0.05")["regulator"].tolist() == ["A"]


def test_a_bias_of_dense_regions_is_not_taken_for_the_factor_that_binds_them(tmp_path):
    rng = np.random.default_rng(0)
    is_dense = np.arange(2000) // 200 % 2 == 0
    starts = np.cumsum(np.where(is_dense, 15_000, 200_000))
    names = [f"G{number}" for number in range(2000)]
    genes = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 2000, "strand": "+", "name": names})
    targets = np.flatnonzero(~is_dense)[::20]
    peaks = {("a", "IDLE", None): (starts[is_dense][::9], 9), ("b", "ACTING", None): (starts[targets], 9)}
    values = rng.normal(8, 0.2, (2000, 6))
    values[is_dense, 3:] -= 0.3
    values[targets, 3:] += 1
    samples = pd.DataFrame({"sample": list("abcdef"), "condition": np.repeat(["control", "treated"], 3)})
    expression, sheet = pd.DataFrame(values, names, samples["sample"]), write_sheet(tmp_path, peaks)
    found = find_modules(expression, samples=samples, chip=sheet, annotation=genes)
    assert found.regulators.query("active")[["regulator", "direction"]].to_numpy().tolist() == [["ACTING", "up"]]


def test_estrogen_never_switches_its_receptor_off(data):
    """Carroll's arrays at 12 hours are lower in gene-rich regions, where most ER peaks lie."""
    values, sheet = data / "er/carroll/expression.tsv.gz", data / "er/carroll/samples.tsv"
    samples = pd.read_csv(sheet, sep="\t", index_col=0)["hours"].map("{} h".format).to_frame("condition")
    chip = pd.DataFrame({"sample": ["a"], "factor": "ESR1", "peaks": str(data / "er/peaks/A45_peaks.bed.gz")})
    annotation = data / "human/hg19.refseq.tsv.gz"
    found = find_modules(values, samples=samples, reference="0 h", chip=chip, annotation=annotation).regulators
    assert set(found.query("active").direction) == {"up"}


@pytest.mark.parametrize(
    ("factor", "options", "message"),
    [
        (None, {}, "which factor"),
        ("A", {"annotation": None}, "needs --annotation"),
        ("A", {"motifs": "jaspar:fungi"}, "--motifs has no effect with --chip"),
        ("A", {"annotation": GENES.assign(chrom="chr2")}, "chromosome"),
    ],
)
def test_refusals(tmp_path, factor, options, message):
    sheet = write_sheet(tmp_path, {("a", factor, None): (np.array([5000]), 1)})
    with pytest.raises(InputError, match=message):
        scan_promoters(**{"annotation": GENES, "chip": sheet, "quiet": True} | options)
