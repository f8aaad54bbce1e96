"""The Python functions. Each takes paths, DataFrames or AnnData, and its command's options as keywords.

All of them also take `out` (a folder for the study; without it the study is temporary), `seed`, `workers`,
`scheduler` and `quiet`.
"""

import os
import shutil
import tempfile
import weakref
from typing import TYPE_CHECKING, Any

import pandas as pd

from dasknet.job import driver
from dasknet.job.file import read_job
from dasknet.job.running import run_job
from dasknet.results import Results
from dasknet.sources.source import locate
from dasknet.store.study import Study

if TYPE_CHECKING:
    from anndata import AnnData

type File = str | os.PathLike[str]
type Table = File | pd.DataFrame
type Matrix = Table | AnnData
type Priors = Table | list[Table]


def _analyse(name: str, /, *, out: File | None = None, quiet: bool = False, **values: Any) -> Results:
    results = Results(Study(str(locate(out or tempfile.mkdtemp(prefix="dasknet-")))))
    if not out:
        weakref.finalize(results, shutil.rmtree, results.study.location, ignore_errors=True)
    driver.analyse(name, {**values, "out": results.study.location}, quiet, report=bool(out))
    return results


def find_modules(expression: Matrix, binding: Priors | None = None, **options: Any) -> Results:
    """Find the active regulators, their activity in each sample and their targets, as `dasknet modules` does."""
    return _analyse("modules", expression=expression, binding=binding, **options)


def infer_activities(expression: Matrix, binding: Priors | None = None, **options: Any) -> Results:
    """Estimate each regulator's activity in each sample or cell, as `dasknet activities` does."""
    return _analyse("activities", expression=expression, binding=binding, **options)


def scan_promoters(
    genome: File | None = None, annotation: Table | None = None, motifs: File | None = None, **options: Any
) -> Results:
    """Make a binding table from sequence and motifs, or from the peaks of `chip`, as `dasknet binding` does."""
    return _analyse("binding", genome=genome, annotation=annotation, motifs=motifs, **options)


def call_peaks(reads: File | list[File] | None = None, **options: Any) -> Results:
    """Sweep the peak-calling parameters and call peaks with the best, as `dasknet peaks` does."""
    return _analyse("peaks", reads=reads, **options)


def infer_network(expression: Table, samples: Table, **options: Any) -> Results:
    """Infer hubs, a signed network at each time and core modules, as `dasknet network` does."""
    return _analyse("network", expression=expression, samples=samples, **options)


def enrich_modules(gene_sets: Table, **options: Any) -> Results:
    """Find the gene sets over-represented in the modules of the study `out`, as `dasknet enrich` does."""
    return _analyse("enrich", gene_sets=gene_sets, **options)


def assess_survival(cohort: Table, clinical: Table, **options: Any) -> Results:
    """Test the modules of the study `out` against patients' survival, as `dasknet survival` does."""
    return _analyse("survival", cohort=cohort, clinical=clinical, **options)


def run(job: File, *, quiet: bool = False, **options: Any) -> Results:
    """Run the analyses of a job file, as `dasknet run` does. The options replace its top-level keys."""
    read = read_job(job, options)
    run_job(read, quiet)
    return open_study(read.settings.out)


def submit_job(job: File, **options: Any) -> str:
    """Send a job file to a scheduler, Slurm or Kubernetes, as `dasknet submit` does, and say where it went."""
    from dasknet.submit.sending import submit

    return submit(job, options)


def open_study(path: File) -> Results:
    """The results in the `out` folder of earlier runs."""
    return Results(Study(str(locate(path))).required())
