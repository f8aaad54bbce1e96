import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.sets.binding import P_VALUE_CAP, P_VALUE_OFFSET, read_binding
from dasknet.sources.source import Source


def pairs_of(binding):
    cells = binding.weights.tocoo()
    return {(binding.regulators[j], binding.genes[i]): w for i, j, w in zip(*cells.coords, cells.data, strict=True)}


@given(
    st.dictionaries(
        st.tuples(st.sampled_from(["A", "RXRA::VDR", "nan"]), st.sampled_from(["A", "NA", "nan", "g1", "g2", "007"])),
        st.sampled_from([-1.0, 0.5, 2.0]),
        min_size=1,
    ),
    st.sampled_from(["source,target,weight", "TF,Gene,MOR", "regulator,target_gene,score"]),
)
def test_every_layout_gives_the_same_pairs(saved, pairs, header):
    long = read_binding(saved(header + "\n" + "".join(f"{tf},{gene},{w}\n" for (tf, gene), w in pairs.items())))
    assert (pairs_of(long), long.is_complete) == (pairs, False)
    assert (long.genes, long.weights.dtype) == (sorted(long.genes), np.float32)
    genes = ["g2", "A", "NA", "nan", "g1", "007"]
    matrix = pd.Series(pairs).unstack(0).reindex(genes).fillna(0)
    for frame in (matrix, matrix.T):
        wide = read_binding(saved(frame.to_csv()), "strength", genes)
        assert (pairs_of(wide), wide.is_complete) == (pairs, True)


@pytest.mark.parametrize("name", ["sets.gmt", "sets.txt"])
def test_gene_sets(saved, name):
    sets = {f"TF{size}": [f"G{at}" for at in range(size)] for size in range(1, 10)}
    binding = read_binding(saved("".join("\t".join([tf, "", *genes]) + "\n" for tf, genes in sets.items()), name))
    assert pairs_of(binding) == {(tf, gene): 1 for tf, genes in sets.items() for gene in genes}


def test_repeated_pairs_and_gc(saved):
    binding = read_binding(saved("source,target,weight,gc\nA,y,1,0.5\nA,x,-3,0.25\nA,x,2,0.25\nA,y,-1,0.5\nA,z,0,\n"))
    assert pairs_of(binding) == {("A", "x"): -3, ("A", "y"): 1}
    np.testing.assert_array_equal(binding.gc, [0.25, 0.5, np.nan])


def test_a_gene_called_tf_is_not_the_header(saved):
    assert pairs_of(read_binding(saved(",A,B\nx,1,0\nTF,0,2\ny,0,0\n"))) == {("A", "x"): 1, ("B", "TF"): 2}


def test_p_values(saved):
    source = saved("gene,A,B\nw,0,0.5\nx,0.001,NA\ny,1,0.9\n")
    assert pairs_of(read_binding(source, "pvalue")) == {("A", "w"): P_VALUE_CAP, ("A", "x"): 3 - P_VALUE_OFFSET}
    with pytest.raises(InputError, match="--binding-scale pvalue"):
        read_binding(source)
    assert read_binding(saved("gene,A,B\nw,1,1\nx,1,0\ny,1,1\n")).weights.nnz == 5


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("gene,A\nx,3\ny,0.1\n", "pvalue", "3 is not a p-value"),
        ("tf,gene,p_value\nA,x,0.01\n", None, "look like p-values"),
        ("source,weight\nA,1\nB,2\n", None, "needs source and target"),
        ("gene,A\nx,0\ny,0\n", None, "no regulator binds"),
        ("gene,A\nx,Inf\ny,0\n", None, "inf is too large"),
    ],
)
def test_faults_are_named(saved, text, scale, message):
    with pytest.raises(InputError, match=message):
        read_binding(saved(text), scale)


def test_collectri(data):
    expected = pd.read_csv(data / "human/collectri.csv.gz").set_index(["source", "target"])["weight"].to_dict()
    assert pairs_of(read_binding(Source.file(data / "human/collectri.csv.gz"))) == expected
