"""The gene sets that each module is enriched in."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dasknet.errors import counted
from dasknet.numerics.signatures import MODULE, signature_name
from dasknet.report.contents import Chart, Table, View, choices_of, with_rank
from dasknet.report.reading import MOST_ROWS, Reader, excerpt, time_labels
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
LISTED_TERMS = 50
TIMED_TERMS = 20
MOST_TERMS = 20_000
DRAWN_TERMS = 12
MOST_COURSES = 50
MOST_TEXT = 8_000_000
"""Characters in all the lists of shared genes."""
_TERM = category("description", axis={"labelLimit": {"expr": "min(330, room * 0.45)"}})
_SIZES = {"tickCount": 3, "tickMinStep": 1, "symbolFillColor": GREY}
_ROW = {"step": 20}


def _status(fdr: float) -> dict[str, object]:
    return colours("status", {f"q ≤ {fdr:g}": BLUE, "not enriched": GREY})


def _overview(study: Reader, scores: pd.DataFrame) -> Chart:
    place = {"x": number("score", "Enrichment score, -log10 q"), "y": category("signature")}
    values = tips("signature description n_genes n_enriched", "score")
    caption = "Modules that are enriched, each with its best gene set."
    rows = study.best(scores[scores["n_enriched"] > 0])
    spec = figure(*named_bars(**place, text="description", tooltip=values), width=FULL, height=_ROW)
    return Chart("enrichment_scores", "The most enriched modules", caption, spec, rows, opens="terms", top=BEST_MODULES)


def _terms(terms: pd.DataFrame, fdr: float) -> Chart:
    steps = [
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
    return Chart("enrichment", "Enriched gene sets", caption, spec, terms, top=DRAWN_TERMS)


def _over_time(study: Reader, fdr: float) -> View:
    timed = study["enrichment"].dropna(subset="time").sort_values("q_value", kind="stable")
    keys = ["module", "condition"]
    timed = timed.fillna({"condition": "all"})
    timed = timed[timed.groupby(keys)["time"].transform("nunique") > 1]
    best = timed[timed["q_value"] <= fdr].drop_duplicates([*keys, "term"]).groupby(keys).head(TIMED_TERMS)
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
        f"Up to {TIMED_TERMS} gene sets that the module is enriched in at any of its times. Dots mark q ≤ {fdr:g}.",
        figure(cells, enriched, width=FULL, height=_ROW, transform=[minus_log("q_value")]),
        best[[*keys, "term"]].merge(choices).merge(timed.drop(columns="genes")),
    )
    return View("courses", "Over time", [chart], choices)


def _listed(study: Reader, scores: pd.DataFrame) -> pd.DataFrame:
    """As many of each module's best gene sets as the page has room for, each with all its shared genes."""
    terms = study["enrichment"].groupby(MODULE, dropna=False).head(max(LISTED_TERMS, study.top))
    terms = with_rank(scores[[*MODULE, "signature"]].merge(terms).drop(columns=MODULE), "signature")
    rows, text = (np.bincount(terms["rank"], own).cumsum() for own in (None, terms["genes"].str.len().fillna(0)))
    terms = terms[terms["rank"] <= max(study.top, 1, ((rows <= MOST_TERMS) & (text <= MOST_TEXT)).sum() - 1)]
    return terms.drop(columns="term") if terms["term"].equals(terms["description"]) else terms


def _changes(study: Reader) -> Table:
    """A module that grows can hold more of a set's genes and yet a smaller share, so both numbers are shown."""
    changes = study["enrichment_changes"].sort_values("change_p", kind="stable")
    rows, sizes = changes[:MOST_ROWS].reset_index(drop=True), study["enrichment_scores"][[*MODULE, "n_genes"]]

    def share(time: str, overlap: str) -> list[str]:
        totals = rows[MODULE].assign(time=rows[time]).merge(sizes, "left")["n_genes"]
        return [
            f"{count:,} of {total:,} ({count / max(total, 1):.0%})"
            for count, total in zip(rows[overlap], totals, strict=True)
        ]

    shown = rows[["module", "condition", "description"]].assign(
        times=time_labels(rows["time_before"]) + " to " + time_labels(rows["time"]),
        change=rows["change"].replace({"stronger": "larger share", "weaker": "smaller share"}),
        before=share("time_before", "overlap_before"),
        after=share("time", "overlap"),
    )
    caption = "Each set's genes among the module's, at successive times."
    shown = shown.join(rows[["q_before", "q_value", "change_q"]])
    return excerpt("enrichment_changes", "Gene sets that change", caption, shown, len(changes))


def views(study: Reader) -> Iterator[View]:
    if not study.has("enrichment", "enrichment_scores"):
        return
    fdr = study.records["enrich"]["settings"]["fdr"]
    scores = study["enrichment_scores"].sort_values("score", ascending=False, kind="stable")
    names = [signature_name(*key) for key in scores[MODULE[1:]].itertuples(index=False)]
    scores = study.first(scores.assign(signature=names), MOST_MODULES)
    terms = _listed(study, scores)
    summaries = [
        f"{name} has {counted(genes, 'gene')}, and is enriched in {counted(sets, 'gene set')}."
        for name, genes, sets in scores[["signature", "n_genes", "n_enriched"]].itertuples(index=False)
    ]
    listing = excerpt("enrichment", "Gene sets", "Each module's best.", terms, len(study["enrichment"]), "terms")
    yield View("enriched", "All modules", [_overview(study, scores), replace(listing, hidden=("rank",))])
    yield View("terms", "One module", [_terms(terms, fdr)], scores[["signature"]].assign(summary=summaries))
    if scores["time"].notna().any():
        yield _over_time(study, fdr)
    if study.has("enrichment_changes") and len(study["enrichment_changes"]):
        yield View("changing", "Changes", [_changes(study)])
