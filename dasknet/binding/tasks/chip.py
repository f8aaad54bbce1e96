"""Binding from ChIP-seq alone: the factors' peaks, their heights over replicates, and the genes near them."""

from collections.abc import Sequence

import pandas as pd

from dasknet.binding.factors import Factor
from dasknet.binding.potential import changed_shares, contacts, gene_density, potentials
from dasknet.binding.tasks.links import link_peaks
from dasknet.engine.run import Run
from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.motifs.regions import main_starts, regulatory_reach
from dasknet.motifs.tasks.reading import load_annotation
from dasknet.numerics.arrays import Floats
from dasknet.peaks import stage as peaks_stage
from dasknet.readers.chip.sheet import ChipSample, read_chip_sheet
from dasknet.settings.binding import BindingSettings
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source
from dasknet.store.results import Result

MOST_DESCRIBED = 5


def from_chip(run: Run, settings: BindingSettings, sheet: Source) -> Result:
    assert settings.annotation
    factors = _by_factor(read_chip_sheet(sheet), sheet)
    annotated, key = run.load(load_annotation(settings.annotation)).read().genes, settings.gene_key
    calling = {"chip": sheet, "reference": settings.chip_reference, "chrom_sizes": settings.chrom_sizes}
    called = run.include("peaks", peaks_stage.analyse, PeaksSettings.parse(calling | {"seed": settings.seed}))
    heights = {factor: _heights(called, own) for factor, own in factors.items()}
    heights = _with_peaks(heights, "that half of the replicates share", sheet)
    if settings.chip_reference:
        heights = _with_peaks(_changes(heights, called, settings.chip_reference), "that changes", sheet)

    genes = main_starts(annotated, key)
    genes = genes.assign(gene=genes[key])[["gene", "id", "name", "chrom", "start", "end", "strand", "tss"]]
    annotated["row"] = pd.Index(genes["gene"]).get_indexer(annotated[key])
    peaks, reach = called.tables["consensus_peaks"], settings.max_distance or regulatory_reach(annotated)
    has_sizes = settings.chrom_sizes is not None
    links = link_peaks(peaks, annotated, len(genes), sheet, settings.annotation, has_sizes=has_sizes, reach=reach)
    binding = potentials(contacts(links), heights, genes["gene"], peaks["peak"])
    summary = pd.DataFrame(
        {
            "factor": list(heights),
            "n_samples": [len(factors[factor]) for factor in heights],
            "n_peaks": [int((own > 0).sum()) for own in heights.values()],
            "n_targets": binding["source"].value_counts(sort=False).to_numpy(),
        }
    )
    return Result(
        tables={"binding": binding, "chip_factors": summary},
        details={"annotated_genes": genes, "gene_density": genes[["gene"]].join(gene_density(genes, reach))},
        findings=_findings(binding, summary, reach, "peaks that change" if settings.chip_reference else "peaks"),
    )


def _by_factor(samples: Sequence[ChipSample], sheet: Source) -> dict[str, list[ChipSample]]:
    if unnamed := [sample.name for sample in samples if not sample.factor]:
        raise InputError(
            f"{sheet} does not say which factor was pulled down in {listed(unnamed)}. "
            "Give its gene's name, such as ESR1, in a column called factor."
        )
    names = sorted({str(sample.factor) for sample in samples})
    return {name: [sample for sample in samples if sample.factor == name] for name in names}


def _heights(called: Result, samples: Sequence[ChipSample]) -> Floats:
    """Each consensus peak's mean height over replicates, at the condition and time at which that is highest."""
    names = [sample.name for sample in samples]
    groups = pd.factorize(pd.Series([f"{sample.condition} {sample.time}" for sample in samples]))[0]
    strength, present = (called.matrices[name][names].to_numpy() for name in ("peak_matrix", "peak_presence"))
    return Factor.of(strength, present, groups).height


def _changes(heights: dict[str, Floats], called: Result, reference: str) -> dict[str, Floats]:
    tested = called.tables["peak_differences"]
    tested, peaks = tested[tested["reference"] == reference], called.tables["consensus_peaks"]["peak"]
    return {factor: own * changed_shares(tested[tested["factor"] == factor], peaks) for factor, own in heights.items()}


def _with_peaks(heights: dict[str, Floats], which: str, sheet: Source) -> dict[str, Floats]:
    kept = {factor: own for factor, own in heights.items() if own.any()}
    if not kept:
        raise InputError(f"{sheet}: no factor has a peak {which}, so none has a target.")
    if absent := [factor for factor in heights if factor not in kept]:
        note(f"Left out {listed(absent)}, with no peak {which}.")
    return kept


def _findings(binding: pd.DataFrame, summary: pd.DataFrame, reach: int, kind: str) -> list[str]:
    within = f"within {reach / 1000:g} kb"
    if len(summary) > MOST_DESCRIBED:
        peaks, genes = summary[["n_peaks", "n_targets"]].median()
        return [f"The median one of {len(summary):,} factors has {peaks:,.0f} {kind}, {within} of {genes:,.0f} genes."]
    return [
        f"{row.factor} has {row.n_peaks:,} {kind}, {within} of {row.n_targets:,} genes. The most bound are "
        f"{', '.join(binding[binding['source'] == row.factor].nlargest(5, 'weight')['target']) or 'none'}."
        for row in summary.itertuples()
    ]
