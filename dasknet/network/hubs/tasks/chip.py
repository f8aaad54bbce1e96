"""From ChIP-seq to candidate edges: peaks, the genes near them, and the hubs under them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dasknet.binding.factors import Factor
from dasknet.binding.potential import contacts
from dasknet.binding.tasks.links import link_peaks
from dasknet.engine.run import Run
from dasknet.errors import InputError, listed, suggestion
from dasknet.guards.notes import note
from dasknet.motifs.tasks.reading import Motifs, load_annotation, load_motifs
from dasknet.network.course.tasks import TimeCourse
from dasknet.network.hubs import sites
from dasknet.network.hubs.candidates import Candidates
from dasknet.network.hubs.families import named_by
from dasknet.network.hubs.sites import OPEN_CHROMATIN
from dasknet.network.hubs.tasks.chromatin import motifs_of_peaks, read_motif_columns
from dasknet.network.hubs.tasks.motifs import check_names, find_hubs
from dasknet.numerics.arrays import Flags
from dasknet.peaks import stage as peaks_stage
from dasknet.readers.chip.sheet import ChipSample, read_chip_sheet
from dasknet.readers.genes.identifiers import match_genes, positions
from dasknet.readers.genes.symbols import aliases_in
from dasknet.settings.network import NetworkSettings
from dasknet.settings.peaks import PeaksSettings
from dasknet.store.records import Stored
from dasknet.store.results import Result


def from_chip(run: Run, settings: NetworkSettings, course: TimeCourse) -> tuple[Candidates, Result]:
    assert settings.annotation
    genes = run.load(load_annotation(settings.annotation)).read().genes
    genes["row"] = _expression_rows(genes, course, settings)
    motifs = run.load(load_motifs(settings.motifs)) if settings.motifs else None
    sheet = read_chip_sheet(settings.chip) if settings.chip else []
    _check_one_course(sheet, settings)
    root = _root(settings, sheet, course, genes, motifs)
    if motifs:
        check_names(motifs, settings)
    marked = read_motif_columns(settings) if root == OPEN_CHROMATIN and not motifs else None
    shared = {name: getattr(settings, name) for name in ("chip", "peak_matrix", "library_sizes", "chrom_sizes", "seed")}
    called = run.include("peaks", peaks_stage.analyse, PeaksSettings.parse(shared))
    peaks, times = called.tables["consensus_peaks"], course.profiles.points.times
    factors = _factors(called, root, settings, course)
    source, has_sizes = settings.chip or settings.peak_matrix, bool(settings.genome or settings.chrom_sizes)
    links = link_peaks(peaks, genes, len(course.genes), source, settings.annotation, has_sizes=has_sizes)

    held: dict[str, Flags] = {} if marked is None else motifs_of_peaks(marked, peaks)
    result, is_published = Result(), settings.method == "published"
    if settings.genome and motifs:
        held, result = find_hubs(run, settings, settings.genome, motifs, peaks, genes, factors, _levels(course, genes))
    located = sites.under_root(factors, held, is_published)
    if root == OPEN_CHROMATIN:
        if not held:
            raise InputError(f"{source}: no motif is enriched in the regions that change. Name some with --add-hubs.")
        located |= sites.in_open_chromatin(factors[root], {hub: held[hub] for hub in held if hub not in factors})
        del located[root]
    covered = _covered(genes, links, settings)
    if not is_published:
        means, points, links = course.profiles.means[covered], course.profiles.points, contacts(links)
        links = links.power(sites.steepness(links[covered], located.values(), means, points))
    candidates = sites.candidates_of(links, located, times)

    assert candidates.bound is not None
    assert candidates.is_measured is not None
    result.tables["hub_targets"] = sites.hub_targets(candidates.bound, candidates.is_measured, list(located), times)
    shared_by_times = [
        sites.overlaps({"peaks": factors[root].present}, factors[root].times),
        sites.overlaps({"genes": candidates.bound.any(axis=2)}, times),
        result.tables.get("overlaps"),
    ]
    result.tables["overlaps"] = pd.concat(shared_by_times, ignore_index=True)
    second = sites.second_layer(links, factors[root], held.get(root), times) if settings.root else None
    aliases = list(zip(genes["id"], genes["name"], strict=True))
    return replace(candidates, aliases=aliases, covered=covered, second_layer=second), result


def _levels(course: TimeCourse, genes: pd.DataFrame) -> pd.Series:
    """Each gene's mean expression, under its name in the matrix and under its symbol."""
    levels = pd.Series(course.profiles.means.mean(axis=1), course.genes)
    symbols = genes[genes["row"] >= 0].drop_duplicates("name")
    return levels.combine_first(pd.Series(levels.to_numpy()[symbols["row"]], symbols["name"]))


def _covered(genes: pd.DataFrame, links: csr_array, settings: NetworkSettings) -> Flags:
    """The genes on chromosomes that have peaks. Any other is not known to be unbound, and is no fit comparison."""
    placed = genes[genes["row"] >= 0]
    has_peak = np.diff(links.indptr)[placed["row"]] > 0
    # A gene with a copy elsewhere must not vouch for that chromosome.
    is_unique = placed.groupby("row")["chrom"].transform("nunique") == 1
    covered: Flags = np.diff(links.indptr) > 0
    covered[placed["row"][placed["chrom"].isin(placed["chrom"][has_peak & is_unique])]] = True
    if (left := placed["row"].nunique() - covered.sum()) > covered.sum() / 10:
        note(f"{left:,} genes are on chromosomes without a peak in {settings.chip or settings.peak_matrix}.")
    return covered


def _expression_rows(genes: pd.DataFrame, course: TimeCourse, settings: NetworkSettings) -> pd.Series:
    """Each annotated gene's row of the expression matrix, or -1, by whichever of name and identifier matches more."""
    measured, aliases = course.genes, aliases_in(course.gene_names)
    key = max(("name", "id"), key=lambda key: (positions(genes[key].unique(), measured, aliases) >= 0).sum())
    names = genes[key].unique()
    rows = match_genes(names, measured, settings.annotation, settings.expression, aliases)
    if unplaced := len(measured) - (rows >= 0).sum():
        note(f"{unplaced:,} genes of {settings.expression} are not in {settings.annotation}, and get no edges.")
    return genes[key].map(pd.Series(rows, names))


def _check_one_course(sheet: list[ChipSample], settings: NetworkSettings) -> None:
    """The samples of a factor and time are averaged, which would blend two conditions."""
    conditions: dict[tuple[str | None, float], str] = {}
    for sample in (sample for sample in sheet if sample.condition):
        first = conditions.setdefault((sample.factor, np.nan_to_num(sample.time)), str(sample.condition))
        if first != sample.condition:
            raise InputError(
                f"{settings.chip}: {sample.name} is of the condition {sample.condition}, and another sample of its "
                f"factor and time is of {first}. A network takes one course of binding: keep the rows of one "
                "condition, or drop the column if they are replicates."
            )


def _root(
    settings: NetworkSettings,
    sheet: list[ChipSample],
    course: TimeCourse,
    genes: pd.DataFrame,
    motifs: Stored[Motifs] | None,
) -> str:
    """The root as the data spell it, or what takes its place. This runs before any reads are read."""
    root = str(settings.root)
    factors = [sample.factor for sample in sheet] or [None]
    named = sorted({factor for factor in factors if factor})
    if not settings.root:
        if None not in factors and len(named) > 1 and motifs:
            raise InputError(f"{settings.chip} has the factors {listed(named)}. Say with --root whose peaks to scan.")
        return OPEN_CHROMATIN if None in factors else named[0]
    if None not in factors and positions([root], named)[0] < 0:
        raise InputError(f"{settings.chip} has no sample of the root {root}. Its factors are {listed(named)}.")
    known = [*course.genes, *genes["name"].unique(), *genes["id"].unique(), *named]
    if (found := positions([root], known := list(dict.fromkeys(known)))[0]) >= 0:
        return str(known[found])
    if motifs and len(named_by(motifs.read().motifs, root)):
        return root
    raise InputError(
        f"The root {root} is nowhere in the data: it is no gene of {settings.expression} or {settings.annotation}, "
        f"and no motif or ChIP factor. Give its gene's name.{suggestion(root.upper(), known)}"
    )


def _factors(called: Result, root: str, settings: NetworkSettings, course: TimeCourse) -> dict[str, Factor]:
    """Each factor with any peak, the root first."""
    samples, source = called.tables["chip_samples"], settings.chip or settings.peak_matrix
    times = course.profiles.points.times
    # Without a unit on one side, times are comparable only if they are the same numbers.
    if samples.attrs["minutes"] != course.in_minutes and not samples["time"].dropna().isin([0, *times]).all():
        raise InputError(
            f"Only one of {source} and {settings.samples} gives its times a unit. Write both like 45min or 3h."
        )
    name = samples["factor"].fillna(root)
    name = name.mask(name.str.casefold().isin([root.casefold(), str(settings.root).casefold()]), root)
    factors = {}
    for factor in [root, *sorted(set(name) - {root})]:
        own = samples[name == factor]
        strength, present = (called.matrices[key][own["sample"]].to_numpy() for key in ("peak_matrix", "peak_presence"))
        binding = Factor.of(strength, present, own["time"].to_numpy())
        if not binding.present.any():
            if factor == root:
                raise InputError(f"{source}: {root} has no peaks at any time, so it has no targets.")
            note(f"Left out {factor}, which has no peaks.")
            continue
        if len(binding.times) > 1 and (binding.times[-1] <= times[0] or binding.times[0] >= times[-1]):
            raise InputError(
                f"{source}: the times of {factor} ({binding.times[0]:g} to {binding.times[-1]:g}) lie outside those of "
                f"{settings.samples} ({times[0]:g} to {times[-1]:g}). Count both from the same start."
            )
        if factor == OPEN_CHROMATIN:
            binding = sites.changing(binding) if binding.changes else binding
        if not binding.changes:
            note(f"The ChIP-seq of {factor} shows no change over time, so its course is read from its targets.")
        factors[factor] = binding
    return factors
