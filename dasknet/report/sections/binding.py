"""The factors whose peaks were linked to genes, or the motifs that were scanned."""

from collections.abc import Iterator

from dasknet.errors import counted
from dasknet.report.contents import Chart, View
from dasknet.report.reading import MOST_ROWS, Reader, excerpt
from dasknet.report.sections.logo import logo
from dasknet.report.vega import figure, layer, number


def views(study: Reader) -> Iterator[View]:
    if study.has("chip_factors"):
        caption = (
            "A target is a gene with a peak in reach. Most have little binding; tables/binding.tsv has the weights."
        )
        yield View("chip_factors", "Factors", [*study.listing("chip_factors", "Factors", caption)])
    if not study.has("motifs", "motif_matrices"):
        return
    motifs = study.first(study["motifs"].rename(columns={"label": "motif"}), MOST_ROWS)
    summaries = [
        f"{motif} has {counted(sites, 'site')} near {counted(genes, 'gene')}."
        for motif, sites, genes in zip(motifs["motif"], motifs["hits"], motifs["n_targets"], strict=True)
    ]
    bars = layer(
        "bar",
        x=number("n_targets", "Genes with a site", bin={"maxbins": 30}),
        y={"aggregate": "count", "title": "Motifs", "axis": {"tickMinStep": 1}},
    )
    caption = "Short and vague motifs have sites near the most genes."
    reach = Chart(
        "motif_targets", "Genes bound by each motif", caption, figure(bars, height=150), motifs[["n_targets"]]
    )
    logos = logo("motif_logo", study["motif_matrices"].merge(motifs[["motif"]]))
    yield View("motif", "One motif", [logos, reach], motifs[["motif"]].assign(summary=summaries))
    listing = excerpt("motifs", "Motifs", "Click a name for its logo.", motifs, len(study["motifs"]), "motif")
    yield View("motifs", "All motifs", [listing])
