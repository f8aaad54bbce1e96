"""Each ChIP-seq sample's peaks, the sweep that chose its parameters, and the changes between conditions."""

from collections.abc import Iterator

import pandas as pd

from dasknet.errors import counted
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.contents import Chart, Spec, Table, View
from dasknet.report.reading import Reader, excerpt
from dasknet.report.sections import peak_changes
from dasknet.report.vega import GRADIENT, RED, category, figure, layer, number, tips

MOST_SAMPLES = 200
MOST_REGIONS = 30_000


def _counts(samples: pd.DataFrame) -> Chart:
    x = category("sample", axis={"labelOverlap": True, "labelAngle": 0 if len(samples) < 5 else -90})
    bars = layer({"type": "bar", "width": {"band": 0.7}}, x=x, y=number("n_peaks", "Peaks"))
    bars["encoding"]["tooltip"] = tips("sample n_peaks")
    rows = samples.sort_values("time", kind="stable")[["sample", "n_peaks"]]
    caption = "In the order of their times." if samples["time"].notna().any() else ""
    return Chart("peak_counts", "Peaks in each sample", caption, figure(bars, height=160), rows, opens="sweep")


def _surface(sweep: pd.DataFrame, name: str, title: str, colour: Spec, bound: float) -> Chart:
    place = {
        "x": category("percentile", "Percentile of bin counts", axis={"labelOverlap": True}, sort="ascending"),
        "y": category("bin_size", "Bin size (bp)", sort="descending"),
    }
    values = tips("bin_size percentile n_peaks", "fdr")
    cells = layer(
        {"type": "rect", "stroke": "white", "strokeWidth": 0.5},
        "",
        [{"filter": f"isValid(datum.{colour['field']})"}],
        **place,
        color=colour,
        tooltip=values,
    )
    star = {"type": "point", "shape": "diamond", "size": 130, "fill": RED, "stroke": "white", "opacity": 1}
    chosen = layer(star, "", [{"filter": "datum.chosen"}], **place, tooltip=values)
    cross = {"type": "point", "shape": "M-1,-1L1,1M-1,1L1,-1", "size": 25, "stroke": RED, "strokeWidth": 1}
    beyond = layer(cross, "", [{"filter": f"datum.fdr > {bound}"}], **place, tooltip=values)
    caption = (
        f"Crossed cells are beyond the bound on the FDR, {100 * bound:g}%. The diamond marks the chosen cell: the one "
        "with the most peaks within the bounds."
    )
    return Chart(name, title, caption, figure(cells, beyond, chosen, height=180), sweep)


def _curve(x: Spec, y: Spec, **mark: object) -> Spec:
    return figure(layer({"type": "line", **mark}, x=x, y=y, tooltip=tips(x["field"], y["field"])), height=150)


def _summary(sample: dict[str, object]) -> str:
    if pd.isna(sample["bin_size"]):
        return f"{sample['sample']} has no peaks: no cell of the sweep has any within the bounds."
    return (
        f"{sample['sample']} has {counted(int(str(sample['n_peaks'])), 'peak')} at an FDR of {sample['fdr']:.2%}, "
        f"with bins of {sample['bin_size']:g} bp and the percentile {sample['percentile']:g}."
    )


def _sweep(study: Reader) -> View:
    samples = study["chip_samples"]
    samples = study.first(samples[samples["sample"].isin(study["sweep"]["sample"])], MOST_SAMPLES)
    choices = samples[["sample"]].assign(summary=[_summary(sample) for sample in samples.to_dict("records")])
    sweep, rates, correlation, profile = (
        study[name].merge(samples[["sample"]])
        for name in ("sweep", "track_rate", "cross_correlation", "summit_profile")
    )
    bound = next(
        own["settings"].get("max_fdr", SIGNIFICANT) for own in study.records.values() if "sweep" in own["entries"]
    )
    peaks = number("n_peaks", "Peaks", scale={"scheme": "viridis"}, legend=GRADIENT)
    fdr = number("fdr", "FDR", scale={"scheme": "cividis", "zero": True}, legend=GRADIENT | {"format": "~%"})
    items: list[Chart | Table] = [
        _surface(sweep, "sweep_peaks", "Peaks over the sweep", peaks, bound),
        _surface(sweep, "sweep_fdr", "FDR over the sweep", fdr, bound),
        Chart(
            "track_rate",
            "Track rate",
            "How directly the optimum is reached when the FDR bound is relaxed in N steps. 1 is the shortest path.",
            _curve(number("intervals", "Intervals, N"), number("track_rate", "Track rate"), point={"size": 16}),
            rates,
        ),
        Chart(
            "cross_correlation",
            "Strand cross-correlation",
            "Reads on the two strands of a site lie a fragment apart.",
            _curve(number("lag", "Shift (bp)"), number("correlation", "Relative correlation", scale={"zero": False})),
            correlation,
        ),
        Chart(
            "summit_profile",
            "Fragments around summits",
            "The mean over the sample's peaks.",
            _curve(number("distance", "Distance from the summit (bp)"), number("density", "Density")),
            profile,
        ),
    ]
    return View("sweep", "Parameter sweep", items, choices, start=int(samples["n_peaks"].to_numpy().argmax()))


def views(study: Reader) -> Iterator[View]:
    if not study.has("chip_samples"):
        return
    if study.has("peak_comparisons"):
        yield from peak_changes.views(study)
    samples = study.listing("chip_samples", "Samples", "What each sample gave.", opens="sweep")
    yield View("chip", "Samples", [_counts(study["chip_samples"]), *samples])
    if study.has("sweep"):
        yield _sweep(study)
    if study.has("consensus_peaks"):
        whole = study["consensus_peaks"]
        rows = whole.sort_values("n_samples", ascending=False, kind="stable")[:MOST_REGIONS].sort_index()
        caption = "The peaks of all samples." if len(rows) == len(whole) else "Those that the most samples share."
        listing = excerpt("consensus_peaks", "Regions", caption, rows.drop(columns="peak"), len(whole))
        yield View("consensus", "Consensus peaks", [listing])
