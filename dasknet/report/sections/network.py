"""The network at each time: its layers, its hubs one by one, its core modules and its properties."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dasknet.errors import counted
from dasknet.report.contents import Chart, Table, View
from dasknet.report.reading import Reader, excerpt, time_labels
from dasknet.report.sections import graph, properties
from dasknet.report.sections.logo import logo
from dasknet.report.vega import BLUE, RED, category, colours, counts_grid, figure, layer, number, tips

PROBABLE = 0.5
DRAWN_HUBS = 12
MOST_HUBS = 1000
MOST_EDGES = 50_000


def _unit(study: Reader) -> str:
    return " min" if study["network_root"]["in_minutes"].iloc[0] else ""


def chip_times(study: Reader) -> pd.Series:
    """The times at which the root's binding was measured; none without ChIP-seq."""
    overlaps = study["overlaps"] if study.has("overlaps") else pd.DataFrame(columns=["of", "time"])
    return overlaps["time"][overlaps["of"] == "peaks"].dropna().drop_duplicates()


def time_title(study: Reader) -> str:
    return "Time (min)" if _unit(study) else "Time"


@dataclass(frozen=True)
class Network:
    edges: pd.DataFrame
    """The probable ones, surest first. A hub that is a target has its name as a hub."""
    times: pd.DataFrame
    """The one column `time`. Here and in `edges`, times are labels."""
    hubs: list[str]
    """The root, and then by number of edges."""

    @classmethod
    def of(cls, study: Reader) -> "Network":
        edges, courses = study.edges("network_edges", PROBABLE), study["hub_courses"]
        busiest = edges["source"].value_counts().index
        hubs = list(dict.fromkeys([*study["network_root"]["root"], *busiest, *courses["hub"].unique()]))
        spelling = {hub.casefold(): hub for hub in hubs}
        targets = edges["target"].map({gene: spelling.get(gene.casefold(), gene) for gene in edges["target"].unique()})
        edges = edges.assign(time=time_labels(edges["time"], _unit(study)), target=targets.astype("str"))
        times = time_labels(courses["time"].drop_duplicates(), _unit(study)).to_frame()
        return cls(edges.iloc[np.lexsort([-edges["weight"].abs(), -edges["probability"]])], times, hubs)

    @property
    def drawn(self) -> list[str]:
        sources = set(self.edges["source"].unique()) | {self.hubs[0]}
        return [hub for hub in self.hubs if hub in sources][:DRAWN_HUBS]


def _layers(network: Network) -> Chart:
    edges, hubs = network.edges[network.edges["source"].isin(network.drawn)], network.drawn
    parts, is_layered = [], bool((edges["layer"] > 2).any())
    for time in network.times["time"]:
        own = edges[edges["time"] == time]
        nodes = graph.around(own, hubs, hubs[0]).assign(time=time)
        is_inner = (nodes["kind"] == "gene") & nodes["name"].isin(own["target"][own["layer"] == 2]) & is_layered
        parts.append(graph.at_radius(nodes, nodes["radius"].mask(is_inner, graph.INNER_RING)))
    nodes = pd.concat(parts)
    others = f", among {len(hubs) - 1} of the {counted(len(network.hubs) - 1, 'other regulator')}"
    caption = (
        f"{hubs[0]} is at the centre{others * (len(hubs) > 1)}."
        + " Layer 2 holds genes that it binds directly, and layer 3 those reached through the others." * is_layered
        + f" Up to {graph.MOST_GENES} genes are drawn at each time: the "
        + (f"{graph.ALWAYS_DRAWN} surest targets, and then each regulator's next surest" if len(hubs) > 1 else "surest")
        + ". An edge's width shows its strength."
    )
    rings = {graph.INNER_RING: "layer 2", graph.OUTER_RING: "layer 3"} if is_layered else None
    spec, rows = graph.spec(graph.LARGE, rings=rings), graph.drawn(edges, nodes, ["time"])
    return Chart("network", "The network", caption, spec, rows, {"nodes": graph.linked(nodes, "hub")}, opens="hub")


def _signs(edges: pd.DataFrame, times: pd.Series) -> list[tuple[int, str]]:
    """At each time: how many edges there are, and how many of each sign."""
    signs = (edges["weight"] > 0).groupby(edges["time"]).agg(["size", "sum"]).reindex(times, fill_value=0)
    return [(n, f"{up:,} activating and {n - up:,} repressing") for n, up in signs.to_numpy().tolist()]


def _at_each_time(network: Network, edges: Table) -> View:
    chart, times = _layers(network), network.times["time"]
    whole, shown = _signs(network.edges, times), _signs(chart.rows, times)
    summaries = [
        f"At {time}: {counted(n, 'probable edge')}, {signs}." + f" The figure draws {drawn:,}: {own}." * (drawn < n)
        for time, (n, signs), (drawn, own) in zip(times, whole, shown, strict=True)
    ]
    if "binding" in network.edges:
        carried = network.edges["time"][network.edges["binding"] == "carried"].value_counts()
        remark = (
            " For {:,} of the probable edges, binding was not measured at this time, but carried over from another."
        )
        summaries = [
            said + (remark.format(carried[time]) if time in carried else "")
            for said, time in zip(summaries, times, strict=True)
        ]
    start = int(np.argmax([n for n, _ in whole]))
    return View("layers", "At each time", [chart, edges], network.times.assign(summary=summaries), start)


def _one_hub(study: Reader, network: Network, edges: Table) -> View:
    choices = study.first(pd.DataFrame({"hub": network.hubs}), MOST_HUBS)
    courses, x = study["hub_courses"].merge(choices), number("time", time_title(study))

    def course(field: str, title: str, caption: str) -> Chart:
        y = number(field, title, scale={"zero": False})
        line = layer({"type": "line", "point": True}, x=x, y=y, tooltip=tips("time", field))
        rows = courses[["hub", "time", field]].dropna()
        return Chart(f"hub_{field}", f"{title} over time", caption, figure(line, height=150), rows)

    signs = network.edges.assign(sign=np.where(network.edges["weight"] > 0, "activated", "repressed"))
    counts = signs.rename(columns={"source": "hub"}).groupby(["hub", "time", "sign"]).size().reset_index(name="genes")
    in_order = {"domain": list(network.times["time"])}
    bars = layer(
        {"type": "bar", "width": {"band": 0.7}},
        x=category("time", "Time", scale=in_order, axis={"labelAngle": 0, "labelOverlap": True}),
        y=number("genes", "Targets", axis={"tickMinStep": 1}),
        color=colours("sign", {"activated": RED, "repressed": BLUE}, legend={"symbolType": "square"}),
        tooltip=tips("time sign genes"),
    )
    caption = f"Edges with a probability of at least {PROBABLE}."
    stands = "What stands for the regulator in the model."
    if (last := chip_times(study).max()) < courses["time"].max():
        stands += f" ChIP-seq ended at {last:g}{_unit(study)}, so later occupancy is assumed, and not measured."
    items: list[Chart | Table] = [
        course("activity", "Activity", stands),
        course("expression", "Expression", "The hub's own mRNA, which need not follow its activity."),
        Chart("hub_edges", "Targets over time", caption, figure(bars, height=150), counts.merge(choices)),
        *([logo("hub_logo", study["hub_motifs"])] if study.has("hub_motifs") else []),
        replace(edges, name="hub_edges", title="Its targets", opens=""),
    ]
    return View("hub", "One hub", items, choices)


def _among_hubs(study: Reader, network: Network) -> View:
    hubs = network.hubs[:DRAWN_HUBS]
    nodes = graph.ring(hubs, hubs[0])
    among = network.edges[network.edges["target"].isin(hubs)]
    edges = graph.drawn(among, network.times.merge(nodes, "cross"), ["time"])
    part = f" These are the busiest {len(hubs)} of {len(network.hubs):,}." * (len(hubs) < len(network.hubs))
    caption = f"The edges from hubs to hubs' own genes. A small circle is a self-loop.{part}"
    chart = Chart(
        "hub_network",
        "The network among hubs",
        caption,
        graph.spec(graph.SMALL),
        edges,
        {"nodes": graph.linked(nodes, "hub")},
        opens="hub",
    )
    sizes = edges["time"].value_counts().reindex(network.times["time"], fill_value=0)
    choices = network.times.assign(summary=[f"At {time}: {counted(n, 'edge')}." for time, n in sizes.items()])
    patterns = properties.patterns(study["patterns"], time_title(study))
    return View("among", "Among hubs", [chart, patterns], choices, start=int(sizes.to_numpy().argmax()))


def _core(study: Reader, network: Network) -> View:
    modules = study["core_modules"].assign(time=time_labels(study["core_modules"]["time"], _unit(study)))
    rings = [
        graph.ring(hubs.split(","), network.hubs[0]).assign(module=module)
        for module, hubs in modules[["module", "hubs"]].drop_duplicates().itertuples(index=False)
    ]
    nodes = modules[["module", "time"]].merge(pd.concat(rings))
    summaries = [
        f"{hubs.replace(',', ', ')} at {time}: {patterns}. They have {counted(targets, 'target')}."
        for hubs, time, patterns, targets in modules[["hubs", "time", "patterns", "n_targets"]].itertuples(index=False)
    ]
    structure = Chart(
        "core_module",
        "Core module",
        "Hubs that form a pattern, such as a feed-forward loop, with the root.",
        graph.spec(graph.SMALL),
        graph.drawn(network.edges, nodes, ["module", "time"]),
        {"nodes": graph.linked(nodes, "hub")},
        opens="hub",
    )
    members, shared = study["modules"], []
    for module, own in members[members["analysis"] == "network"].groupby("module"):
        (genes, _), (times, labels) = pd.factorize(own["gene"]), pd.factorize(own["time"], sort=True)
        present = np.zeros((genes.max() + 1, len(labels)))
        present[genes, times] = 1
        counts = (present.T @ present).astype(int)
        shared += [(module, labels[row], labels[column], n) for (row, column), n in np.ndenumerate(counts)]
    title = time_title(study)
    overlap = Chart(
        "core_targets",
        "Its targets between times",
        "The diagonal counts the module's targets at each time, and the other cells those that two times share.",
        counts_grid(category("one_time", title), category("other_time", title), "n_shared"),
        pd.DataFrame(shared, columns=["module", "one_time", "other_time", "n_shared"]),
    )
    return View("core", "Core modules", [structure, overlap], modules[["module", "time"]].assign(summary=summaries))


def views(study: Reader) -> Iterator[View]:
    if not study.has("network_edges", "network_root", "hub_courses"):
        return
    network = Network.of(study)
    surest = network.edges[:MOST_EDGES].rename(columns={"source": "hub"}).round(3)
    listing = excerpt("network_edges", "Probable edges", "Surest first.", surest, len(network.edges), "hub")
    listing = replace(listing, source="network_edges", key="target")
    yield _at_each_time(network, listing)
    caption = "Genes on which one of several regulators probably acts, though no single one is probable."
    yield View(
        "network_groups", "", [*study.listing("network_groups", "Regulators that cannot be told apart", caption)]
    )
    yield _one_hub(study, network, listing)
    if len(network.hubs) > 1:
        yield _among_hubs(study, network)
    if len(study["core_modules"]):
        yield _core(study, network)
        yield View("cores", "", [*study.listing("core_modules", "Core modules", "Each one at each time.")])
    yield properties.view(study, time_title(study), PROBABLE)
