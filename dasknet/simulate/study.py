"""A folder of simulated inputs, with their truth and a job file that analyses them."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from upath import UPath

from dasknet.errors import InputError
from dasknet.guards import limits
from dasknet.settings.simulate import SimulateSettings
from dasknet.simulate.cohort import write_cohort, write_gene_sets
from dasknet.simulate.counts import simulate_counts
from dasknet.simulate.expression import simulate_expression
from dasknet.simulate.time_course import Tables, score_time_course, simulate_time_course
from dasknet.sources.content import is_remote
from dasknet.sources.source import locate
from dasknet.store.owned import OwnedFiles

JOB = "job.toml"
COURSE = "time_course"
_MARKER = ".dasknet-simulation"
_EXPRESSION = {"genes", "samples", "regulators", "active", "bound", "false_sites", "missing_sites", "noise", "shift"}


def _claim(location: str) -> Path:
    """The folder, unless it holds something other than an earlier simulation."""
    folder = Path(location)
    if is_remote(locate(location)):
        raise InputError(f"{location}: simulate into a local folder, and copy it to S3 afterwards.")
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists()):
        raise InputError(f"{location} holds other files. Choose a new or empty --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    return folder


def _write_job(folder: Path, job: dict[str, dict[str, Any]]) -> None:
    lines = ["# Analyses the simulated files in this folder: dasknet run job.toml", 'out = "study"']
    for analysis, options in job.items():
        texts = {k: v.relative_to(folder).as_posix() if isinstance(v, Path) else v for k, v in options.items()}
        lines += ["", f"[{analysis}]", *(f"{key} = {json.dumps(value)}" for key, value in texts.items())]
    (folder / JOB).write_text("\n".join(lines) + "\n")


def write_study(settings: SimulateSettings) -> Path:
    """Write the files in place of those of an earlier simulation, and return the job file."""
    limits.CELLS.check(settings.genes * max(settings.samples, settings.regulators), "The simulation")
    folder = _claim(settings.out)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as made:
        _simulate(settings, Path(made))
        move_simulation(Path(made), locate(folder))
    return folder / JOB


def move_simulation(made: Path, folder: UPath, renaming: bool = False) -> None:
    """Move the files of `made` to `folder`. One that the user has put or changed there is refused, or else renamed."""
    files = {file.relative_to(made).as_posix(): file for file in made.rglob("[!.]*") if file.is_file()}
    writers = {name: partial(shutil.move, file) for name, file in files.items()}
    OwnedFiles(folder, folder / _MARKER).replace(writers, "simulation", outdated=files if renaming else ())


def _simulate(settings: SimulateSettings, folder: Path) -> None:
    seed = settings.seed
    job: dict[str, dict[str, Any]] = {}
    if settings.study == "counts":
        simulate_counts(3, settings.genes, settings.regulators, responding=0.1, is_paired=True, seed=seed).write(folder)
        job["modules"] = {name: folder / f"{name}.tsv" for name in ("expression", "binding", "samples")}
        job["modules"]["adjust_for"] = "donor"
    if settings.study in ("all", "expression"):
        study = simulate_expression(**settings.model_dump(include=_EXPRESSION), seed=seed)
        study.write(folder)
        job["modules"] = {name: folder / f"{name}.tsv" for name in ("expression", "binding", "samples")}
    if settings.study in ("all", "time-course"):
        sizes = settings.genes, settings.peaks, settings.hubs, settings.times
        job["network"] = simulate_time_course(folder / COURSE, *sizes, seed=seed)
    if settings.study == "all":
        genes = list(study.expression.index)
        targets = study.true_edges.groupby("source").target.agg(list)
        planted = {f"targets of {regulator}": members for regulator, members in targets.items()}
        job["enrich"] = {"gene_sets": write_gene_sets(folder / "gene_sets.gmt", genes, planted, seed=seed)}
        cohort, clinical = write_cohort(folder / "cohort", genes, targets.iloc[0] if len(targets) else [], seed=seed)
        job["survival"] = {"name": "simulated", "cohort": cohort, "clinical": clinical}
    _write_job(folder, job)


def differences_recovered(results: Tables, folder: Path) -> str:
    """The same as `recovered`, for a study of counts."""
    true = pd.read_csv(folder / "true_differences.tsv", sep="\t", index_col=0).iloc[0]
    called = results["regulators"].query("active")
    right = int((called.difference * true[called.regulator].to_numpy() > 0).sum())
    return (
        f"Comparison: found {right} of the {(true != 0).sum()} regulators that the treatment changes, each in its "
        f"direction, and {len(called) - right} false ones."
    )


def recovered(results: Tables, folder: Path) -> Iterator[str]:
    """How much of the truth of a whole simulation its job found, in plain sentences."""
    true = pd.read_csv(folder / "true_edges.tsv", sep="\t")
    planted, called = set(true.source), set(results["regulators"].query("active").regulator)
    yield f"Regulators: found {len(planted & called)} of {len(planted)}, and {len(called - planted)} false ones."

    members = results["edges"].query("in_module").merge(true, "left", ["source", "target"], suffixes=("", "_true"))
    hits = members[members.weight_true.notna()]
    yield (
        f"Targets: found {len(hits) / len(true):.0%}, of which the prior lacked {(hits.prior == 0).sum():,}; "
        f"{len(hits) / max(len(members), 1):.0%} of the modules' genes are true targets."
    )

    course = score_time_course(results, folder / COURSE)
    yield (
        f"Network, from reads: found {course['hubs_found']:.0%} of the hubs, and {course['false_hubs']} false ones; "
        f"{course['signs_right']:.0%} of {course['confident_edges']:,} confident edges are true and rightly signed."
    )

    terms = results["enrichment"].query("q_value < 0.05")
    matched = set(terms.module[terms.term == "targets of " + terms.module])
    yield f"Enrichment: {len(matched)} of {len(planted)} modules are enriched in the gene set planted for them."

    survival = results["survival"].set_index("signature").p_value
    if (prognostic := min(planted)) in survival:
        yield f"Survival: the module planted as prognostic, {prognostic}, has p = {survival[prognostic]:.2g}."
