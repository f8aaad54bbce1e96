"""The factors whose motifs lie under the root's peaks, and what the times share."""

from collections.abc import Iterator

import pandas as pd

from dasknet.report.contents import Chart, Table, View, choices_of
from dasknet.report.reading import Reader, time_labels
from dasknet.report.sections.network import chip_times, time_title
from dasknet.report.vega import BLUE, GREY, category, colours, counts_grid, figure, layer, number, shaded, tips

OTHER_FAMILIES = 5
_ROW = {"step": 20}


def _frequencies(hubs: pd.DataFrame) -> Chart:
    others = hubs[~hubs["selected"]][:OTHER_FAMILIES]
    rows = pd.concat([hubs[hubs["selected"]], others]).sort_values("rank")
    steps = [
        {"calculate": "datum.selected ? 'hub' : 'not chosen'", "as": "status"},
        {"calculate": "format(datum.enrichment, '.1f') + '-fold'", "as": "fold"},
    ]
    place = {"x": number("frequency", "Peaks with the motif", axis={"format": "%"}), "y": category("hub")}
    bars = layer(
        {"type": "bar", "height": {"band": 0.75}},
        **place,
        color=colours("status", {"hub": BLUE, "not chosen": GREY}, legend={"symbolType": "square"}),
        tooltip=tips("hub members", "frequency enrichment q_value"),
    )
    folds = layer({"type": "text", "align": "left", "dx": 4, "fontSize": 10}, **place, text={"field": "fold"})
    caption = "The hubs and the next best motif families, by rank, with their enrichment over the background."
    spec = figure(bars, folds, height=_ROW, transform=steps)
    return Chart("hub_frequencies", "Motifs under the peaks", caption, spec, rows, opens="hub")


def _over_time(frequencies: pd.DataFrame, time: str) -> Chart:
    cells = layer(
        {"type": "rect", "stroke": "white"},
        x=category("time", time, axis={"labelAngle": 0, "labelOverlap": True}),
        y=category("hub"),
        color=shaded("frequency", "Peaks with the motif", format="%"),
        tooltip=tips("hub time", "frequency"),
    )
    caption = "The share of each time's peaks that hold the hub's motif."
    rows = frequencies.dropna()
    return Chart("hub_times", "Motifs at each time", caption, figure(cells, height=_ROW), rows, opens="hub")


def _measured(rows: pd.DataFrame, measured: pd.Series, times: list[str], key: str) -> pd.DataFrame:
    """The model holds binding as it was at the nearest ChIP-seq time. Beyond those, that time is the one to show."""
    clipped = {name: rows[name].clip(measured.min(), measured.max()) for name in times}
    return rows.assign(**clipped).drop_duplicates([key, *times])


def views(study: Reader) -> Iterator[View]:
    if not study.has("hub_targets", "overlaps", "network_root"):
        return
    time = time_title(study)
    items: list[Chart | Table] = []
    if study.has("hubs", "hub_frequencies"):
        items += [_frequencies(study["hubs"]), _over_time(study["hub_frequencies"], time)]
    items += study.listing("hubs", "Motif families", "Every family that was scanned.", opens="hub")
    yield View("families", "Motif families", items)

    overlaps = study["overlaps"].dropna().rename(columns={"of": "shared"})
    measured = chip_times(study)
    overlaps = _measured(overlaps, measured, ["time", "other_time"], "shared")
    remark = (
        "" if overlaps["time"].isin(measured).all() else " Binding between two ChIP-seq times is inferred from them."
    )
    peak = "a peak that holds the hub's motif" if study.has("hubs") else "a peak"
    overlaps = overlaps.assign(**{name: time_labels(overlaps[name]) for name in ("time", "other_time")})
    between = Chart(
        "overlaps",
        "Overlap between times",
        f"The diagonal counts what each time has, and the other cells what two times share.{remark}",
        counts_grid(category("time", time), category("other_time", time), "n_shared"),
        overlaps,
    )
    bound = Chart(
        "hub_targets",
        "Genes that each hub binds",
        f"Genes near {peak}, whether or not they respond.{remark}",
        counts_grid(category("time", time), category("hub"), "n_targets"),
        _measured(study["hub_targets"], measured, ["time"], "hub"),
        opens="hub",
    )
    yield View("overlaps", "Binding over time", [between, bound], choices_of(overlaps, "shared"))
