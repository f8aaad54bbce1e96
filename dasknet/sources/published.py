"""The priors and gene sets that can be asked for by name. Their terms vary, so none is shipped."""

import csv
from collections.abc import Callable, Iterable
from dataclasses import dataclass

type Rows = Iterable[Iterable[object]]


@dataclass(frozen=True)
class Collection:
    name: str
    title: str
    version: str
    url: str
    file: str
    """What the download is called in the cache."""
    sha256: str | None
    """`None` where the publisher serves only its latest release."""
    licence: str
    citation: str
    rows: Callable[[list[str]], Rows]
    """From the lines of the download to those of a plain table or GMT file."""
    least_rows: int
    """Fewer rows mean that the file was cut off."""
    ending: str = ".tsv"


def _collectri(lines: list[str]) -> Rows:
    yield "source", "target", "weight"
    for row in csv.DictReader(lines):
        yield row["source"], row["target"], float(row["weight"])


def _dorothea(lines: list[str]) -> Rows:
    """A pair of confidence A, B or C weighs 1, 1/2 or 1/3, and activates unless the evidence says that it represses."""
    weights: dict[tuple[str, str], float] = {}
    for row in csv.DictReader(lines, delimiter="\t"):
        inhibits, stimulates, mostly_stimulates = (
            ("0", "1", "false", "true").index(row[name].lower()) % 2
            for name in ("is_inhibition", "is_stimulation", "consensus_stimulation")
        )
        sign = -1 if inhibits and not (stimulates and mostly_stimulates) else 1
        weight = sign / (1 + list("ABCDE").index(min(row["dorothea_level"].split(";"))))
        pair = row["source_genesymbol"], row["target_genesymbol"]
        weights[pair] = max(weights.get(pair, 0), weight, key=abs)
    return [("source", "target", "weight"), *((*pair, weight) for pair, weight in sorted(weights.items()))]


def _hallmark(lines: list[str]) -> Rows:
    return [line.split("\t") for line in lines if line.startswith("HALLMARK_")]


PRIORS = (
    Collection(
        name="collectri",
        title="CollecTRI",
        version="2.0",
        url="https://zenodo.org/records/8192729/files/CollecTRI_regulons.csv?download=1",
        file="CollecTRI_regulons.csv",
        sha256="4473c9189dd53dacc80297709ad1452dda1086a1cc2185f9a56146c261668701",
        licence="CC BY 4.0; the databases that it draws on keep their own terms",
        citation="Müller-Dott et al. (2023), Nucleic Acids Research 51:10934, doi:10.1093/nar/gkad841",
        rows=_collectri,
        least_rows=43_000,
    ),
    Collection(
        name="dorothea",
        title="DoRothEA",
        version="levels A to C, from OmniPath",
        url=(
            "https://omnipathdb.org/interactions/"
            "?genesymbols=1&datasets=dorothea&dorothea_levels=A,B,C&fields=dorothea_level&license=academic"
        ),
        file="dorothea_ABC.tsv",
        sha256=None,
        licence="academic use; the databases that it draws on keep their own terms",
        citation="Garcia-Alonso et al. (2019), Genome Research 29:1363, doi:10.1101/gr.240663.118",
        rows=_dorothea,
        least_rows=10_000,
    ),
)
GENE_SETS = (
    Collection(
        name="hallmark",
        title="MSigDB Hallmark",
        version="2024.1.Hs",
        url="https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2024.1.Hs/h.all.v2024.1.Hs.symbols.gmt",
        file="h.all.v2024.1.Hs.symbols.gmt",
        sha256="ee2463540042078bfa3f67828e1e223bb354446d9fbb4d22845866835ba5c772",
        licence="CC BY 4.0",
        citation="Liberzon et al. (2015), Cell Systems 1:417, doi:10.1016/j.cels.2015.12.004",
        rows=_hallmark,
        least_rows=50,
        ending=".gmt",
    ),
)
