import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.expression.values import read_expression
from dasknet.sources.source import Source

random = np.random.default_rng(0)
LEVELS = random.normal(7, 2, (400, 1))
CHANGES = random.normal(0, 0.3, (400, 6))
COUNTS = random.poisson(2 ** (LEVELS + CHANGES - 2))


def source(values, genes=None):
    values = np.asarray(values)
    genes = [f"g{at:03}" for at in range(len(values))] if genes is None else genes
    return Source("matrix", frame=pd.DataFrame(values, genes, [f"s{at}" for at in range(values.shape[1])]))


@pytest.mark.parametrize(
    ("values", "said", "scale"),
    [
        (COUNTS, "counts", "log"),
        (COUNTS * 0.37, "counts", "log"),
        (2 ** (LEVELS + CHANGES), "intensities", "log"),
        (2 ** (LEVELS + CHANGES) - 30, "intensities", "log"),
        (LEVELS + CHANGES, "logs", "log"),
        (LEVELS + CHANGES - 7, "logs", "log"),
        (CHANGES, "log ratios", "log-ratio"),
        (np.abs(CHANGES[:, :1]), "log ratios", "log-ratio"),
    ],
)
def test_the_scale_is_recognised_and_said(notes, values, said, scale):
    expression = read_expression(source(values))
    assert f"{said};" in notes[0]
    assert expression.scale == scale
    assert (expression.values.dtypes == np.float32).all()
    assert expression.values.abs().to_numpy().max() < 20


@pytest.mark.parametrize("values", [COUNTS, 2 ** (LEVELS + CHANGES)])
def test_a_deeper_sample_is_no_change(values):
    both = read_expression(source(np.column_stack([values, values[:, 0] * 3]))).values
    np.testing.assert_allclose(both["s6"], both["s0"], atol=1e-4)


@pytest.mark.parametrize(
    ("bad", "scale", "message"),
    [(-3, "counts", "g005 is -3 in s2"), (1e5, "log-ratio", "cannot be log ratios"), (999, "auto", "reach 999")],
)
def test_values_that_cannot_be_the_scale(bad, scale, message):
    values = LEVELS + CHANGES
    values[5, 2] = bad
    with pytest.raises(InputError, match=message):
        read_expression(source(values), scale)


def test_an_empty_library_is_named():
    with pytest.raises(InputError, match="nothing was measured in s1"):
        read_expression(source(COUNTS * [1, 0, 1, 1, 1, 1]))


@given(st.integers(0, 99), st.sampled_from([COUNTS, 2 ** (LEVELS + CHANGES), CHANGES]))
def test_row_order_changes_no_bit(seed, values):
    random = np.random.default_rng(seed)
    genes, order = np.char.add("g", random.integers(0, 300, 400).astype(str)), random.permutation(400)
    assert read_expression(source(values, genes)).values.equals(
        read_expression(source(values[order], genes[order])).values
    )


def test_repeated_constant_and_date_genes(notes):
    rows = [[1, 4], [5, 5], [3, np.nan], [np.nan, np.nan], [0, 0], [1, 0]]
    genes = ["b", "flat", "b", "none", "zero", "1-Mar"]
    assert read_expression(source(rows, genes), "log").values.T.to_dict("list") == {"1-Mar": [1, 0], "b": [2, 4]}
    assert "1-Mar" in notes[0]
    assert "3 genes that are constant" in notes[2]
    assert list(read_expression(source(rows, genes), "log-ratio").values.index) == ["1-Mar", "b", "flat"]
    assert "zero" in read_expression(source(np.array(rows)[:, :1], genes)).values.index


def test_samples_in_rows():
    frame = source(COUNTS).frame
    expected = read_expression(source(COUNTS)).values
    turned = Source("matrix", frame=frame.T)
    assert read_expression(turned, known_genes=frame.index.str.upper()[:20]).values.equals(expected)
    assert read_expression(turned, known_samples=frame.columns).values.equals(expected)


@pytest.mark.parametrize("header", ["ID\tentrez\tGene Symbol\n", ""])
def test_probes_become_genes(saved, header):
    gene_map = saved(header + "p1\t1\tA\np2\t1\tA\np3\t2\tB /// C\np4\t\t---\np5\t4\tD\n")
    matrix = source([[1, 2], [3, 6], [1, 2], [1, 2], [7, 8]], ["p1", "p2", "p3", "p4", "p5"])
    values = read_expression(matrix, "log", known_genes=["A", "D"], gene_map=gene_map).values
    assert values.T.to_dict("list") == {"A": [2, 4], "D": [7, 8]}


def test_a_table_of_differential_expression_is_one_contrast(saved):
    text = '"","baseMean","log2FoldChange","lfcSE","stat","pvalue","padj"\n"A",900,1,0.2,5,0,0\n"B",4,-2,2,-1,0.3,NA\n'
    expression = read_expression(saved(text))
    assert (expression.scale, expression.values.to_dict("list")) == ("log-ratio", {"stat": [5, -1]})


def test_repeated_samples_are_refused(saved):
    with pytest.raises(InputError, match="several samples are called a"):
        read_expression(saved("gene,a,a\nx,1,2\ny,3,5\n"))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("yeast/gasch_expression.tsv.gz", "log ratios"),
        ("yeast/kemmeren_deletions.tsv.gz", "log ratios"),
        ("bsubtilis/expression.tsv.gz", "logs"),
        ("er/dzida/PolII_rep1_gene_counts.tsv.gz", "counts"),
        ("formats/all_aml_train.gct.gz", "unlogged intensities"),
    ],
)
def test_public_scales(data, notes, name, said):
    read_expression(Source.file(data / name))
    assert f"look like {said};" in " ".join(notes)
