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
    decay = np.exp(-4 * distances / 1e5) * (distances <= 1e5)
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
