"""Single cells: store them in sparse blocks, score each cell, and sum them into samples for any test.

blocks -> programs (from a sample) -> model -> each block's activities
       -> sums by donor, or metacells -> the analysis of bulk samples, once for each group of cells
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.engine.task import content_key
from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.mlsvr import tables
from dasknet.mlsvr.activities import findings
from dasknet.mlsvr.cells import groups
from dasknet.mlsvr.cells.products import load_kernels
from dasknet.mlsvr.cells.programs import Programs
from dasknet.mlsvr.cells.tasks.comparing import design_of, sample_settings, stacked, sum_cells, sums_table
from dasknet.mlsvr.cells.tasks.reading import Block, Cells, obs_table, store_cells
from dasknet.mlsvr.cells.tasks.scoring import Features, learn_model, learn_programs, match_priors, score_block
from dasknet.mlsvr.inputs.regulons import expression_of
from dasknet.mlsvr.inputs.tasks.preparing import prepare_binding
from dasknet.mlsvr.inputs.tasks.scan import scan_for_binding
from dasknet.settings.activities import ActivitiesSettings
from dasknet.settings.modules import ModulesSettings
from dasknet.store.arrays import RowBlocks
from dasknet.store.bundle import LargeMatrix
from dasknet.store.records import Stored, joined
from dasknet.store.results import Result

MOST_SHOWN = 3000
"""Cells in a figure."""


class _Read(NamedTuple):
    blocks: Sequence[Stored[Block]]
    features: Stored[Features]
    programs: Stored[Programs]


def _read(run: Run, cells: Cells, seed: int) -> _Read:
    blocks, features = store_cells(run, cells), run.put(Features(cells.genes))
    programs = run.submit(learn_programs(blocks, features, cells.scale, seed))
    load_kernels()  # While the blocks are read, and not in the one task that everything then waits for.
    return _Read(blocks, features, programs)


def _annotations(cells: Cells, settings: ActivitiesSettings) -> pd.DataFrame:
    asked = [("--group-column", settings.group_column)] if settings.group_column else []
    asked += [("--condition-column", name) for name in settings.condition_column]
    return groups.annotations(
        cells.obs, [groups.column_name(cells.obs, name, how, cells.source) for how, name in asked]
    )


def _score(run: Run, cells: Cells, read: _Read, labels: pd.DataFrame, settings: ActivitiesSettings) -> Result:
    """Each cell's activities, and their means by the cells' `labels`."""
    scanned = scan_for_binding(run, settings) if settings.is_scanned else None
    priors = settings.gene_map, settings.organism, settings.binding, settings.binding_scale, scanned
    matched = run.load(match_priors(read.features, read.programs, cells.source.name, *priors))
    binding = run.submit(prepare_binding(matched, False, settings.min_targets))
    model = run.submit(learn_model(read.blocks, read.programs, matched, binding, cells.scale))
    kinds, codes = groups.numbered(labels)
    shown = groups.sampled(cells.obs.index, MOST_SHOWN)
    parts = run.submit(
        score_block(block, model, cells.scale, shown[own], codes[:, own], len(kinds))
        for block, own in zip(read.blocks, cells.blocks, strict=True)
    )

    axes, fitted = (cells.obs.index.rename("sample"), binding.read().regulators), model.read()
    totals = sum((part.read().totals for part in parts), np.zeros((len(kinds), 2, len(axes[1]))))
    is_seen = pd.Series(read.programs.read().scales > 0, cells.genes.var_names)
    is_unseen = expression_of(axes[1].tolist(), is_seen) == 0
    means = groups.means_table(kinds, totals, axes[1], binding.read().n_bound, is_unseen)
    readers = {
        "activity": lambda: (part.read().scores.activity for part in parts),
        "activity_z": lambda: (fitted.z(part.read().scores) for part in parts),
    }
    shape, digest = (len(axes[0]), len(axes[1])), content_key(parts, axes[0])
    result = Result(
        tables={"priors": findings.priors_table(binding.read(), fitted.weights), "cell_groups": means},
        details={"obs": obs_table(cells.obs)},
        large_matrices={name: LargeMatrix(RowBlocks(shape, own), axes, digest) for name, own in readers.items()},
    )
    if len(gene_names := matched.read().gene_names):
        result.tables["gene_names"] = gene_names
    if cells.embedding:
        name, points = cells.embedding
        result.details["embedding"] = pd.DataFrame(points, columns=[f"{name} 1", f"{name} 2"])
        positions = pd.Index(np.flatnonzero(shown), name="position")
        result.matrices["shown_z"] = pd.DataFrame(joined(parts, lambda part: part.shown), positions, axes[1])
    return result


def activities_of_cells(run: Run, cells: Cells, settings: ActivitiesSettings) -> Result:
    if settings.reference or settings.adjust_for or settings.contrast:
        raise InputError(
            "A cell's activities are against the mean of all cells, and compare nothing. "
            "--reference, --adjust-for and --contrast on single cells are for dasknet modules."
        )
    labels = _annotations(cells, settings)
    result = _score(run, cells, _read(run, cells, settings.seed), labels, settings)
    matrices = result.large_matrices.values()
    if np.prod(result.large_matrices["activity"].values.shape) <= findings.MOST_ROWS:
        frames = (pd.DataFrame(np.concatenate(list(own.values.read())), *own.axes) for own in matrices)
        result.tables["activities"] = tables.activities_table(*frames)
    result.findings += findings.about_cells(result.tables["cell_groups"], len(cells.obs))
    result.findings += findings.about_tables(result.tables)
    return result


def modules_of_cells(
    run: Run, cells: Cells, settings: ModulesSettings, of_samples: Callable[[Run, ModulesSettings], Result]
) -> Result:
    """`of_samples` is the analysis of a bulk study."""
    pools, labels = design_of(cells, settings), _annotations(cells, settings)
    read = _read(run, cells, settings.seed)
    sums = sum_cells(run, read.blocks, read.programs, cells, pools, settings.seed)
    each = _score(run, cells, read, labels, settings)

    sheet, found, refused = sums_table(sums.read(), pools, settings.min_cells), {}, {}
    for group, own in sample_settings(cells, sums.read(), sheet, settings).items():
        try:
            found[group] = of_samples(run, own)
        except InputError as error:  # A rare type of cell may lack a condition that the comparison needs.
            refused[group] = error
    if not found:
        raise next(iter(refused.values()))
    for group, reason in refused.items():
        note(f"Left out {group}: {reason}")
    result = stacked(found) if settings.group_column else found[""]
    result.tables |= each.tables | {"cell_sums": sheet}
    result.details |= each.details | {
        "cell_samples": pd.DataFrame({"sample": sheet["sample"].array[sums.read().labels]})
    }
    result.matrices |= each.matrices
    result.large_matrices = {f"cell_{name}": matrix for name, matrix in each.large_matrices.items()}
    return result
