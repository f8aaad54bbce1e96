"""From the fitted edges to the tables of a network: layers, changes, patterns and core modules."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from dasknet.network.model.edges import Groups
from dasknet.network.patterns import core, structure
from dasknet.network.patterns.rewiring import pattern_significance
from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.numerics.streams import stream

BINDING = ("none", "listed", "carried", "measured")
"""What is known of an edge's site: nothing, that a table lists it, or its peaks at another time or at this one."""


class Tables(NamedTuple):
    network_edges: pd.DataFrame
    network_groups: pd.DataFrame
    network_changes: pd.DataFrame
    connectivity: pd.DataFrame
    snr: pd.DataFrame
    patterns: pd.DataFrame
    core_modules: pd.DataFrame
    modules: pd.DataFrame


@dataclass(frozen=True)
class Nodes:
    """What the positions in the fitted edges stand for."""

    times: Annotated[Floats, Axes("time")]
    regulators: Annotated[list[str], Axes("regulator")]
    genes: Annotated[pd.Index, Axes("gene")]
    own_gene: Annotated[Integers, Axes("regulator")]
    """Each regulator's position among the genes, or -1."""
    levels: Annotated[Floats, Axes("gene", "time")]
    second_layer: Annotated[Flags | None, Axes("gene", "time")]
    root: str | None
    binds: Annotated[Flags | None, Axes("gene", "regulator")]
    """None without any evidence of binding."""
    is_measured: Annotated[Flags | None, Axes("time", "regulator")]

    def courses(self, activities: Floats) -> pd.DataFrame:
        """Each regulator's own expression beside its `activities` (regulators x times)."""
        return pd.DataFrame(
            {
                "hub": np.repeat(self.regulators, len(self.times)),
                "time": np.tile(self.times, len(self.regulators)),
                "expression": np.where(self.own_gene[:, None] >= 0, self.levels[self.own_gene], np.nan).ravel(),
                "activity": activities.ravel(),
            }
        )


@dataclass(frozen=True)
class Network:
    fitted: pd.DataFrame
    """Edges with positions for time, source and target, down to `structure.IMPROBABLE` at least."""
    groups: list[Groups]
    nodes: Nodes
    least: float

    @cached_property
    def is_probable(self) -> Flags:
        return np.asarray(self.fitted["probability"] >= max(structure.PROBABLE, self.least))

    @cached_property
    def root(self) -> int:
        """Without a given root, the regulator with the most edges stands in."""
        if self.nodes.root:
            return self.nodes.regulators.index(self.nodes.root)
        return int(np.bincount(self.fitted["source"][self.is_probable], minlength=1).argmax())

    @cached_property
    def edges(self) -> pd.DataFrame:
        """All fitted edges by name. An edge's layer is that of its target."""
        time, source, target = (self.fitted[name].to_numpy() for name in ("time", "source", "target"))
        second = self.nodes.second_layer
        if second is None:
            second, from_root = np.zeros(self.nodes.levels.shape, bool), self.is_probable & (source == self.root)
            second[target[from_root], time[from_root]] = True
        layer = np.where(target == self.nodes.own_gene[self.root], 1, 3 - second[target, time]).astype(np.int8)
        named = self.fitted.assign(
            time=self.nodes.times[time],
            source=pd.Index(self.nodes.regulators).array.take(source),
            target=self.nodes.genes.array.take(target),
            layer=layer,
            binding=pd.Index(BINDING).array.take(self._binding(time, source, target)),
        )
        return named[["time", "source", "target", "weight", "lower", "upper", "probability", "layer", "binding"]]

    def _binding(self, time: Integers, source: Integers, target: Integers) -> Integers:
        """Each edge's position in `BINDING`."""
        binds, is_measured = self.nodes.binds, self.nodes.is_measured
        if binds is None:
            return np.zeros(len(time), int)
        return np.asarray(binds[target, source] * (1 if is_measured is None else 2 + is_measured[time, source]))

    def _named_groups(self) -> pd.DataFrame:
        none = Groups(np.zeros((0, 2), int), np.zeros((0, 1), int), np.zeros(0, "f4"), np.zeros(0, "f4"))
        places, members, probability, weight = map(np.concatenate, zip(*self.groups or [none], strict=True))
        sources = [",".join(self.nodes.regulators[member] for member in group if member >= 0) for group in members]
        columns = {"time": self.nodes.times[places[:, 0]], "sources": pd.array(sources, "str")}
        table = pd.DataFrame(columns).assign(
            target=self.nodes.genes[places[:, 1]], weight=weight, probability=probability
        )
        return table.iloc[np.lexsort(places.T[::-1])]

    def tables(self, seed: int) -> Tables:
        edges, probable = self.edges, self.edges[self.is_probable]
        snr = pd.Series(structure.signal_to_noise(self.nodes.levels), self.nodes.genes)
        hub_snr = pd.Series(
            np.where(self.nodes.own_gene >= 0, snr.to_numpy()[self.nodes.own_gene], np.nan), self.nodes.regulators
        )
        networks = structure.hub_networks(self.fitted[self.is_probable], self.nodes.own_gene, self.nodes.times)
        loops = any(signs.diagonal().any() for signs in networks.values())
        patterns = {
            t: pattern_significance(signs, loops, stream(seed, "rewiring", str(t))) for t, signs in networks.items()
        }
        modules, members = core.core_modules(networks, self.nodes.regulators, self.root, probable, hub_snr)
        members = members.assign(analysis="network", condition="all")
        is_listed = edges["probability"] >= self.least
        return Tables(
            edges if is_listed.all() else edges[is_listed],
            self._named_groups(),
            structure.changes(edges, self.nodes.times, max(structure.PROBABLE, self.least)),
            structure.connectivity(probable, snr, self.nodes.times),
            snr.rename_axis("gene").reset_index(name="snr"),
            pd.concat(patterns, names=["time"]).reset_index("time"),
            modules,
            members[["module", "analysis", "condition", "time", "gene"]],
        )
