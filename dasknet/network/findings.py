"""The network in a few sentences."""

import numpy as np
import pandas as pd

from dasknet.errors import counted, listed
from dasknet.network.patterns.tables import Network, Nodes, Tables

FEW_TIMES = 3


def findings(network: Network, tables: Tables, unit: str) -> list[str]:
    probable, groups = network.edges[network.is_probable], tables.network_groups
    if probable.empty:
        sentences = ["No edge is probable: no regulator's targets follow it more than other genes do."]
    else:
        sentences = _of_edges(probable, network.nodes.regulators[network.root], tables, unit)
    if len(groups):
        commonest = (
            groups.drop_duplicates("target")["sources"].map(lambda own: listed(sorted(own.split(",")))).mode()[0]
        )
        sentences.append(
            f"For {counted(groups['target'].nunique(), 'gene')} one of several regulators probably acts, but the data "
            f"cannot say which (most often {commonest}). They are in network_groups."
        )
    return sentences + _caveats(network.nodes, unit)


def _of_edges(probable: pd.DataFrame, root: str, tables: Tables, unit: str) -> list[str]:
    by_time = probable["time"].value_counts().sort_index()
    own = probable[probable["source"] == root].sort_values("probability", ascending=False, kind="stable")
    strongest = own.drop_duplicates("target")
    busiest = probable.groupby("source")["target"].nunique().sort_values(ascending=False, kind="stable")
    changed = tables.network_changes["change"].value_counts()
    sentences = [
        f"The network joins {counted(len(busiest), 'regulator')} to {counted(probable['target'].nunique(), 'gene')}. "
        f"It is largest at {by_time.idxmax():g}{unit}, with {counted(by_time.max(), 'edge')}.",
        f"{root} activates {counted((strongest['weight'] > 0).sum(), 'gene')} and represses "
        f"{(strongest['weight'] < 0).sum():,}"
        + (f"; the surest are {listed(strongest['target'][:5])}." if len(own) else "."),
        f"Between times, {changed.get('gained', 0):,} edges are gained, {changed.get('lost', 0):,} are lost and "
        f"{changed.get('flipped', 0):,} change sign.",
    ]
    if len(busiest) > 1:
        sentences.append(f"Most targets: {listed(f'{name} ({n:,})' for name, n in busiest[:5].items())}.")
    if modules := tables.core_modules["hubs"].unique().tolist():
        sentences.append(f"Core modules: {listed((hubs.replace(',', '-') for hubs in modules), 3)}.")
    return sentences


def _caveats(nodes: Nodes, unit: str) -> list[str]:
    sentences = []
    if nodes.is_measured is not None and not (is_measured := nodes.is_measured[1:]).all():
        carried = np.array(nodes.regulators)[~is_measured.all(axis=0)]
        times = [f"{time:g}{unit}" for time in nodes.times[1:][~is_measured.all(axis=1)]]
        sentences.append(
            f"The binding of {listed(carried, 3)} was not measured at {listed(times, 3)}. It is carried over from "
            "another time, and when an edge acts is read from the expression."
        )
    if len(nodes.times) <= FEW_TIMES:
        sentences.append(
            "Three times tell little of order: a response is only early or late, so a direct target looks much like a "
            "fast indirect one, and regulators that change together look alike. The edges rest mostly on "
            + ("the binding." if nodes.binds is not None else "co-expression.")
        )
    return sentences
