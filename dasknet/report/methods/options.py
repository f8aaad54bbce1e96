"""Which of an analysis's settings had no effect on it."""

from collections.abc import Iterator

from dasknet.report.methods.record import Ran

_OF_READS = "min_mapq max_duplicates fragment_length max_fdr min_bin_size max_bin_size min_percentile max_percentile"


def _rules(ran: Ran) -> Iterator[tuple[str, object]]:
    """Names of settings, and whether they applied."""
    kind = ran.name.partition(".")[0]
    if kind in ("modules", "binding", "activities"):
        yield "motif_score motif_p_value sites", ran["motifs"]
        yield "upstream downstream", ran["motifs"] and not (ran["promoters"] or ran["peaks"])
        yield "gene_key", ran["annotation"]
        yield "observations", ran.made("obs")
        yield "min_cells", ran.made("cell_sums")
    if kind == "modules" and (design := ran.study.design):
        is_searched = ran.made("cooperation") and len(ran.table("cooperation")) > 0
        yield "level_thresholds cluster_size", design.is_published
        yield "max_set_size", not design.is_published
        yield "permutations", is_searched or not design.is_compared
        yield "seed", is_searched or not design.is_compared or ran.made("cell_groups")
        yield "normalise", not design.is_results
    elif kind == "peaks":
        yield f"{_OF_READS} min_fold coverage", ran.made("sweep")
    elif kind == "network":
        yield "max_hubs", ran.made("hubs")
    yield "seed", kind in ("modules", "network", "survival") or ran.made("cell_groups")


def unused(ran: Ran) -> set[str]:
    return {name for names, applied in _rules(ran) if not applied for name in names.split()}
