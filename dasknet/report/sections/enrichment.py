"""The gene sets that each module is enriched in."""

from collections.abc import Iterator

import pandas as pd

from dasknet.numerics.signatures import MODULE, signature_name
from dasknet.report.contents import Chart, Table, View, choices_of
from dasknet.report.reading import Reader, counted
from dasknet.report.vega import (
    BLUE,
    FULL,
    GREY,
    INK,
    category,
    colours,
    figure,
    layer,
    minus_log,
    named_bars,
    number,
    shaded,
    tips,
)

MOST_MODULES = 1000
BEST_MODULES = 20
LISTED_TERMS = 20
DRAWN_TERMS = 12
MOST_COURSES = 50
GENES_TEXT = 240
_TERM = category("description", axis={"labelLimit": {"expr": "min(330, room * 0.45)"}})
_SIZES = {"tickCount": 3, "tickMinStep": 1, "symbolFillColor": GREY}
_ROW = {"step": 20}


def _status(fdr: float) -> dict[str, object]:
    return colours("status", {f"q ≤ {fdr:g}": BLUE, "not enriched": GREY})


def _overview(scores: pd.DataFrame) -> Chart:
    place = {"x": number("score", "Enrichment score, -log10 q"), "y": category("signature")}
    values = tips("signature description n_genes n_enriched", "score")
    caption = f"Up to {BEST_MODULES} modules that are enriched, each with its best gene set."
    rows = scores[scores["n_enriched"] > 0][:BEST_MODULES]
    spec = figure(*named_bars(**place, text="description", tooltip=values), width=FULL, height=_ROW)
    return Chart("enrichment_scores", "The most enriched modules", caption, spec, rows, opens="terms")


def _terms(terms: pd.DataFrame, fdr: float) -> Chart:
    steps = [
        {"window": [{"op": "row_number", "as": "place"}]},
        {"filter": f"datum.place <= {DRAWN_TERMS}"},
        {"calculate": f"datum.q_value <= {fdr} ? 'q ≤ {fdr:g}' : 'not enriched'", "as": "status"},
        minus_log("q_value"),
    ]
    place = {"x": number("evidence", "-log10 q"), "y": _TERM}
    stems = layer({"type": "rule", "color": GREY}, **place, x2={"datum": 0})
    points = layer(
        {"type": "circle", "opacity": 1},
        **place,
        size=number("overlap", "Genes", scale={"range": [0, 260]}, legend=_SIZES),
        color=_status(fdr),
        tooltip=tips("description overlap term_size", "expected odds_ratio q_value"),
    )
    caption = "Its best gene sets. A point's area shows the genes that module and set share."
    spec = figure(stems, points, width=FULL, height=_ROW, transform=steps)
    return Chart("enrichment", "Enriched gene sets", caption, spec, terms)


def _over_time(study: Reader, fdr: float) -> View:
    timed = study["enrichment"].dropna(subset="time").sort_values("q_value", kind="stable")
    keys = ["module", "condition"]
    timed = timed.fillna({"condition": "all"})
    timed = timed[timed.groupby(keys)["time"].transform("nunique") > 1]
    best = timed[timed["q_value"] <= fdr].drop_duplicates([*keys, "term"]).groupby(keys).head(LISTED_TERMS)
    choices = study.first(choices_of(best, *keys), MOST_COURSES)
    place = {"x": category("time", "Time", axis={"labelAngle": 0, "labelOverlap": True}, sort="ascending"), "y": _TERM}
    colour, values = shaded("evidence", "-log10 q"), tips("description time overlap", "q_value")
    colour["scale"]["type"] = "sqrt"
    cells = layer({"type": "rect", "stroke": "white"}, **place, color=colour, tooltip=values)
    dot = {"type": "circle", "size": 30, "fill": "white", "stroke": INK, "strokeWidth": 1, "opacity": 1}
    enriched = layer(dot, "", [{"filter": f"datum.q_value <= {fdr}"}], **place, tooltip=values)
    chart = Chart(
        "enrichment_times",
        "Enrichment over time",
        f"Gene sets that the module is enriched in at any of its times. Dots mark q ≤ {fdr:g}.",
        figure(cells, enriched, width=FULL, height=_ROW, transform=[minus_log("q_value")]),
        best[[*keys, "term"]].merge(choices).merge(timed.drop(columns="genes")),
    )
    return View("courses", "Over time", [chart], choices)


def views(study: Reader) -> Iterator[View]:
    if not study.has("enrichment", "enrichment_scores"):
        return
    fdr = study.records["enrich"]["settings"]["fdr"]
    scores = study["enrichment_scores"].sort_values("score", ascending=False, kind="stable")
    names = [signature_name(*key) for key in scores[MODULE[1:]].itertuples(index=False)]
    scores = study.first(scores.assign(signature=names), MOST_MODULES)
    terms = study["enrichment"].groupby(MODULE, dropna=False).head(LISTED_TERMS)
    terms = scores[[*MODULE, "signature"]].merge(terms).drop(columns=MODULE)
    if terms["term"].equals(terms["description"]):
        terms = terms.drop(columns="term")
    is_long = terms["genes"].str.len() > GENES_TEXT
    terms["genes"] = terms["genes"].mask(
        is_long, terms["genes"].str[:GENES_TEXT].str.replace(";[^;]*$", ";…", regex=True)
    )
    summaries = [
        f"{name} has {counted(genes, 'gene')}, and is enriched in {counted(sets, 'gene set')}."
        for name, genes, sets in scores[["signature", "n_genes", "n_enriched"]].itertuples(index=False)
    ]
    caption = f"The best {LISTED_TERMS} sets of each module. All, with all their genes, are in tables/enrichment.tsv."
    yield View(
        "enriched", "All modules", [_overview(scores), Table("enrichment", "Gene sets", caption, terms, "terms")]
    )
    yield View("terms", "One module", [_terms(terms, fdr)], scores[["signature"]].assign(summary=summaries))
    if scores["time"].notna().any():
        yield _over_time(study, fdr)
    changes = study.listing("enrichment_changes", "Gene sets that change", "Between successive times.", "change_p")
    yield View("changing", "Changes", [*changes])
