"""The network in a few sentences."""

from dasknet.errors import listed
from dasknet.network.patterns.tables import Network, Tables


def findings(network: Network, tables: Tables, unit: str) -> list[str]:
    probable, root = network.edges[network.is_probable], network.nodes.regulators[network.root]
    if probable.empty:
        return ["No edge is probable: no regulator's targets follow it more than other genes do."]
    by_time = probable["time"].value_counts().sort_index()
    own = probable[probable["source"] == root].sort_values("probability", ascending=False, kind="stable")
    strongest = own.drop_duplicates("target")
    busiest = probable.groupby("source")["target"].nunique().sort_values(ascending=False, kind="stable")
    changed = tables.network_changes["change"].value_counts()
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
    if modules := tables.core_modules["hubs"].unique().tolist():
        sentences.append(f"Core modules: {listed((hubs.replace(',', '-') for hubs in modules), 3)}.")
    return sentences
