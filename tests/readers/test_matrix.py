import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.tables import delimited
from dasknet.readers.tables.matrix import read_matrix
from dasknet.sources.source import Source


def planted(genes, samples=3, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(0, 3, (genes, samples)).round(2)
    values[1:][random.random((genes - 1, samples)) < 0.1] = np.nan
    return pd.DataFrame(
        values, ["nan", "NA", *(f"g{at}" for at in range(2, genes))], [f"s{at}" for at in range(samples)]
    )


def check_same(source, expected):
    pd.testing.assert_frame_equal(read_matrix(source), expected, check_names=False, check_exact=True)


@given(
    st.sampled_from([3, 30, 400]),
    st.integers(1, 4),
    st.sampled_from([("\t", "."), (",", "."), (";", ","), (";", "."), ("\t", ",")]),
    st.sampled_from(["", "NA", "NaN", "#N/A", "null"]),
    st.sampled_from([False, "", "gene"]),
    st.sampled_from(["", "# a comment\n", "A title\n\n"]),
    st.sampled_from([0, 2]),
)
def test_what_pandas_writes_is_read_back(saved, genes, samples, marks, missing, corner, title, quoting):
    matrix = planted(genes, samples)
    text = matrix.to_csv(sep=marks[0], decimal=marks[1], na_rep=missing, index_label=corner, quoting=quoting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "PIECE_CHARACTERS", 2000)
        check_same(saved(title + text), matrix)


@pytest.mark.parametrize("genes", [5, 300])
def test_formats_with_annotation(saved, genes):
    matrix = planted(genes)

    def rows(**before):
        return matrix.assign(**before)[[*before, *matrix]].to_csv(sep="\t", index_label="Geneid")

    for text in (
        f"#1.2\n{genes}\t3\n" + rows(Description=7),
        f"#1.3\n{genes}\t3\t2\t1\n" + rows(a=1, b=2).replace("\n", "\ndose\tna\tna\t1\t2\t3\n", 1),
        '!Series_title\t"a, b"\n\n!Sample_title\t"a"\t"b"\t"c"\n!series_matrix_table_begin\n'
        + rows()
        + "!series_matrix_table_end\n",
        '# Program:featureCounts; Command:"a" "b"\n' + rows(Chr="1;1", Start="5;9", End=20, Strand="+", Length=15),
        rows(note='the 5" end, "so"', Entrez=2099) + "__no_feature\t\t\t1\t2\t3\n",
    ):
        check_same(saved(text), matrix)


@pytest.mark.parametrize(("mark", "last"), [(".", "1,234.5"), (",", "1.234,5")])
def test_columns_that_change_far_down_a_file(saved, monkeypatch, mark, last):
    monkeypatch.setattr(delimited, "PIECE_CHARACTERS", 2000)
    matrix = planted(500)
    text = matrix.assign(Chr=1).to_csv(sep=";", decimal=mark)
    matrix.loc["last"] = [1234.5, 1, 2]
    check_same(saved(f"{text}last;{last};1;2;X\n"), matrix)


def test_containers(tmp_path):
    matrix = planted(20)
    matrix.to_excel(tmp_path / "a.xlsx")
    matrix.to_parquet(tmp_path / "a.parquet")
    check_same(Source.file(tmp_path / "a.xlsx"), matrix)
    check_same(Source.file(tmp_path / "a.parquet"), matrix)
    for frame in (matrix, matrix.reset_index(), matrix.assign(gene=matrix.index).reset_index(drop=True)):
        check_same(Source("frame", frame=frame), matrix)
    entrez = matrix.set_axis(range(100_000_001, 100_000_021))
    assert read_matrix(Source("frame", frame=entrez), np.float32).index[0] == "100000001"


def test_h5ad(tmp_path):
    anndata = pytest.importorskip("anndata")
    matrix = (4 * planted(20)).round() / 4
    anndata.AnnData(matrix.T).write_h5ad(tmp_path / "a.h5ad")
    check_same(Source.file(tmp_path / "a.h5ad"), matrix)


def test_infinities_are_missing(saved, notes):
    matrix = read_matrix(saved("gene,0,30\na,-Inf,1\nb,2,3\n"))
    assert matrix.isna().to_numpy().tolist() == [[True, False], [False, False]]
    assert "1 infinite" in notes[0]


@pytest.mark.parametrize("genes", [3, 500])
@pytest.mark.parametrize(
    ("last", "message"),
    [("x\t1\t2..5\t3\n", "column s1: '2..5' is not"), ("x\t1\tfailed\t3\n", "column s1: 'failed'"), ("x\t1", "fewer")],
)
def test_a_bad_line_is_named(saved, genes, last, message):
    with pytest.raises(InputError, match=f"line {genes + 2}.*{message}"):
        read_matrix(saved(planted(genes).to_csv(sep="\t") + last))


def test_a_missing_header_or_missing_identifiers(saved):
    with pytest.raises(InputError, match="Add a header"):
        read_matrix(saved("ESR1\t1.5\t2\nTP53\t3\t4\n"))
    with pytest.raises(InputError, match="not identifiers"):
        read_matrix(Source("frame", frame=planted(9).reset_index(drop=True)))


def test_public_files(data):
    spellman = read_matrix(Source.file(data / "yeast/spellman_as_published.txt.gz"))
    np.testing.assert_array_equal(spellman, pd.read_table(data / "yeast/spellman_expression.tsv.gz", index_col=0))
    for name, skipped, first in [("all_aml_train.gct.gz", 2, 1), ("GSE42872_series_matrix.txt.gz", 59, 0)]:
        expected = pd.read_table(data / "formats" / name, skiprows=skipped, index_col=0, comment="!").iloc[:, first:]
        np.testing.assert_allclose(read_matrix(Source.file(data / "formats" / name)), expected)
    assert read_matrix(Source.file(data / "formats/test.gct")).shape == (5, 7)
    with pytest.raises(InputError, match="no values"):
        read_matrix(Source.file(data / "formats/GSE99709_series_matrix.txt.gz"))


@pytest.mark.parametrize("genes", [5, 300])
def test_a_gene_may_start_with_a_hash(saved, genes):
    matrix = planted(genes).rename(index={"nan": "#1", "g4": "#x", "g299": "#y"})
    check_same(saved(matrix.to_csv(sep="\t") + "#end\t\t\t\n# made by\tme\n"), matrix)
