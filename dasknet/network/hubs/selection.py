"""From ranked motif families to the hubs, by the evidence and the user's wishes, and the tables that describe them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.network.hubs import families
from dasknet.numerics.arrays import Flags, Floats

COLUMNS = ["rank", "hub", "members", "frequency", "enrichment", "q_value", "selected", "motif", "z", "n_times"]


@dataclass(frozen=True)
class Wishes:
    measured: list[str]
    """The factors of the ChIP sheet, the root first."""
    added: Collection[str]
    removed: Collection[str]
    most: int
    is_published: bool


def select_hubs(
    ranked: pd.DataFrame, scanned: families.Windows, occurs: Flags, levels: pd.Series, wishes: Wishes
) -> pd.DataFrame:
    """The best motif of each family, with `COLUMNS`. `occurs` is motifs x the ChIP times that have peaks."""
    best = ranked.drop_duplicates("rank").rename(columns={"label": "motif"})
    best["n_times"] = occurs[best.index].sum(axis=1)
    given: dict[int, str] = {}
    for name in (*wishes.measured, *wishes.added):
        if len(named := families.named_by(ranked, name)):
            given.setdefault(named["rank"].iloc[0], name if name in wishes.measured else _spelling(name, named, levels))
    removed = {rank for name in wishes.removed for rank in families.named_by(ranked, name)["rank"]}
    if clashing := [name for rank, name in given.items() if rank in removed]:
        raise InputError(f"--remove-hubs names the family of {listed(clashing)}, which is measured or added.")
    eligible = best["n_times"] == occurs.shape[1] if wishes.is_published else families.is_enriched(best)
    chosen = families.choose(
        best.index[eligible & ~best["rank"].isin(removed)].tolist(),
        best.index[best["rank"].isin(given)].tolist(),
        wishes.most - sum(root not in given.values() for root in wishes.measured[:1]),
        None if wishes.is_published else scanned,
    )
    best["hub"] = best["rank"].map(families.name_families(ranked, levels, given))
    best["members"] = best["rank"].map(ranked.groupby("rank")["name"].unique().str.join(","))
    return best.assign(selected=best.index.isin(chosen))[COLUMNS]


def _spelling(name: str, named: pd.DataFrame, levels: pd.Series) -> str:
    """An added hub is called what the expression matrix calls it, or else after its motif."""
    return str(next((gene for gene in levels.index if gene.casefold() == name.casefold()), named["label"].iloc[0]))


def motif_details(
    selected: pd.DataFrame, matrices: list[Floats], frequencies: Floats, times: Floats
) -> dict[str, pd.DataFrame]:
    """The hubs' logos, and their `frequencies` (motifs x times) among each time's peaks."""
    logos = {hub: pd.DataFrame(matrices[motif], columns=list("ACGT")) for motif, hub in selected["hub"].items()}
    by_time = {
        "hub": selected["hub"].repeat(len(times)),
        "time": np.tile(times, len(selected)),
        "frequency": frequencies[selected.index].ravel(),
    }
    return {
        "hub_motifs": pd.concat(
            logos or {"": pd.DataFrame(columns=list("ACGT"), dtype=float)}, names=["hub", "position"]
        ).reset_index(),
        "hub_frequencies": pd.DataFrame(by_time),
    }
