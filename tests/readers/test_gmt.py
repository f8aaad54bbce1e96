import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.sets.gmt import read_described_sets, read_gene_list
from dasknet.sources.source import Source

word = st.text("ABc12:", min_size=1, max_size=5) | st.just("nan")


@given(st.dictionaries(word, st.lists(word, min_size=1, unique=True), min_size=1), st.sampled_from(["\n", "\t\t\r\n"]))
def test_gmt_and_long_tables_are_read_back(saved, sets, end):
    assert (
        read_described_sets(saved("".join("\t".join([name, "a, b", *genes]) + end for name, genes in sets.items())))[0]
        == sets
    )
    long = pd.DataFrame([(name, gene) for name, genes in sets.items() for gene in genes], columns=["term", "gene"])
    assert (
        read_described_sets(Source("frame", frame=long))[0]
        == read_described_sets(saved(long.to_csv(index=False)))[0]
        == sets
    )


def test_a_gene_list_is_not_gene_sets(saved):
    with pytest.raises(InputError, match="no gene sets"):
        read_described_sets(saved("ESR1\nMYC\n"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "ESR1\nnan\nESR1\n",
        "# up\nGene\nESR1\n\nnan",
        '"","x"\n"1","ESR1"\n"2","nan"\n',
        "ESR1\t2.5\nnan\t1.5\n",
        "ESR1, nan\n",
    ],
)
def test_gene_lists(saved, text):
    assert read_gene_list(saved(text)).to_dict("list") == {"gene": ["ESR1", "nan"]}


@pytest.mark.parametrize("header", ["", "gene\tcluster\n"])
def test_clusters(saved, header):
    assert list(read_gene_list(saved(header + "A\t1\nB\t1\nC\t2\nD\t2\n"))["cluster"]) == list("1122")
