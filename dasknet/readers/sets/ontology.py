"""Ontologies in OBO format, and GO annotations in GAF format."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from dasknet.errors import InputError
from dasknet.guards.notes import note
from dasknet.readers.genes.identifiers import positions
from dasknet.readers.tables.text import first_bytes, read_text
from dasknet.sources.source import Source

_TAG = re.compile(
    r"^[ \t]*(id|name|namespace|alt_id|is_a|relationship|is_obsolete|replaced_by):[ \t]*(\S.*)", re.MULTILINE
)
_PART_OF = ("part_of", "BFO:0000050", "OBO_REL:part_of")
_GAF_LINE = r"(?:[^\t\n]*\t){4}[A-Za-z]+:\d+\t(?:[^\t\n]*\t){3}[A-Za-z]\t"


@dataclass
class Ontology:
    names: dict[str, str] = field(default_factory=dict)
    """The name of each term that is in use."""
    namespaces: dict[str, str] = field(default_factory=dict)
    parents: list[tuple[str, str]] = field(default_factory=list)
    """Child and parent, by `is_a` or `part_of`: the only relations along which an annotation stays true."""
    successors: dict[str, str] = field(default_factory=dict)
    """The term that now stands for a secondary identifier, or for an obsolete term."""
    obsolete: set[str] = field(default_factory=set)


def read_obo(source: Source) -> Ontology:
    ontology = Ontology()
    header, *stanzas = re.split(r"^[ \t]*\[", read_text(source), flags=re.MULTILINE)
    default_namespace = re.findall(r"^[ \t]*default-namespace:[ \t]*(\S+)", header, re.MULTILINE) or [""]
    for stanza in stanzas:
        if not stanza.startswith("Term]"):
            continue
        tags: dict[str, list[list[str]]] = defaultdict(list)
        for tag, value in _TAG.findall(stanza):
            tags[tag].append(value.split() or [""])
        if not tags["id"]:
            raise InputError(f"{source}: a [Term] has no id. The file may be cut off; download it again.")
        first = {tag: [words[0] for words in values] for tag, values in tags.items()}
        term = first["id"][0]
        ontology.successors |= dict.fromkeys(first.get("alt_id", []), term)
        if "true" in first.get("is_obsolete", []):
            ontology.obsolete.add(term)
            if len(first.get("replaced_by", [])) == 1:
                ontology.successors[term] = first["replaced_by"][0]
            continue
        ontology.names[term] = re.sub(r"\\(.)| ! .*", r"\1", " ".join(tags["name"][0])) if tags["name"] else term
        ontology.namespaces[term] = first.get("namespace", default_namespace)[0]
        wholes = [words[1] for words in tags["relationship"] if words[0] in _PART_OF and len(words) > 1]
        ontology.parents += [(term, parent) for parent in (*first.get("is_a", []), *wholes)]
    if not ontology.names:
        raise InputError(f"{source}: no [Term] in it. Give an ontology in OBO format, such as go-basic.obo.")
    return ontology


def is_gaf(source: Source) -> bool:
    head = first_bytes(source, 1 << 16).replace(b"\0", b"")
    return bool(re.search(rf"!gaf-version|^{_GAF_LINE}".encode(), head, re.MULTILINE))


def read_gaf(source: Source, known_genes: Collection[str]) -> pl.DataFrame:
    """Distinct rows of `term` and `gene`, without the annotations that say NOT.

    Genes go by their symbols, their database identifiers or their synonyms: whichever match most of `known_genes`.
    """
    lines = pl.DataFrame({"text": read_text(source).split("\n")}).with_row_index("line", 1)
    lines = lines.filter(~pl.col("text").str.contains(r'^\s*$|^"?!'))
    for line in lines.filter(~pl.col("text").str.contains(f"^{_GAF_LINE}"))["line"][:1]:
        raise InputError(
            f"{source}, line {line}: not a GAF line, which has 15 or 17 tab-separated columns and the term in the "
            "fifth. The file may be cut off; download it again."
        )
    places = {"identifiers": 1, "symbols": 2, "qualifier": 3, "term": 4, "synonyms": 10}
    fields = lines["text"].str.splitn("\t", 12).struct
    table = pl.DataFrame({name: fields[at].str.strip_chars(' "') for name, at in places.items()})
    negated = table["qualifier"].str.contains(r"(?i)(^|\|)NOT(\||$)")
    if negated.any():
        note(f"{source}: left out {negated.sum():,} annotations that say NOT.")
    table = table.filter(~negated)
    products = table.select("symbols", "identifiers", "synonyms").unique()
    synonyms = products.select("symbols", gene=pl.col("synonyms").str.split("|")).explode("gene").unique()
    # A synonym that several genes share names none of them.
    spellings = {
        "symbols": products.select("symbols", gene="symbols").unique(),
        "identifiers": products.select("symbols", gene="identifiers").unique(),
        "synonyms": synonyms.filter(pl.col("gene").is_unique()).drop_nulls(),
    }
    matches = {kind: (positions(known_genes, names["gene"]) >= 0).sum() for kind, names in spellings.items()}
    kind = max(matches, key=matches.__getitem__)
    note(f"{source}: genes go by their {kind}.")
    if kind == "synonyms":
        # Many symbols are also the systematic name, which is then not repeated as a synonym.
        names = pl.concat([spellings["symbols"], spellings["synonyms"]]).unique("gene", keep="last")
        names = names.filter(positions(names["gene"], known_genes) >= 0)
        pairs = table.select("term", "symbols").unique().join(names, on="symbols").select("term", "gene")
    else:
        pairs = table.select("term", gene=kind)
    return pairs.filter(pl.col("gene") != "").unique().sort("term", "gene")
