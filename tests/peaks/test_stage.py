import numpy as np
import pandas as pd
import polars as pl
import pybigtools
import pysam
import pytest
import zarr

from dasknet import InputError, call_peaks
from dasknet.engine import cost
from dasknet.peaks import coverage
from dasknet.readers.chip import alignments
from dasknet.simulate.reads import Chromatin, single_reads, write_bed, write_reads

CHROMATIN = Chromatin.planted({"chr1": 20_000_000, "chr2": 10_000_000}, 400)


def narrow_peak(out, sample):
    names = ["chrom", "start", "end", "name", "score", "strand", "fold", "log_p", "log_q", "offset"]
    peaks = pd.read_csv(out / "peaks" / f"{sample}.narrowPeak", sep="\t", names=names)
    return peaks.assign(summit=peaks["start"] + peaks["offset"])


def distances(peaks, sites):
    apart = np.abs(peaks["summit"].to_numpy()[:, None] - ((sites["start"] + sites["end"]) // 2).to_numpy())
    return np.where(peaks["chrom"].to_numpy()[:, None] == sites["chrom"].to_numpy(), apart, np.inf)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    fragments = CHROMATIN.fragments(120_000, 0.12, random)
    write_bed(single_reads(fragments), folder / "chip.bed")
    write_bed(fragments.drop("strand"), folder / "chip.bedpe")
    control = single_reads(CHROMATIN.fragments(90_000, 0, random))
    write_bed(control.with_columns(pl.col("chrom").cast(pl.String).str.strip_prefix("chr")), folder / "control.bed")
    rows = ["with,chip.bed,control.bed", "without,chip.bed,", "paired,chip.bedpe,control.bed", "z,control.bed,"]
    (folder / "chip.csv").write_text("\n".join(["sample,reads,control", *rows]))
    return folder, call_peaks(chip=folder / "chip.csv", out=folder / "out", coverage="bigwig", quiet=True)


@pytest.mark.parametrize("sample", ["with", "without", "paired"])
def test_realised_fdr_is_within_the_bound_despite_an_amplification(planted, sample):
    folder, results = planted
    peaks = narrow_peak(folder / "out", sample)
    apart = distances(peaks, CHROMATIN.site_table())
    assert (apart.min(axis=1) > 200).mean() <= 0.05
    assert (apart.min(axis=0) <= 200).mean() >= 0.85
    assert np.median(apart.min(axis=1)) <= 10
    assert ((peaks["offset"] >= 0) & (peaks["summit"] < peaks["end"]) & (peaks["log_q"] >= 1.3)).all()
    sweep = results.sweep.query("sample == @sample")
    assert len(sweep.query("0.951 <= percentile <= 0.999")) == 153
    assert list(sweep.query("chosen")["n_peaks"]) == [sweep.query("fdr <= 0.05")["n_peaks"].max()] == [len(peaks)]


def test_a_control_alone_has_no_peaks_and_says_so(planted):
    folder, results = planted
    assert (folder / "out/peaks/z.narrowPeak").read_bytes() == b""
    assert any("z has no peaks: no cell" in finding for finding in results.findings)
    assert any("z: the strands' cross-correlation shows no fragment length" in note for note in results.notes)


def test_counts_quality_and_coverage_match_the_fragments(planted):
    folder, results = planted
    pairs = pd.read_csv(folder / "chip.bedpe", sep="\t", names=["chrom", "start", "end"]).drop_duplicates()
    centres = {chrom: ((own["start"] + own["end"]) // 2).to_numpy() for chrom, own in pairs.groupby("chrom")}

    def inside(peaks):
        return np.array(
            [((centres[p.chrom] >= p.start) & (centres[p.chrom] < p.end)).sum() for p in peaks.itertuples()]
        )

    np.testing.assert_allclose(results.peak_matrix["paired"], inside(results.consensus_peaks) * 1e6 / len(pairs))
    quality = results.chip_samples.set_index("sample").loc["paired"]
    assert (quality["usable_reads"], quality["fragment_source"]) == (len(pairs), "pairs")
    assert quality["share_in_peaks"] == inside(narrow_peak(folder / "out", "paired")).sum() / len(pairs)

    where = results.coverage_index.query("sample == 'paired' and chrom == 'chr2'").iloc[0]
    expected = np.bincount(centres["chr2"] // 50)
    stored = zarr.open_array(folder / "out/study.zarr" / where["array"], mode="r")[where["first_bin"] :]
    np.testing.assert_array_equal(stored[: len(expected)], expected)
    depth = dict(pybigtools.open(str(folder / "out/coverage/paired.bw")).info()["summary"])["sum"]
    assert depth / 1e6 == pytest.approx(200, abs=51)


def test_blocks_worker_processes_and_read_order_change_no_peak(planted, tmp_path, scheduler, monkeypatch):
    folder, _ = planted
    lines = sorted((folder / "chip.bed").read_text().splitlines(keepends=True))
    (tmp_path / "with.bed").write_text("".join(lines))
    options = {"reads": tmp_path / "with.bed", "control": folder / "control.bed", "quiet": True}
    call_peaks(**options, out=tmp_path / "out", scheduler=scheduler)
    assert (tmp_path / "out/peaks/with.narrowPeak").read_bytes() == (folder / "out/peaks/with.narrowPeak").read_bytes()
    monkeypatch.setattr(coverage, "BLOCK_READS", 1000)
    in_blocks = call_peaks(**options).sample_peaks
    assert list(in_blocks["summit"]) == list(narrow_peak(folder / "out", "with")["summit"])


def test_a_time_course_with_filters_and_bounds(tmp_path):
    sheet = write_reads(tmp_path)
    (tmp_path / "blacklist.bed").write_text("1\t0\t3000000\n")
    (tmp_path / "chr1.sizes").write_text("chr1\t12000000\n")
    options = {"blacklist": tmp_path / "blacklist.bed", "chrom_sizes": tmp_path / "chr1.sizes", "max_bin_size": 100}
    results = call_peaks(chip=sheet, out=tmp_path / "out", coverage="bedgraph", quiet=True, **options)
    regions, samples = results.consensus_peaks, results.chip_samples
    assert set(regions["chrom"]) == {"chr1"}
    assert regions["start"].min() > 2_999_000
    assert list(samples["time"]) == [0, 0, 45, 45]
    assert set(samples["bin_size"].dropna()) == {100}
    assert results.peak_presence["t45_a"].sum() > 70 > 5 * results.peak_presence["t0_a"].sum()
    assert results.peak_matrix["t45_a"].sum() > 5 * results.peak_matrix["t0_a"].sum()
    assert all(any(words in note for note in results.notes) for words in ("on the blacklist", "chromosomes not in"))
    assert (tmp_path / "out/coverage/t0_a.bedGraph").read_text().startswith("chr1\t")


def test_samples_with_no_or_one_usable_read_are_empty_but_valid(tmp_path):
    with pysam.AlignmentFile(str(tmp_path / "=low.bam"), "wb", header={"SQ": [{"SN": "1", "LN": 999}]}) as file:
        file.write(pysam.AlignedSegment.fromstring("r\t0\t1\t5\t0\t9M\t*\t0\t0\t*\t*", file.header))
    (tmp_path / "one.bed").write_text("1\t0\t9\t.\t0\t-\n")
    for reads in ([tmp_path / "=low.bam"], [tmp_path / "=low.bam", tmp_path / "one.bed"]):
        results = call_peaks(reads, out=tmp_path / "out", coverage="bigwig", quiet=True)
        assert results.peak_matrix.shape == (0, len(reads))
        assert any("0 usable reads of 1 (left out: 1 below mapping quality 10)" in note for note in results.notes)
        assert [path.stat().st_size for path in (tmp_path / "out/peaks").iterdir()] == [0] * len(reads)
    with pytest.raises(InputError, match="a control with 0 usable reads"):
        call_peaks(tmp_path / "one.bed", control=tmp_path / "=low.bam", quiet=True)
    (tmp_path / "one.bed").write_text("chr1\t990\t1040\t.\t0\t-\n")
    with pytest.raises(InputError, match="different genome builds"):
        call_peaks([tmp_path / "=low.bam", tmp_path / "one.bed"], quiet=True)


def test_ready_peaks_keep_their_scores(tmp_path):
    files = {"a": "", "b": "chr1\t10\t50\tp\t7\n", "c": "1\t40\t90\tp\t9\n2\t0\t9\tq\t4\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    sheet = pd.DataFrame(
        {"sample": list(files), "time": ["0", "1h", "2h"], "peaks": [str(tmp_path / n) for n in files]}
    )
    matrix = call_peaks(chip=sheet, quiet=True).peak_matrix
    assert matrix.T.to_dict("list") == {"chr1:10-90": [0, 7, 9], "2:0-9": [0, 0, 4]}
    (tmp_path / "b").write_text("chr1\t10\t50\n")
    np.testing.assert_array_equal(call_peaks(chip=sheet, quiet=True).peak_matrix, matrix > 0)
    assert call_peaks(chip=sheet[:1], quiet=True).consensus_peaks.empty


def test_a_count_matrix_keeps_the_rise_in_binding(data):
    counts, sizes = data / "er/dzida/ER_peak_counts.tsv.gz", data / "er/dzida/library_sizes.tsv"
    known = call_peaks(peak_matrix=counts, library_sizes=sizes, quiet=True).peak_matrix
    assert known.iloc[0, 0] == pytest.approx(13 / 20.80846)
    estimated = call_peaks(peak_matrix=counts, quiet=True).peak_matrix
    ratios = estimated.sum() / known.sum()
    assert ratios.max() / ratios.min() < 1.5
    assert estimated["40min"].sum() > 2 * estimated["0min"].sum()


def test_ctcf_summits_lie_on_motifs_and_controls_give_next_to_nothing(data):
    files = {path.name[5:12]: str(path) for path in data.glob("ctcf/CTCF_?E_*")}
    sheet = pd.DataFrame(
        [(name, path, files[name[:3] + "CTRL"] if "ChIP" in name else None) for name, path in files.items()],
        columns=["sample", "reads", "control"],
    )
    results = call_peaks(chip=sheet, quiet=True)
    quality = results.chip_samples.set_index("sample")
    assert quality.loc[["SE_CTRL", "PE_CTRL"], "n_peaks"].max() <= 5
    assert quality.at["SE_ChIP", "fragment_length"] == pytest.approx(quality.at["PE_ChIP", "fragment_length"], abs=10)
    sites = pd.read_csv(data / "ctcf/CTCF_motif_sites_chr22.hg19.bed", sep="\t", usecols=[0, 1, 2], header=None)
    for _, peaks in results.sample_peaks.query("sample in ('SE_ChIP', 'PE_ChIP')").groupby("sample"):
        ranked = peaks.sort_values("log_p", ascending=False)
        nearest = distances(ranked, sites.set_axis(["chrom", "start", "end"], axis=1)).min(axis=1)
        assert (nearest[:500] <= 50).mean() >= 0.6
        assert np.median(nearest[nearest <= 100]) <= 11


@pytest.mark.parametrize("guess", ["right", "wrong"])
def test_a_bam_read_in_parts_gives_the_same_tables(data, monkeypatch, guess):
    reads = data / "er/reads_chr22/B90_I.bam"
    whole = call_peaks(reads, quiet=True)
    monkeypatch.setattr(cost, "TASK_SECONDS", 0.005)
    if guess == "wrong":
        monkeypatch.setattr(alignments, "_first_record", lambda *_, first=alignments._first_record: first(*_) + 1)
    in_parts = call_peaks(reads, quiet=True)
    assert len(list(in_parts.study.work("peaks").glob("read_part-*"))) > 3
    assert in_parts.notes == whole.notes
    for name in ("sweep", "chip_samples", "sample_peaks", "peak_matrix", "cross_correlation"):
        pd.testing.assert_frame_equal(in_parts[name], whole[name], check_exact=True)


def test_estrogen_brings_the_peaks_that_the_authors_found(data):
    results = call_peaks(sorted(data.glob("er/reads_chr22/*.bam")), quiet=True)
    for sample in results.chip_samples["sample"]:
        ours = results.sample_peaks.query("sample == @sample")
        if sample[1] == "0":
            assert len(ours) < 20
            continue
        theirs = pd.read_csv(data / f"er/peaks/{sample[:-2]}_peaks.bed.gz", sep="\t", header=None)
        theirs = theirs[theirs[0] == "chr22"]
        strong = theirs[theirs[4] >= theirs[4].median()]
        overlaps = (ours["start"].to_numpy() < strong[[2]].to_numpy()) & (
            ours["end"].to_numpy() > strong[[1]].to_numpy()
        )
        assert len(ours) > 150
        assert overlaps.any(axis=1).mean() >= 0.85
