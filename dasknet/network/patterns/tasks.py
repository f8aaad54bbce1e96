"""Assembling the network's tables on a worker."""

from dataclasses import dataclass

from dasknet.engine.task import task
from dasknet.network.findings import findings
from dasknet.network.model import published
from dasknet.network.model.edges import Found, ListedEdges
from dasknet.network.model.tasks import costs
from dasknet.network.patterns.tables import Network, Nodes, Tables
from dasknet.store.records import Stored

_EDGE_BYTES = 28


@dataclass(frozen=True)
class Summary:
    tables: Tables
    root: str
    findings: list[str]


@task("Finding patterns", lambda parts, *_: costs.summarising(sum(part.nbytes for part in parts) / _EDGE_BYTES))
def summarise(
    parts: list[Stored[Found]], nodes: Stored[Nodes], is_published: bool, least: float, unit: str, seed: int
) -> Summary:
    found = [part.read() for part in parts]
    fitted, groups = ListedEdges.table(part.edges for part in found), [part.groups for part in found if part.groups]
    network = Network(published.relative(fitted) if is_published else fitted, groups, nodes.read(), least)
    tables = network.tables(seed)
    return Summary(tables, network.nodes.regulators[network.root], findings(network, tables, unit))
