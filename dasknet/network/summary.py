"""From the fitted edges to the tables of a network: layers, changes, patterns and core modules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.network.patterns import core, structure
from dasknet.network.patterns.rewiring import pattern_significance
from dasknet.numerics.arrays import Flags, Floats, Integers
from dasknet.numerics.streams import stream


@dataclass(frozen=True)
class Network:
    fitted: pd.DataFrame
    """Edges with positions for time, source and target, down to `structure.IMPROBABLE` at least."""
    times: Floats
    regulators: list[str]
    genes: pd.Index
    own_gene: Integers
    """Each regulator's position among the genes, or -1."""
    levels: Floats
    """genes x times."""
    least: float
    given_root: str | None
    second_layer: Flags | None

    @cached_property
    def is_probable(self) -> Flags:
        return np.asarray(self.fitted["probability"] >= max(structure.PROBABLE, self.least))

    @cached_property
    def root(self) -> int:
        """Without a given root, the regulator with the most edges stands in."""
        if self.given_root:
            return self.regulators.index(self.given_root)
        return int(np.bincount(self.fitted["source"][self.is_probable], minlength=1).argmax())

    @cached_property
    def edges(self) -> pd.DataFrame:
        """All fitted edges by name. An edge's layer is that of its target."""
        time, source, target = (self.fitted[name].to_numpy() for name in ("time", "source", "target"))
        second = self.second_layer
        if second is None:
            second, from_root = np.zeros(self.levels.shape, bool), self.is_probable & (source == self.root)
            second[target[from_root], time[from_root]] = True
        layer = np.where(target == self.own_gene[self.root], 1, 3 - second[target, time]).astype(np.int8)
        named = self.fitted.assign(
            time=self.times[time],
            source=pd.Index(self.regulators).array.take(source),
            target=self.genes.array.take(target),
            layer=layer,
        )
        return named[["time", "source", "target", "weight", "lower", "upper", "probability", "layer"]]

    def tables(self, seed: int) -> dict[str, pd.DataFrame]:
        edges, probable = self.edges, self.edges[self.is_probable]
        snr = pd.Series(structure.signal_to_noise(self.levels), self.genes)
        hub_snr = pd.Series(np.where(self.own_gene >= 0, snr.to_numpy()[self.own_gene], np.nan), self.regulators)
        networks = structure.hub_networks(self.fitted[self.is_probable], self.own_gene, self.times)
        loops = any(signs.diagonal().any() for signs in networks.values())
        patterns = {
            t: pattern_significance(signs, loops, stream(seed, "rewiring", str(t))) for t, signs in networks.items()
        }
        modules, members = core.core_modules(networks, self.regulators, self.root, probable, hub_snr)
        members = members.assign(analysis="network", condition="all")
        is_listed = edges["probability"] >= self.least
        return {
            "network_edges": edges if is_listed.all() else edges[is_listed],
            "network_changes": structure.changes(edges, self.times, max(structure.PROBABLE, self.least)),
            "connectivity": structure.connectivity(probable, snr, self.times),
            "snr": snr.rename_axis("gene").reset_index(name="snr"),
            "patterns": pd.concat(patterns, names=["time"]).reset_index("time"),
            "core_modules": modules,
            "modules": members[["module", "analysis", "condition", "time", "gene"]],
        }

    def findings(self, tables: dict[str, pd.DataFrame], unit: str) -> list[str]:
        probable, root = self.edges[self.is_probable], self.regulators[self.root]
        if probable.empty:
            return ["No edge is probable: no regulator's targets follow it more than other genes do."]
        by_time = probable["time"].value_counts().sort_index()
        own = probable[probable["source"] == root].sort_values("probability", ascending=False, kind="stable")
        strongest = own.drop_duplicates("target")
        busiest = probable.groupby("source")["target"].nunique().sort_values(ascending=False, kind="stable")
        changed = tables["network_changes"]["change"].value_counts()
        sentences = [
            f"The network joins {len(busiest):,} regulator{'s' * (len(busiest) > 1)} to "
            f"{probable['target'].nunique():,} genes. It is largest at {by_time.idxmax():g}{unit}, "
            f"with {by_time.max():,} edges.",
            f"{root} activates {(strongest['weight'] > 0).sum():,} genes and represses "
            f"{(strongest['weight'] < 0).sum():,}"
            + (f"; the surest are {listed(strongest['target'][:5])}." if len(own) else "."),
            f"Between times, {changed.get('gained', 0):,} edges are gained, {changed.get('lost', 0):,} are lost and "
            f"{changed.get('flipped', 0):,} change sign.",
        ]
        if len(busiest) > 1:
            sentences.append(f"Most targets: {listed(f'{name} ({n:,})' for name, n in busiest[:5].items())}.")
        if modules := tables["core_modules"]["hubs"].unique().tolist():
            sentences.append(f"Core modules: {listed((hubs.replace(',', '-') for hubs in modules), 3)}.")
        return sentences
