"""Scanning the compared peaks for motifs, and testing which motifs' peaks open or close."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.engine.cost import Cost
from dasknet.engine.run import Run
from dasknet.engine.task import task
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.motifs.tasks.reading import Motifs, Sequences, cut_regions
from dasknet.motifs.tasks.scan import Scan, scan
from dasknet.numerics.design import Design
from dasknet.numerics.normalisation import log_counts
from dasknet.peaks import motif_changes
from dasknet.peaks.differences import distinct_comparisons
from dasknet.peaks.tasks import costs
from dasknet.peaks.tasks.comparing import Compared, Comparing, Experiment
from dasknet.readers.sequence.chromosomes import on_genome
from dasknet.sources.source import Source
from dasknet.store.records import Stored


@dataclass(frozen=True)
class MotifTests:
    table: pd.DataFrame


def _testing_cost(found: Scan, _sequences: object, experiment: Stored[Experiment], *_: object) -> Cost:
    return costs.testing_motifs(sum(part.nbytes for part in found.parts) / 6, experiment.nbytes / 8)


@task("Testing motifs", _testing_cost)
def compare_motifs(
    found: Scan,
    sequences: Stored[Sequences],
    experiment: Stored[Experiment],
    compared: Stored[Compared],
    design: Design,
) -> MotifTests:
    own, windows, comparisons = experiment.read(), sequences.read(), distinct_comparisons(design)
    is_known = motif_changes.is_known(windows.known[own.rows])
    rows, logs = own.rows[is_known], log_counts(own.counts[is_known], compared.read().size_factors)
    folds = compared.read().peaks["log2_fold_change"].to_numpy().reshape(len(comparisons), -1).T[is_known]
    hits = found.strengths[rows].sign().astype(np.float64)
    table = motif_changes.motif_table(found.motifs, hits, windows.gc[rows], logs, folds, design, comparisons)
    return MotifTests(table)


def scan_and_compare(
    run: Run,
    regions: pd.DataFrame,
    factors: dict[str, Comparing],
    motifs: Stored[Motifs],
    genome: Source,
    source: object,
) -> dict[str, pd.DataFrame]:
    """Each factor's table of motifs. `regions` are the consensus peaks of `source`."""
    sequences = cut_regions(run, motif_changes.windows(regions), genome)
    windows = sequences.read()
    on_genome(regions, windows.sizes, source, genome)
    if not (is_known := motif_changes.is_known(windows.known)).any():
        raise InputError(f"{genome} has no sequence under the peaks of {source}. Use one genome build for both.")
    if not is_known.all():
        note(f"Left {(~is_known).sum():,} peaks out of the motifs' tests, since {genome} has little sequence there.")
    found = scan(run, sequences, motifs)
    tests = run.submit(compare_motifs(found, sequences, f.experiment, f.compared, f.design) for f in factors.values())
    return {factor: own.read().table for factor, own in zip(factors, tests, strict=True)}
