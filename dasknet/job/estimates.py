"""Rough costs of a job's analyses, from the sizes of their inputs and the costs that their tasks declare."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dasknet.analyses import ANALYSES
from dasknet.engine.cost import Estimate
from dasknet.engine.order import Step
from dasknet.guards.notes import listening
from dasknet.job.feeds import expression_of
from dasknet.job.file import Job
from dasknet.motifs.tasks.costs import scanned
from dasknet.readers.chip.sheet import read_chip_sheet
from dasknet.readers.expression.samples import read_samples
from dasknet.readers.sequence.motifs import read_motifs
from dasknet.readers.sets.binding import read_binding


def _modules(settings: Any) -> Estimate:
    expression = expression_of(settings)
    genes, samples = expression.shape
    conditions = read_samples(settings.samples, expression.columns)["condition"].nunique()
    if settings.binding:
        bound = np.diff(read_binding(settings.binding[0], settings.binding_scale, expression.index).weights.indptr)
    elif settings.chip:
        bound = np.full(len({sample.factor for sample in read_chip_sheet(settings.chip)}), genes / 2)
    else:
        annotated, bases = scanned(settings)
        share = 1 - np.exp(-2 * settings.motif_p_value * bases / annotated)
        bound = np.full(len(read_motifs(settings.motifs)), share * genes)
    permuted = float((np.minimum(bound, 1500) + 50).sum()) * (settings.permutations + 500)
    cells, pairs, voters = genes * samples, genes * len(bound), np.minimum(bound, 2000.0)
    products = genes**2 * (min(samples / conditions, 256) + 150)
    weighed, votes = float(np.square(voters).sum()), genes * float(voters.sum())
    tasks = 30 + permuted / 4.5e6 + 2 * max(products / 6e10, votes / 6e9) + weighed / 2e8 + 2 * pairs / 3e6
    voting = 4e-11 * products + 1e-8 * weighed + 2e-10 * votes + 3e-7 * pairs
    seconds = 1.3e-7 * permuted + voting + 2.5e-4 * genes + 3e-3 * len(bound)
    serial = 1 + 2e-7 * cells + 1e-5 * genes * conditions
    task_bytes = 3e8 + 12 * cells / conditions
    return Estimate(
        int(conditions * tasks), conditions * seconds + 3e-7 * cells, task_bytes, serial, 20 * cells + 2 * pairs
    )


def estimates(job: Job, steps: Sequence[Step]) -> dict[str, Estimate]:
    """The cost of each step from scratch, with that of any analysis which it includes and no other step feeds it."""
    found = {}
    with listening(lambda _: None):
        for section, step in zip(job.sections, steps, strict=True):
            settings: Any = step.settings
            kinds = [section.kind]
            if not step.after and section.kind == "modules" and not settings.binding:
                kinds.append("binding")
            if not step.after and section.kind == "network" and settings.has_chip:
                kinds.append("peaks")
            own = (_modules if kind == "modules" else ANALYSES[kind].estimate for kind in kinds)
            found[step.name] = sum((estimate(settings) for estimate in own), Estimate())
    return found
