"""The time-varying network: peaks lead to hubs and their targets, and expression to each edge's sign and strength."""

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.network.hubs.targets import Candidates
from dasknet.network.patterns.structure import IMPROBABLE
from dasknet.network.summary import Network
from dasknet.network.tasks import drivers, dynamics, inputs
from dasknet.network.tasks.inputs import TimeCourse
from dasknet.numerics.arrays import Integers
from dasknet.readers.genes.identifiers import positions
from dasknet.settings.network import NetworkSettings
from dasknet.store.results import Result


def analyse(run: Run, settings: NetworkSettings) -> Result:
    course, result = inputs.read_time_course(run, settings), Result()
    profiles, points = course.profiles, course.profiles.points
    if settings.has_chip:
        from dasknet.network.tasks.chip import from_chip  # Interval and motif code takes a while to import.

        candidates, result = from_chip(run, settings, course)
    elif settings.binding:
        candidates = inputs.from_binding(settings, settings.binding, course.genes)
    else:
        candidates = inputs.from_expression(settings, course)
    root = settings.root and inputs.find_root(settings.root, candidates.regulators, "the regulators")
    candidates, own_gene = _usable(candidates, course, settings, root)

    least = min(settings.min_probability, IMPROBABLE)
    if settings.method == "published":
        courses = profiles.means[own_gene]
        fitted = dynamics.fit_published(run, profiles, candidates, courses, settings.rates, least)
    else:
        if settings.has_chip or settings.binding:
            driving = drivers.of_binding(run, candidates, profiles, settings.rates)
        else:
            driving = drivers.of_mrna(profiles.means[own_gene], points, settings.rates)
        courses = driving.shared.mean(axis=0)
        fitted = dynamics.fit_calibrated(
            run, course.genes, profiles, candidates, driving, own_gene, settings.rates, least, settings.seed
        )

    levels, names = points.by_time(profiles.means), candidates.regulators
    network = Network(
        fitted, points.times, names, course.genes, own_gene, levels, settings.min_probability, root,
        candidates.second_layer,
    )  # fmt: skip
    result.tables |= network.tables(settings.seed)
    result.findings = network.findings(result.tables, " min" if course.in_minutes else "") + result.findings
    result.details["tested_genes"] = pd.DataFrame({"analysis": "network", "gene": course.genes})
    result.details["network_root"] = pd.DataFrame({"root": [names[network.root]], "in_minutes": course.in_minutes})
    result.details["hub_courses"] = pd.DataFrame(
        {
            "hub": np.repeat(names, len(points.times)),
            "time": np.tile(points.times, len(names)),
            "expression": np.where(own_gene[:, None] >= 0, levels[own_gene], np.nan).ravel(),
            "activity": points.by_time(courses).ravel(),
        }
    )
    return result


def _usable(
    candidates: Candidates, course: TimeCourse, settings: NetworkSettings, root: str | None
) -> tuple[Candidates, Integers]:
    """The regulators that can be fitted, and each one's position among the genes, or -1."""
    names = np.array(candidates.regulators, object)
    own_gene = positions(names, course.genes, candidates.aliases)
    faults = {"no bound gene": ~candidates.binding.any(axis=0)}
    if settings.method == "published":
        faults["no mRNA, which --method published needs,"] = own_gene < 0
    kept = np.ones(len(names), bool)
    for fault, has_it in faults.items():
        kept &= ~has_it
        if root in names[has_it] or not kept.any():
            raise InputError(f"There is {fault} in {settings.expression} for {root or 'any regulator'}.")
        if has_it.any():
            note(
                f"Left out {has_it.sum():,} regulators with {fault} in {settings.expression}: {listed(names[has_it])}."
            )
    return candidates.only(kept), own_gene[kept]
