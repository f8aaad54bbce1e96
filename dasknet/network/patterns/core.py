"""Core modules: small sets of hubs that hold the root and at least one pattern."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from dasknet.network.patterns.rewiring import KINDS, count_patterns
from dasknet.numerics.arrays import Integers

LARGEST = 5
"""Hubs in a module, as in the paper's largest."""
MOST = 10
COLUMNS = ["module", "time", "hubs", "patterns", "mean_snr", "n_targets"]


def _patterns_around(signs: Integers, root: int) -> Iterator[tuple[int, ...]]:
    """The other hubs of each pattern that holds the root, or that is a loop of a hub joined to the root."""
    joined = signs != 0
    for hub in np.flatnonzero(joined[root] | joined[:, root]).tolist():
        if hub == root:
            continue
        if joined[hub, hub] or (joined[hub, root] and joined[root, hub]):
            yield (hub,)
        yield from ((hub, other) for other in np.flatnonzero(joined[hub] & joined[:, hub]).tolist() if other != root)
    np.fill_diagonal(joined, False)
    for hub in range(len(joined)):
        if hub == root:
            continue
        targets, sources = (np.flatnonzero(side[root] & side[hub]).tolist() for side in (joined, joined.T))
        for shared in (targets, sources):
            if joined[root, hub] or joined[hub, root]:
                yield from ((hub, other) for other in shared)
            yield from ((hub, *pair) for pair in combinations(shared, 2))


def find_modules(networks: Mapping[float, Integers], root: int) -> list[list[int]]:
    """Each module's hubs, root first. Patterns that last longest come first, and those that share a hub are joined."""
    lasting = Counter(
        hubs for signs in networks.values() for hubs in {frozenset(found) for found in _patterns_around(signs, root)}
    )
    modules: list[frozenset[int]] = []
    for hubs in sorted(lasting, key=lambda hubs: (-lasting[hubs], len(hubs), sorted(hubs))):
        fitting = [k for k, module in enumerate(modules) if module & hubs and len(module | hubs) < LARGEST]
        if fitting:
            modules[max(fitting, key=lambda k: len(modules[k] & hubs))] |= hubs
        elif len(modules) < MOST and not hubs <= frozenset().union(*modules):
            modules.append(hubs)
    distinct = [module for module in dict.fromkeys(modules) if not any(module < other for other in modules)]
    return [[root, *sorted(module)] for module in distinct]


def core_modules(
    networks: Mapping[float, Integers], hubs: list[str], root: int, edges: pd.DataFrame, snr: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each module and time at which it holds a pattern, and the targets (module, time, gene) of its hubs.

    Without any core module, the targets are those of the root.
    """
    rows, targets = [], []
    modules = find_modules(networks, root)
    for number, members in enumerate(modules, 1):
        names, name = [hubs[member] for member in members], f"core{number:0{len(str(len(modules)))}}"
        own = edges[edges["source"].isin(names)]
        for time, signs in networks.items():
            counts = count_patterns(signs[np.ix_(members, members)])
            if counts.any():
                held = "; ".join(f"{n} {kind} {pattern}" for (pattern, kind), n in zip(KINDS, counts, strict=True) if n)
                genes = sorted(set(own["target"][own["time"] == time]))
                rows.append((name, time, ",".join(names), held, snr.reindex(names).mean(), len(genes)))
                targets += [(name, time, gene) for gene in genes]
    if not modules:
        own = edges[edges["source"] == hubs[root]]
        targets = [(hubs[root], time, gene) for time, gene in zip(own["time"], own["target"], strict=True)]
    types = {"time": float, "mean_snr": float, "n_targets": int}
    return (
        pd.DataFrame(rows, columns=COLUMNS).astype(types),
        pd.DataFrame(targets, columns=["module", "time", "gene"]).astype({"time": float}),
    )
