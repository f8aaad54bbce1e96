"""The methods of `enrich` and `survival`."""

from collections.abc import Iterator

from dasknet.errors import counted
from dasknet.report.methods.record import Ran, joined


def _tested(ran: Ran) -> str:
    return f"each gene list of {ran.files('signatures')}" if ran["signatures"] else "each module"


def enrichment(ran: Ran) -> Iterator[str]:
    background = "the genes that the study tested" if ran.record["reads"].get("tested_genes") else "all the sets' genes"
    sizes = f"{ran['min_size']} to {ran['max_size']:,}" if ran["max_size"] else f"at least {ran['min_size']}"
    yield (
        f"The gene sets of {ran.files('gene_sets')} with {sizes} genes were tested for over-representation in "
        f"{_tested(ran)}, with the hypergeometric test, at a Benjamini-Hochberg false discovery rate of {ran['fdr']:g} "
        f"within each. The background was {ran.files('background') if ran['background'] else background}."
    )
    if ran["ontology"]:
        part = f", and only {ran['namespace']} was tested" if ran["namespace"] else ""
        yield f"Each term of {ran.files('ontology')} took the genes of the terms below it{part}."
    yield "The enrichment score (after Chen et al. 2010) is -log10 of the smallest q-value."
    if ran.made("enrichment_changes") and len(ran.table("enrichment_changes")):
        yield "A gene set's share of a module was compared between successive times with Fisher's exact test."


def survival(ran: Ran) -> Iterator[str]:
    if (rows := ran.table("survival")).empty:
        yield "There was no module to test against survival."
        return
    first, events = rows.iloc[0], f" ({joined(ran['event_values'])})" if ran["event_values"] else ""
    yield (
        f"The {first['cohort']} cohort had {counted(first['n_patients'], 'patient')} and "
        f"{counted(first['n_events'], 'event')}, with the endpoint {ran['event_column']}{events} and the follow-up "
        f"{ran['time_column']}."
    )
    yield from ran.preparation()
    if rows["p_value"].isna().all():
        yield "No signature could be tested in it."
        return
    adjusted = f", adjusted for {joined(ran['covariates'])}" if ran["covariates"] else ""
    yield (
        f"Patients were put into {ran['groups']} groups by k-means on the genes of {_tested(ran)} (after Tang et al. "
        f"2012), if the cohort had at least {ran['min_genes']} of them. The groups' log-rank statistic was compared "
        f"with those of {ran['random_signatures']:,} random signatures of like size. Hazard ratios are from Cox models "
        f"of the signature's first principal component{adjusted}."
    )
    yield ran.seed()
