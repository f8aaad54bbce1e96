import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.sets.ontology import is_gaf, read_gaf, read_obo
from dasknet.sources.source import Source

words = st.text("abcXYZ019,'()-", min_size=1, max_size=8)


def gaf_line(identifier, symbol, term, qualifier="involved_in", synonyms=""):
    cells = ["SGD", identifier, symbol, qualifier, term, "PMID:1", "IDA", "", "P", 'a "name', synonyms, "gene"]
    return "\t".join([*cells, "taxon:4932", "20200101", "SGD", "", ""])


def written(folder, lines, ending="\n"):
    (folder / "file").write_bytes(gzip.compress(ending.join(lines).encode()))
    return Source.file(folder / "file")


@given(st.lists(st.tuples(words, st.sets(st.integers(0, 9))), min_size=1, max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_an_ontology_reads_back(tmp_path_factory, terms, ending):
    lines, parents = ["format-version: 1.2"], []
    for number, (name, above) in enumerate(terms):
        lines += ["", "[Term]", f"id: GO:{number}", f"name: {name} process", 'def: "is_a: GO:99" []']
        lines += [f"{'is_a:' if up % 2 else 'relationship: part_of'} GO:{up} {{x=1}} ! up" for up in above]
        lines += [
            "relationship: regulates GO:98 ! no",
            "intersection_of: part_of GO:97",
            "relationship: has_part GO:96",
        ]
        parents += [(f"GO:{number}", f"GO:{up}") for up in above]
    lines += ["[Typedef]", "id: regulates", "is_a: other"]
    ontology = read_obo(written(tmp_path_factory.mktemp("obo"), lines, ending))
    assert ontology.names == {f"GO:{number}": f"{name} process" for number, (name, _) in enumerate(terms)}
    assert sorted(ontology.parents) == sorted(parents)


@given(st.lists(st.tuples(words, st.integers(1, 5), st.booleans()), min_size=1, max_size=8), st.booleans())
def test_annotations_read_back(tmp_path_factory, annotations, has_header):
    lines = [gaf_line("S" + g, g, f"GO:{t}", "NOT|enables" if negated else "") for g, t, negated in annotations]
    source = written(tmp_path_factory.mktemp("gaf"), ["!gaf-version: 2.2"] * has_header + lines)
    assert is_gaf(source)
    assert set(read_gaf(source, []).rows()) == {(f"GO:{t}", g) for g, t, negated in annotations if not negated}


@pytest.mark.parametrize("known", [["CLN3", "act1"], ["S1", "S2"], ["YAL040C", "YFL039C", "shared"]])
def test_genes_go_by_the_names_that_the_study_uses(tmp_path, known):
    lines = [
        gaf_line("S1", "CLN3", "GO:1", synonyms="YAL040C|shared"),
        gaf_line("S2", "ACT1", "GO:2", synonyms="shared|YFL039C"),
    ]
    assert read_gaf(written(tmp_path, lines), known).rows() == [("GO:1", known[0]), ("GO:2", known[1].upper())]


def test_faults_are_named(tmp_path):
    source = written(tmp_path, ["!gaf-version: 2.2", gaf_line("S1", "CLN3", "GO:1"), "SGD\tS2\tACT"])
    with pytest.raises(InputError, match="line 3: not a GAF line"):
        read_gaf(source, [])
    with pytest.raises(InputError, match="OBO format"):
        read_obo(source)
    assert not is_gaf(written(tmp_path, ["GO:1\tname\t" + "\t".join("ABCDEFGHIJKLMNOPQ")]))


def test_the_default_namespace_and_part_of_by_its_identifier(saved):
    terms = "[Term]\nid: A:1\nnamespace: own\n[Term]\nid: A:2\nrelationship: BFO:0000050 A:1 ! part of\n"
    ontology = read_obo(saved("default-namespace: plant\n" + terms))
    assert (ontology.namespaces, ontology.parents) == ({"A:1": "own", "A:2": "plant"}, [("A:2", "A:1")])
