import numpy as np
import pytest

from dasknet import InputError
from dasknet.readers.genes.catalogue import identify
from dasknet.readers.genes.gene_map import read_gene_map
from dasknet.readers.genes.identifiers import match_genes, positions
from dasknet.readers.genes.symbols import gene_symbols, regulator_symbols

# Six genes, in the same order in each list.
HUMAN = ["TP53", "BMAL1", "ZNF281", "MYC", "POU5F1", "NR3C1"]
MOUSE = ["Trp53", "Bmal1", "Zfp281", "Myc", "Pou5f1", "Nr3c1"]
ENSEMBL = [f"ENSG{number:011}" for number in (141510, 133794, 162702, 136997, 204531, 113580)]
MOUSE_ENSEMBL = [f"ENSMUSG{number:011}.7" for number in (59552, 55116, 41483, 22346, 24406, 24431)]
ENTREZ = ["7157", "406", "23528", "4609", "5460", "2908"]
MOUSE_ENTREZ = ["22059", "11865", "226442", "17869", "18999", "14815"]
FORMER, CAPITALS = ["TP53", "ARNTL", *HUMAN[2:]], [name.upper() for name in MOUSE]
LISTS = [HUMAN, MOUSE, ENSEMBL, MOUSE_ENSEMBL, ENTREZ, MOUSE_ENTREZ, FORMER, CAPITALS]


@pytest.mark.parametrize("names", LISTS)
def test_any_kind_of_name_matches_any_other(names):
    for reference in LISTS:
        assert positions(names, reference[::-1]).tolist() == [5, 4, 3, 2, 1, 0]


def test_orthologues_outweigh_letter_case():
    assert positions(["GSTM2", "BEX1"], ["Gstm2", "Gstm7", "Bex1"]).tolist() == [1, -1]
    assert positions(["gstm2", "tp53"], ["GSTM2", "TP53"]).tolist() == [0, 1]


def test_a_gene_matches_itself_before_its_orthologue_or_former_name():
    assert positions(["Bmal1", "ARNTL", "BMAL1"], [ENSEMBL[1]]).tolist() == [-1, -1, 0]
    assert match_genes(["Bmal1", "ARNTL", "BMAL1"], ["BMAL1"], "a", "b", pooled=True).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "numbers",
    [range(1, 4), range(1, 20_000), np.random.default_rng(0).choice(22_000, 500), range(7_892_501, 7_893_000)],
)
def test_row_and_probe_numbers_are_no_entrez_identifiers(numbers):
    assert identify(list(map(str, numbers))) is None


def test_yeast_symbols_are_not_taken_for_former_human_ones():
    others = ["SWI4", "SWI6", "FKH2", "NDD1", "CLN3"]
    assert positions(["CDC2", *others], ["CDK1", "MCM1", *others]).tolist()[0] == -1


@pytest.mark.parametrize(
    ("genes", "organism", "shown"),
    [
        (ENSEMBL, None, HUMAN),
        (ENTREZ, "human", HUMAN),
        (MOUSE_ENSEMBL, None, MOUSE),
        (CAPITALS, "mouse", MOUSE),
        (FORMER, "human", FORMER),
        (ENSEMBL, "none", ENSEMBL),
    ],
)
def test_identifiers_are_shown_as_symbols(genes, organism, shown):
    symbols = gene_symbols(genes, organism, "counts")
    assert [symbols.get(gene, gene) for gene in genes] == shown


@pytest.mark.parametrize(
    ("genes", "organism"), [(MOUSE, "human"), (HUMAN, "mouse"), (ENSEMBL, "mouse"), (["YAL001C"], "human")]
)
def test_the_wrong_organism_is_refused(genes, organism):
    with pytest.raises(InputError, match=f"--organism {organism}: counts has"):
        gene_symbols(genes, organism, "counts")


def test_regulators_are_named_as_the_genes_are():
    assert regulator_symbols([*FORMER, "AP1"], MOUSE, "prior") == [*MOUSE, "AP1"]
    assert regulator_symbols(MOUSE_ENSEMBL, HUMAN, "prior") == HUMAN
    assert regulator_symbols(FORMER, HUMAN, "prior") == FORMER
    assert regulator_symbols(["TP53", "Trp53", "MYC"], MOUSE, "prior") == ["TP53", "Trp53", "Myc"]
    assert regulator_symbols(["YDL056W", "SWI4"], ["MBP1"], "prior", [("YDL056W", "MBP1")]) == ["MBP1", "SWI4"]


GTF = 'I\tsgd\tgene\t1\t9\t.\t+\t.\tgene_id "{}";{}\n'


@pytest.mark.parametrize(
    "text",
    [
        "gene\tsymbol\nYDL056W\tMBP1\nYAL069W\t\n",
        GTF.format("YDL056W", ' gene_name "MBP1";') + GTF.format("YAL069W", ""),
    ],
)
def test_a_gene_without_a_symbol_keeps_its_identifier(saved, text):
    genes = read_gene_map(saved(text), ["YDL056W", "YAL069W", "spike"], saved("", "counts"))
    assert (genes, genes.aliases) == ({"YDL056W": "MBP1", "YAL069W": "YAL069W"}, [("YDL056W", "MBP1")])


def test_probes_are_shown_as_symbols_though_the_prior_has_identifiers(saved):
    table = saved("probe\torf\tsymbol\np1\tYDL056W\tMBP1\np2\tYAL069W\t\np3\t\t\n")
    genes = read_gene_map(table, ["p1", "p2", "p3"], saved("", "counts"), ["YDL056W", "YAL069W"])
    assert (genes, genes.aliases) == ({"p1": "MBP1", "p2": "YAL069W"}, [("YDL056W", "MBP1")])
