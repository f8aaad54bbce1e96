import pytest

from dasknet import InputError
from dasknet.readers.genes.identifiers import match_genes
from dasknet.readers.sets.signatures import read_signatures
from dasknet.sources.source import Source


def test_a_table_keeps_its_conditions_and_times(tmp_path):
    (tmp_path / "s.csv").write_text("Module;Condition;Time;Gene\nA;e2;1h;ESR1\nA;;45min;nan\nA;e2;1h;\n")
    table = read_signatures(Source.file(tmp_path / "s.csv"))
    assert table[["condition", "time", "gene"]].to_numpy().tolist() == [["e2", 60, "ESR1"], ["all", 45, "nan"]]


def test_a_table_without_genes_is_an_error(tmp_path):
    (tmp_path / "s.tsv").write_text("module\tgene\nA\t\nB\t\n")
    with pytest.raises(InputError, match=r"s\.tsv"):
        read_signatures(Source.file(tmp_path / "s.tsv"))


def test_one_spelling_does_not_keep_another_from_matching():
    assert list(match_genes(["Esr1", "ESR1", "x"], ["MYB", "ESR1"], "a", "b", pooled=True)) == [1, 1, -1]
