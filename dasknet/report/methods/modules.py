"""The methods of `modules`."""

from collections.abc import Iterator

from dasknet.errors import counted, listed
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.report.design import Design
from dasknet.report.methods import cells
from dasknet.report.methods.record import Ran, joined


def _inputs(ran: Ran, design: Design) -> Iterator[str]:
    if design.is_results:
        yield f"The input, {ran.files('expression')}, held each gene's change and no replicates."
    elif ran.made("cell_sums"):
        yield from (*cells.summing(ran), *ran.preparation())
    else:
        sizes = design.samples.groupby("condition", sort=False).size()
        groups = f" ({listed((f'{name}, {size:,}' for name, size in sizes.items()), 12, '; ')})" * (len(sizes) > 1)
        yield f"Expression in {counted(len(design.samples), 'sample')}{groups} was read from {ran.files('expression')}."
        yield from ran.preparation()
    yield from cells.priors(ran)
    regulators = counted(design.ranked["regulator"].nunique(), "regulator")
    yield f"The {regulators} with at least {ran['min_targets']} measured targets were analysed."
    if ran.noted("whose own gene is not expressed"):
        yield "Those whose own gene is not expressed were not tested."
    if ran["genes"] or ran["select"]:
        changed = {"up": "rose", "down": "fell"}.get(ran["select"], "changed")
        parts = [f"are listed in {ran.files('genes')}"] if ran["genes"] else []
        parts += [f"{changed} at q < {SIGNIFICANT} in a moderated t-test"] if ran["select"] else []
        yield f"Only the genes that {joined(parts)} were analysed, with the others as the background."
    if found := ran.noted(r"left unexplained by the (\d+ covariates?)"):
        yield f"Regulators were tested on what {found[1]} of the genes left unexplained."


def _comparison(ran: Ran, design: Design) -> Iterator[str]:
    contrasts = f" The contrasts were {joined(ran['contrast'])}." if ran["contrast"] else ""
    adjusted = f", adjusted for {joined(design.traits)}" if design.traits else ""
    if not design.is_results:
        yield f"The design compared {listed(design.titles.values(), 12, '; ')}{adjusted}.{contrasts}"
    if design.has_replicates:
        yield (
            "Each gene was fitted by a linear model with a moderated variance (Smyth 2004) and scaled by its noise, "
            "and one ridge regression on all regulators gave their activities in each sample. A difference in activity "
            "was tested against its variance between replicates, which allows for correlation among the targets (Wu "
            "and Smyth 2012), plus the variance that a chance set of genes would show."
        )
    else:
        yield (
            "One ridge regression of the genes' changes on all regulators gave their differences in activity. For lack "
            "of replicates, these were tested only against chance sets of genes."
        )
    yield (
        f"Regulators were called active at a Benjamini-Hochberg q-value below {SIGNIFICANT} within each comparison, "
        "weighted by the size of the regulon (Genovese et al. 2006)."
    )
    if design.has_replicates:
        yield "A call's stability is the share of the tests that kept it when one replicate or donor was left out."
    if len(ran.table("differences")) > len(design.ranked):
        yield "The conditions were compared with each other by the same test."
    yield (
        "A gene's probability of being a target came from a mixture model of its change and its binding, times the "
        "probability that the regulator responds; genes from 0.5 were called targets."
    )


def _variation(ran: Ran, design: Design) -> Iterator[str]:
    if design.traits:
        yield f"The effects of {joined(design.traits)} were removed from each gene by a linear model."
    if "is_control" in design.samples and design.samples["is_control"].any():
        yield "Each sample was taken relative to the mean of its controls."
    each = ", in each condition on its own" * (len(design.titles) > 1)
    if design.is_published:
        yield (
            f"Regulators and their targets were found by multilevel support vector regression as published (Chen et "
            f"al. 2010){each}, on clusters from self-organising maps, against {ran['permutations']:,} random gene "
            "sets. These p-values do not control the rate of false discoveries."
        )
    else:
        yield (
            f"Regulators whose activity varies across the samples were found by multilevel support vector regression "
            f"(after Chen et al. 2010){each}. Each one's binding was fitted to expression within ever finer clusters "
            f"of genes, and compared with {ran['permutations']:,} permutations of its binding, or fewer if it was "
            "plainly inactive."
        )
        if "direction" in design.ranked:
            yield "Small p-values came from a generalised Pareto tail (Knijnenburg et al. 2009)."
        else:
            yield "Regulators with small p-values were given further permutations."
        yield (
            f"Regulators with a Benjamini-Hochberg q-value below {SIGNIFICANT} were called active. Bound genes voted "
            "for the genes expressed like them, and genes with a resulting probability of at least 0.5 were called "
            "targets."
        )
    yield "Activities in each sample came from one ridge regression on all regulators."
    if ran.made("differences"):
        is_unreplicated = any("only against chance sets" in finding for finding in ran.record["findings"])
        against = "only against" if is_unreplicated else "against replicate noise and"
        yield f"Their differences between conditions were tested {against} chance sets of genes."


def paragraph(ran: Ran) -> Iterator[str]:
    if not (design := ran.study.design):
        return
    yield from _inputs(ran, design)
    yield from _comparison(ran, design) if design.is_compared else _variation(ran, design)
    if len(design.leading) < len(design.ranked):
        yield "A regulator was grouped with a stronger one that explains its targets' response."
    if is_searched := ran.made("cooperation") and len(ran.table("cooperation")) > 0:
        yield (
            f"Sets of up to {ran['max_set_size']} regulators whose shared targets depart from the sum of their effects "
            "were found by a forward search, and tested by permutation."
        )
    if ran.made("cell_groups"):
        yield cells.each_cell()
    if is_searched or not design.is_compared or ran.made("cell_groups"):
        yield ran.seed()
