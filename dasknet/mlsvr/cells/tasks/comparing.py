"""From cells to the counts and sample sheet of an ordinary study for each group, and back to one result."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError, counted, listed
from dasknet.guards.notes import note
from dasknet.mlsvr.cells import groups
from dasknet.mlsvr.cells.groups import Pools
from dasknet.mlsvr.cells.programs import Programs
from dasknet.mlsvr.cells.tasks.reading import Block, Cells
from dasknet.mlsvr.cells.tasks.summing import Sums, add_sums, choose_centres, sum_block, sum_metacells
from dasknet.readers.tables.table import check_labels
from dasknet.settings.modules import ModulesSettings
from dasknet.sources.source import Source
from dasknet.store.records import Stored
from dasknet.store.results import Result

LEAST_DEPTH = 0.02
"""Of the median sum's counts."""


def design_of(cells: Cells, settings: ModulesSettings) -> Pools | None:
    """Which cells are summed, or `None` if the study has neither conditions nor replicates."""
    obs, source = cells.obs, cells.source
    if cells.scale == "scaled":
        raise InputError(
            f"{source} has negative values, so it was scaled, and its cells cannot be summed. Name the counts with "
            f"--layer; it has {listed(cells.layers, 10) or 'no other layer'}."
        )
    named = settings.condition_column or [name for name in obs.columns if name.casefold() == "condition"][:1]
    keys = {}
    if settings.group_column:
        keys["cell_group"] = groups.filled(obs, settings.group_column, "--group-column", source)
    if named:
        first, *more = (groups.filled(obs, name, "--condition-column", source) for name in named)
        keys["condition"] = first.str.cat(more, sep="_") if more else first
    if settings.replicate_column:
        keys["replicate"] = groups.filled(obs, settings.replicate_column, "--replicate-column", source)
    if not named and (settings.group_column or settings.reference or settings.contrast or settings.adjust_for):
        raise InputError(
            f"{source}: no column of obs is called condition. Say which one to compare with --condition-column; it "
            f"has {listed(obs.columns, 20) or 'none'}. A column of cell types gives each type's marker regulators."
        )
    if not keys:
        return None
    for labels in keys.values():
        check_labels(labels.set_axis(labels.index + 1), Source(f"the cells of {source}", frame=obs))
    if "replicate" not in keys:
        groups.note_no_replicates(obs)
    traits = {name: groups.filled(obs, name, "--adjust-for", source) for name in settings.adjust_for}
    donor = keys["replicate"].name if "replicate" in keys else None
    traits = {name: own for name, own in traits.items() if own.name != donor}
    for name in traits.keys() & {*keys, "sample", "n_cells"}:
        raise InputError(f"--adjust-for {name}: the sums of cells have a column of that name. Rename it in obs.")
    return groups.pools(pd.DataFrame(keys), pd.DataFrame(traits))


def sum_cells(
    run: Run, blocks: Sequence[Stored[Block]], programs: Stored[Programs], cells: Cells, pools: Pools | None, seed: int
) -> Stored[Sums]:
    """By the design, or else into metacells."""
    if pools:
        each = zip(blocks, cells.blocks, strict=True)
        parts = run.submit(sum_block(block, cells.scale, pools.labels[own], len(pools.sheet)) for block, own in each)
    else:
        centres = run.submit(choose_centres(blocks, programs, cells.scale, seed))
        parts = run.submit(sum_metacells(block, cells.scale, programs, centres) for block in blocks)
    return run.submit(add_sums(parts))


def sums_table(sums: Sums, pools: Pools | None, least: int) -> pd.DataFrame:
    """A row for each sum, and whether it has enough cells to be `used`."""
    count = sums.counts.shape[0]
    names = [f"metacell {number:03}" for number in range(1, count + 1)]
    sheet = pools.sheet if pools else pd.DataFrame({"sample": names, "n_cells": np.bincount(sums.labels, None, count)})
    sheet = sheet.assign(n_counts=sums.counts.sum(axis=1).round().astype(np.int64))
    large = sheet.n_counts.where(sheet.n_cells >= least)
    usual = large.groupby(sheet.get("cell_group", np.zeros(count))).transform("median")
    sheet["used"] = large > LEAST_DEPTH * usual
    if (small := sheet[~sheet.used]).size:
        note(
            f"Left out {counted(len(small), 'sum')} of {counted(small.n_cells.sum(), 'cell')} in all, with under "
            f"{least} cells or a fiftieth of the usual counts: {listed(small['sample'])}."
        )
    return sheet[["sample", *sheet.columns.drop("sample")]]


def _settings(cells: Cells, sums: Sums, sheet: pd.DataFrame, title: str, settings: ModulesSettings) -> ModulesSettings:
    traits = [name for name in settings.adjust_for if name in sheet]
    if {"replicate", "condition"} <= set(sheet) and groups.is_paired(sheet.replicate, sheet.condition):
        traits.append("replicate")
    counts = pd.DataFrame(sums.counts[sheet.index.to_numpy()].toarray().T, columns=sheet["sample"].tolist())
    frame = pd.concat([cells.genes.reset_index(drop=True), counts], axis=1).set_index("var_names")
    samples = sheet.filter(["sample", "condition", *traits]).reset_index(drop=True)
    changed = {
        "expression": Source(f"the sums of {title}", frame=frame),
        "samples": Source(f"the samples of {title}", frame=samples),
        "expression_scale": "counts",
        "condition_column": (),
        "adjust_for": tuple(traits),
    }
    return settings.model_copy(update=changed)


def sample_settings(
    cells: Cells, sums: Sums, sheet: pd.DataFrame, settings: ModulesSettings
) -> dict[str, ModulesSettings]:
    """For each group of cells that has something to compare. Without groups, the one key is empty."""
    if cells.scale == "log":
        note(f"{cells.source}: undid log1p to sum the cells. Counts, named with --layer, would be more exact.")
    each, lacking = {}, []
    for group, own in sheet.groupby(sheet.get("cell_group", np.full(len(sheet), ""))):
        own = own[own.used]
        if own.get("condition", own["sample"]).nunique() < 2:
            lacking.append(str(group))
        else:
            each[str(group)] = _settings(cells, sums, own, str(group or cells.source), settings)
    if not each:
        raise InputError(
            f"{cells.source}: fewer than two {'conditions' if 'condition' in sheet else 'samples'} have a sum of at "
            f"least {settings.min_cells} cells{' in any group' * bool(settings.group_column)}. Check that "
            "--condition-column and --replicate-column name the right columns, or lower --min-cells."
        )
    if lacking:
        note(f"Left out {counted(len(lacking), 'group')} with too few cells in two conditions: {listed(lacking, 20)}.")
    return each


def _stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    parts = []
    for group, table in tables.items():
        plain = table.astype(dict.fromkeys(table.select_dtypes("category"), "str")).assign(cell_group=group)
        parts.append(plain.assign(condition=plain.condition + f": {group}") if "condition" in plain else plain)
    return pd.concat(parts, ignore_index=True)


def stacked(results: Mapping[str, Result]) -> Result:
    """One result from those of the groups. A condition is then called, say, `stim: B cells`."""
    whole = Result()
    for kind in ("tables", "details"):
        each = {group: getattr(result, kind) for group, result in results.items()}
        for name in dict.fromkeys(name for own in each.values() for name in own):
            getattr(whole, kind)[name] = _stacked({group: own[name] for group, own in each.items() if name in own})
    whole.details["tested_genes"] = whole.details["tested_genes"].drop(columns="cell_group").drop_duplicates()
    for name, matrix in next(iter(results.values())).matrices.items():
        parts = [result.matrices[name] for result in results.values()]
        whole.matrices[name] = pd.concat(parts, axis="index" if matrix.index.name == "sample" else "columns", sort=True)
    whole.findings = [f"{group}: {line}" for group, result in results.items() for line in result.findings]
    return whole
