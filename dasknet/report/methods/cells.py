"""The methods of `activities`, and of single cells."""

from collections.abc import Iterator

from dasknet.errors import counted
from dasknet.report.methods import chip
from dasknet.report.methods.record import Ran


def priors(ran: Ran) -> Iterator[str]:
    if ran["binding"]:
        yield f"Regulators' candidate targets came from {ran.files('binding')}."
    if is_scanned := bool(ran["chip"] or ran["motifs"]):
        yield from chip.binding(ran)
    if isinstance(ran["binding"], list) and len(ran["binding"]) + is_scanned > 1:
        yield "Each prior was fitted on its own, and counted as far as it fits the study."


def read(ran: Ran) -> str:
    layer = f"the layer {ran['layer']} of " if ran["layer"] else ""
    return f"Expression in {counted(len(ran.table('obs')), 'cell')} was read from {layer}{ran.files('expression')}."


def summing(ran: Ran) -> Iterator[str]:
    sums = ran.table("cell_sums")
    columns = {"cell_group": ran["group_column"], "condition": "condition", "replicate": ran["replicate_column"]}
    keys = " and ".join(column for name, column in columns.items() if name in sums)
    yield read(ran)
    yield (
        f"The cells' counts were summed {f'by {keys}' if keys else 'into metacells of like cells'}, and the "
        f"{counted(sums['used'].sum(), 'sum')} with at least {ran['min_cells']} cells and enough counts were analysed "
        f"as samples{', within each group of cells' * ('cell_group' in sums)}."
    )


def each_cell() -> str:
    return (
        "Each cell's activities, against the mean of all cells, came from one ridge regression on all regulators, "
        "using up to 40 principal components of the cells and the residual as far as it exceeds noise."
    )


def activities(ran: Ran) -> Iterator[str]:
    if ran.made("cell_groups"):
        yield from (read(ran), *priors(ran), each_cell(), ran.seed())
        return
    yield f"Expression in {counted(len(ran.table('samples')), 'sample')} was read from {ran.files('expression')}."
    yield from (*ran.preparation(), *priors(ran))
    yield (
        f"Each sample's activities came from one ridge regression on all regulators with at least {ran['min_targets']} "
        "measured targets."
    )
