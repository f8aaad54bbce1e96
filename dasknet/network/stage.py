"""The time-varying network (Tang et al. 2012).

time course -> hubs and the genes that they bind -> activities -> edges -> patterns and core modules
"""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.network.course.tasks import read_time_course
from dasknet.network.hubs.tasks.choosing import find_candidates
from dasknet.network.model.activities import Activities
from dasknet.network.model.genes import Genes
from dasknet.network.model.tasks import activities
from dasknet.network.model.tasks.edges import Model, fit_calibrated
from dasknet.network.model.tasks.published import fit_published
from dasknet.network.patterns.tables import Nodes
from dasknet.network.patterns.tasks import summarise
from dasknet.settings.network import NetworkSettings
from dasknet.store.results import Result


def analyse(run: Run, settings: NetworkSettings) -> Result:
    course = read_time_course(run, settings)
    candidates, result = find_candidates(run, settings, course)
    profiles, points, own_gene = course.profiles, course.profiles.points, candidates.own_gene
    has_binding, least = bool(settings.has_chip or settings.binding), settings.min_probability
    nodes = Nodes(
        points.times, candidates.regulators, course.genes, own_gene, points.by_time(profiles.means),
        candidates.second_layer, candidates.root, candidates.binding != 0 if has_binding else None,
        candidates.is_measured,
    )  # fmt: skip

    if is_published := settings.method == "published":
        mrna = Activities.known(profiles.means[own_gene])
        edges = fit_published(run, profiles, candidates, run.put(mrna), settings.rates)
    else:
        genes = Genes.of(course.genes, profiles, candidates, settings.rates, settings.seed)
        estimate = activities.from_binding if has_binding else activities.from_mrna
        folds = estimate(run, genes, candidates, points, settings.rates)
        model = Model(points, settings.rates, len(candidates.regulators))
        edges = fit_calibrated(run, genes, candidates, folds, model, least, settings.seed)
    unit = " min" if course.in_minutes else ""
    summary = run.submit(summarise(edges, run.put(nodes), is_published, least, unit, settings.seed))

    found = summary.read()
    shown = mrna.values if is_published else genes.typical_activities(np.mean([f.read().values for f in folds], axis=0))
    result.tables |= found.tables._asdict()
    if len(course.gene_names):
        result.tables["gene_names"] = course.gene_names
    result.findings = found.findings + result.findings
    result.details["tested_genes"] = pd.DataFrame({"analysis": "network", "gene": course.genes})
    result.details["network_root"] = pd.DataFrame({"root": [found.root], "in_minutes": course.in_minutes})
    result.details["hub_courses"] = nodes.courses(points.by_time(shown))
    return result
