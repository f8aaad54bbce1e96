import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.genes.identifiers import match_genes, match_samples, positions


def test_each_rule_only_where_unambiguous():
    reference = ["ESR1", "ENSG00000141510", "Dl", "dl", "MYC", "A", "B"]
    aliases = [("ENSG00000136997", "MYC"), ("id1", "A"), ("id1", "B")]
    names = ["Esr1", "ENSG00000141510.24", "dl", "ENSG00000136997.3", "id1", "Esr1"]
    assert match_genes(names, reference, "a", "b", aliases).tolist() == [0, 1, 3, 4, -1, 0]
    assert positions(["DL"], reference).tolist() == [-1]
    assert positions(["AL627309.1"], ["AL627309.2"]).tolist() == [-1]


@given(*[st.lists(st.text("aAbB", min_size=1, max_size=3), unique=True)] * 2)
def test_matching_is_one_to_one_and_ignores_order(names, reference):
    def matched(names, reference):
        return {name: reference[at] for name, at in zip(names, positions(names, reference), strict=True) if at >= 0}

    found = matched(names, reference)
    assert found == matched(names[::-1], reference[::-1])
    assert len(set(found.values())) == len(found)
    assert all(found[name] == name for name in set(names) & set(reference))


def test_overlap_is_judged_by_the_shorter_list():
    many = [f"G{at}" for at in range(5000)]
    assert (match_genes(many, many[:3], "a", "b") >= 0).sum() == 3
    with pytest.raises(InputError, match=r"share 1 of their 5,000 and 100 genes.*has G1.*has YAL0"):
        match_genes(many, ["G0", *(f"YAL{at}" for at in range(99))], "a", "b")


def test_respelled_samples_are_listed_on_both_sides():
    assert match_samples(["b", "c"], ["a", "b"], "sheet", "matrix").tolist() == [1, -1]
    with pytest.raises(InputError, match=r"sheet: 0h-1.*matrix: X0h\.1.*check\.names"):
        match_samples(["0h-1", "b"], ["X0h.1", "b"], "sheet", "matrix")
