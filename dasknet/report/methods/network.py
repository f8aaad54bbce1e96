"""The methods of `network`."""

from collections.abc import Iterator

from dasknet.errors import counted
from dasknet.report.methods.record import Ran


def paragraph(ran: Ran) -> Iterator[str]:
    courses, is_published = ran.table("hub_courses"), ran["method"] == "published"
    has_peaks, hubs = bool(ran["chip"] or ran["peak_matrix"]), courses["hub"].nunique()
    yield f"The time course was read from {ran.files('expression')}."
    yield from ran.preparation()
    yield "Patterns of variation that also differed between replicates, if any, were regressed out (after RUVs)."
    if has_peaks:
        regions = f"The peaks of {ran['root']}" if ran["root"] else "The regions"
        yield (
            f"{regions} were linked to the genes of {ran.files('annotation')}, with weights that fall "
            + ("exponentially with distance." if is_published else "as a power of the distance.")
        )
    elif ran["binding"]:
        yield f"Regulators' candidate targets came from {ran.files('binding')}."
    if ran.made("hubs"):
        rule = "frequency in the peaks" if is_published else "enrichment in the peaks"
        yield f"Hubs were chosen among the motif families of {ran.files('motifs')}, by their {rule}."
    network = (
        f"A signed network of {counted(hubs, 'regulator')} at each of {counted(courses['time'].nunique(), 'time')}"
    )
    if is_published:
        yield f"{network} was inferred from the regulators' mRNA with a conjugate Gaussian model (Tang et al. 2012)."
    else:
        estimated = "an activity that was estimated from its bound genes, with five-fold cross-fitting"
        course = estimated if ran["binding"] else "its mRNA"
        if has_peaks:
            course = "its measured occupancy" + f", or else {estimated}" * (hubs > 1)
        yield (
            f"{network} was inferred with a Bayesian model of first-order kinetics (after Tang et al. 2012), by Gibbs "
            f"sampling under a spike-and-slab prior that was learnt from the study. A regulator was represented by "
            f"{course}. Edges with a probability of at least {max(0.5, ran['min_probability']):g} were kept."
        )
    if hubs > 1 and ran.table("patterns")["count"].any():
        yield "Patterns among the regulators were tested against networks rewired with the same degrees."
    if cores := ran.table("core_modules")["module"].nunique():
        yield f"The lasting patterns around the root were joined into {counted(cores, 'core module')}."
    elif ran.made("modules") and len(ran.table("modules")):
        yield "There was no core module, so the root's targets at each time were taken as the modules."
    yield ran.seed()
