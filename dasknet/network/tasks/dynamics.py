"""Fitting the model: learn the prior on a sample of genes, then find every bound gene's edges."""

from dataclasses import asdict, fields
from functools import lru_cache

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import Output, task
from dasknet.network.hubs.targets import Candidates
from dasknet.network.model import published
from dasknet.network.model.course import Points
from dasknet.network.model.dynamics import Edges, Genes, Posterior
from dasknet.network.model.kinetics import Kinetics, half_lives
from dasknet.network.model.priors import Evidence, Prior, segments, strata
from dasknet.network.model.replicates import Profiles
from dasknet.network.tasks.drivers import Drivers
from dasknet.numerics.arrays import Array, Flags, Floats, Integers, blocks
from dasknet.numerics.streams import stream, stream_key
from dasknet.store.bundle import Bundle, joined

ROUNDS = 2
PILOT_SWEEPS = 30
SWEEPS = 100
MOST_SWEEPS = 3000
OWN_GENES_WORK = 12_000_000
"""The regulators' own genes share this much work, up to `MOST_SWEEPS` each: patterns rest on their edges."""
FEWEST_PILOT_GENES = 600
"""Of bound genes, and as many unbound ones. Where genes are cheap to fit, the pilot takes more."""
_PILOT_WORK = 400_000
TASK_WORK = 6_000_000
"""The size of a task, which changes no result."""
_DIMENSIONS = {
    "means": ("gene", "point"),
    "squares": ("gene",),
    "df": ("gene",),
    "stratum": ("gene",),
    "keys": ("gene",),
    "binding": ("gene", "regulator"),
    "bound": ("gene", "time", "regulator"),
    "shared": ("fold", "regulator", "point"),
    "own": ("gene", "factor", "point"),
    "rates": ("gene", "point"),
    "mrna": ("regulator", "point"),
}


def _points(model: Bundle) -> Points:
    return Points(*map(np.array, model.value("points")))


@lru_cache(maxsize=1)
def _kinetics(model: Bundle) -> Kinetics:
    return Kinetics.of(_points(model), model.value("are_rates"))


def _bound(model: Bundle, rows: Integers, binding: Floats) -> Flags:
    if "bound" in model:
        return model.array("bound", rows)
    return np.repeat(binding[:, None] != 0, len(_points(model).times), axis=1)


def _sample(model: Bundle, rows: Integers, prior: Prior, sweeps: int) -> tuple[Posterior, Flags]:
    """`rows` are genes of one fold."""
    points, binding, shared = _points(model), model.array("binding", rows), model.array("shared")
    bound = _bound(model, rows, binding)
    drivers = shared[rows[0] % len(shared)].T[None]
    if "bound" in model:
        drivers = drivers * (bound[:, points.moment] | (binding == 0)[:, None])
    if "own" in model:
        drivers[:, :, model.value("measured")] = model.array("own", rows).mT
    means, squares, df, stratum = (model.array(name, rows) for name in ("means", "squares", "df", "stratum"))
    genes = Genes(means, squares, df, drivers, binding, stratum)
    segment, keys = segments(len(points.times)), model.array("keys", rows)
    return Posterior.sample(genes, _kinetics(model), prior, segment, points.moment, sweeps, keys), bound


def _listed(edges: Edges, rows: Integers, bound: Flags, least: float) -> Output:
    gene, time, regulator = where = np.nonzero(bound & (edges.probability >= least))
    values = np.column_stack([getattr(edges, column.name)[where] for column in fields(Edges)])
    return {"places": np.column_stack([time, regulator, rows[gene]]).astype(np.int32), "values": values.astype("f4")}


@task(
    "Learning the prior", chances=("gene", "component", "regulator"), shapes=("gene", "shape"), cells=("gene", "cell")
)
def gather_evidence(model: Bundle, rows: Integers, prior: Prior) -> Output:
    return asdict(_sample(model, rows, prior, PILOT_SWEEPS)[0].evidence())


@task("Updating the prior")
def update_prior(model: Bundle, rows: Integers, prior: Prior, parts: list[Bundle]) -> Output:
    evidence = Evidence(*(joined(parts, field.name) for field in fields(Evidence)))
    return {
        "prior": [
            values.tolist()
            for values in asdict(
                prior.updated(evidence, model.array("binding", rows), model.array("stratum", rows))
            ).values()
        ]
    }


@task("Inferring edges", places=("edge", "axis"), values=("edge", "measure"))
def infer_edges(model: Bundle, rows: Integers, prior: Prior, sweeps: int, least: float) -> Output:
    posterior, bound = _sample(model, rows, prior, sweeps)
    return _listed(posterior.edges(), rows, bound, least)


@task("Inferring edges", places=("edge", "axis"), values=("edge", "measure"))
def conjugate_edges(model: Bundle, rows: Integers, least: float) -> Output:
    bound = _bound(model, rows, model.array("binding", rows))
    rates, mrna, noise = model.array("rates", rows), model.array("mrna"), np.array(model.value("noise"))
    return _listed(published.conjugate_edges(rates, mrna, bound, noise, _points(model)), rows, bound, least)


def _store(run: Run, points: Points, candidates: Candidates, **items: object) -> Bundle:
    items = {name: item for name, item in (items | {"bound": candidates.bound}).items() if item is not None}
    layout = [values.tolist() for values in (points.course, points.time, points.weight)]
    return run.put("model", {"points": layout, **items}, **_DIMENSIONS)


def _batches(rows: Integers, folds: int, size: int) -> list[Integers]:
    by_fold = (rows[rows % folds == fold] for fold in range(folds))
    return [own[block] for own in by_fold for block in blocks(len(own), min(size, len(rows) // 2 + 1))]


def _table(parts: list[Bundle]) -> pd.DataFrame:
    """Edges by the positions of their time, source and target, in that order."""
    places, values = (joined(parts, name) for name in ("places", "values"))
    order = np.lexsort(places.T[::-1])
    names = ["time", "source", "target", *(column.name for column in fields(Edges))]
    columns: list[Array] = [column[order] for column in (*places.T, *values.T)]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def fit_calibrated(
    run: Run,
    genes: pd.Index,
    profiles: Profiles,
    candidates: Candidates,
    drivers: Drivers,
    own_genes: Integers,
    rates: bool,
    least: float,
    seed: int,
) -> pd.DataFrame:
    """The edges with a probability of at least `least`. `own_genes` are the regulators', or -1."""
    points, is_bound = profiles.points, candidates.binding.any(axis=1)
    means = profiles.means - profiles.means.mean(axis=1, keepdims=True)
    binding = candidates.relative_binding
    items = {"means": means, "squares": profiles.squares, "df": profiles.df, "binding": binding, "are_rates": rates}
    items["keys"] = np.array([stream_key(seed, "dynamics", gene) for gene in genes])
    model = _store(run, points, candidates, **items, **vars(drivers), stratum=strata(profiles.means.mean(axis=1)))

    # A sweep costs about this many tenths of a microsecond.
    work = 80 + len(candidates.regulators) * (3 + len(points.time) // 70) + len(points.time) ** 2 // 100
    folds, random = len(drivers.shared), stream(seed, "pilot")
    count = max(FEWEST_PILOT_GENES, _PILOT_WORK // work)
    pilot = np.concatenate([random.permutation(np.flatnonzero(own))[:count] for own in (is_bound, ~is_bound)])
    batches = _batches(np.sort(pilot), folds, TASK_WORK // (work * PILOT_SWEEPS))
    decays = len(half_lives(points, rates))
    prior = Prior.initial(means, binding, segments(len(points.times))[-1] + 1, decays)
    for _ in range(ROUNDS):
        parts = run.map(gather_evidence, [(model, rows, prior) for rows in batches])
        prior = Prior(
            *map(np.array, run.one(update_prior, model, np.concatenate(batches), prior, parts).value("prior"))
        )
    is_own = is_bound & np.isin(np.arange(len(is_bound)), own_genes)
    longer = int(np.clip(OWN_GENES_WORK // (work * max(int(is_own.sum()), 1)), SWEEPS, MOST_SWEEPS))
    calls = [
        (model, rows, prior, sweeps, least)
        for group, sweeps in ((is_own, longer), (is_bound & ~is_own, SWEEPS))
        for rows in _batches(np.flatnonzero(group), folds, TASK_WORK // (work * sweeps))
    ]
    return _table(run.map(infer_edges, calls))


def fit_published(
    run: Run, profiles: Profiles, candidates: Candidates, mrna: Floats, rates: bool, least: float
) -> pd.DataFrame:
    """The paper's edges, with strengths over the largest at their time."""
    points, means = profiles.points, profiles.means
    change = points.from_start(means) if rates else published.transcription_rates(means, points)
    noise = np.maximum(points.by_time((change**2).mean(axis=0)), 1e-12).tolist()
    model = _store(run, points, candidates, rates=change, mrna=mrna, noise=noise, binding=candidates.binding != 0)
    size = TASK_WORK // (len(points.time) * len(candidates.regulators))
    batches = _batches(np.flatnonzero(candidates.binding.any(axis=1)), 1, size)
    edges = _table(run.map(conjugate_edges, [(model, rows, least) for rows in batches]))
    largest = edges["weight"].abs().groupby(edges["time"]).transform("max").clip(lower=1e-30)
    return edges.assign(**{name: (edges[name] / largest).clip(-1, 1) for name in ("weight", "lower", "upper")})
