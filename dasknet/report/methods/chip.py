"""The methods of `peaks` and `binding`."""

from collections.abc import Iterator

from dasknet.errors import counted, listed
from dasknet.report.design import comparison_title
from dasknet.report.methods.record import Ran, joined


def _calling(ran: Ran) -> Iterator[str]:
    called = ran.table("chip_samples").dropna(subset="usable_reads")
    controlled, paired = int((called["control_reads"] > 0).sum()), int((called["fragment_source"] == "pairs").sum())

    def share(count: int) -> str:
        return "" if count == len(called) else f" in {count:,} of the samples"

    yield (
        f"Peaks were called in {counted(len(called), 'ChIP-seq sample')}, from reads with a mapping quality of at "
        f"least {ran['min_mapq']}, without excess duplicates."
    )
    if paired:
        yield f"Read pairs gave the fragments{share(paired)}."
    if paired < len(called):
        length = f"{ran['fragment_length']} bp" if ran["fragment_length"] else "a length from strand cross-correlation"
        yield f"Single reads were taken as fragments of {length}."
        if unclear := list(called["sample"][called["fragment_source"] == "default"]):
            yield f"That gave no clear length for {listed(unclear)}, where the default was used."
    if controlled:
        yield f"The local background took account of a control{share(controlled)}."
    else:
        yield "There was no control, so the local background was each sample's own."
    yield (
        "Bin sizes and percentiles of bin counts were swept (after Tang et al. 2012), keeping for each sample those "
        f"that gave the most peaks at a false discovery rate of at most {ran['max_fdr']:g}. A peak had to be "
        f"{ran['min_fold']:g} times its background."
    )


def _comparing(ran: Ran) -> Iterator[str]:
    pairs = ran.table("peak_differences")[["condition", "reference"]].drop_duplicates().to_numpy()
    depth = "median-of-ratios size factors" if ran["peak_matrix"] and not ran["library_sizes"] else "library size"
    adjusted = f", adjusted for {joined(ran['adjust_for'])}" if ran["adjust_for"] else ""
    yield (
        f"Peaks' counts were compared in {listed((comparison_title(*pair) for pair in pairs), 12, '; ')}{adjusted}. "
        f"They were normalised by {depth}, corrected for efficiency among replicates, and tested by limma-trend (Law "
        "et al. 2014) with a margin for chance differences in efficiency. Fold changes are from a negative binomial "
        "model, and q-values are Benjamini and Hochberg's within each comparison."
    )
    if ran.made("motif_differences"):
        yield (
            f"The peaks' changes were regressed on the sites of each motif of {ran.files('motifs')} within 100 bp of "
            "their summits, allowing for GC content."
        )


def peaks(ran: Ran) -> Iterator[str]:
    samples = ran.table("chip_samples")
    if ran["peak_matrix"]:
        depth = f", and scaled by the library sizes in {ran.files('library_sizes')}" if ran["library_sizes"] else ""
        yield f"Peaks and their counts were taken ready-made from {ran.files('peak_matrix')}{depth}."
    else:
        if ran.made("sweep"):
            yield from _calling(ran)
        if ready := int(samples["usable_reads"].isna().sum()):
            yield f"The peaks of {counted(ready, 'ChIP-seq sample')} came ready-made, and were not called by dasknet."
        if len(samples) > 1:
            yield (
                f"Overlapping peaks were merged, and a region was kept if at least {ran['min_replicates'] or 'half'} "
                "of the replicates of one factor, condition and time had a peak in it."
            )
    if ran["blacklist"]:
        yield f"The regions of {ran.files('blacklist')} were left out."
    if ran.made("peak_differences"):
        yield from _comparing(ran)


def binding(ran: Ran) -> Iterator[str]:
    if ran["chip"]:
        yield (
            f"A factor's binding of a gene of {ran.files('annotation')} was the sum of the heights of its "
            "ChIP-seq peaks, averaged over replicates, each counting less as a power of its distance from "
            "the start site (after Wang et al. 2013)."
        )
        if ran["chip_reference"]:
            yield f"Only the peaks that change against {ran['chip_reference']} counted, each by its change."
        return
    if ran["promoters"]:
        regions = f"the promoters in {ran.files('promoters')}"
    elif ran["peaks"]:
        regions = f"the regions in {ran.files('peaks')}"
    else:
        regions = (
            f"the promoters of {ran.files('annotation')} in {ran.files('genome')}, from {ran['upstream']:,} bp "
            f"upstream to {ran['downstream']:,} bp downstream of each start site,"
        )
    scores = "MATCH scores (Kel et al. 2003)" if ran["motif_score"] == "match" else "log-odds scores"
    yield (
        f"Binding was predicted by scanning both strands of {regions} for the motifs of {ran.files('motifs')}, with "
        f"{scores} and a cut-off for each motif at p = {ran['motif_p_value']:g}."
    )
