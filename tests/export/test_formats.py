from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from dasknet import InputError
from dasknet.export import workbook
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.sources.source import Source
from tests.studies import publish_tables

NAMES = ["=SUM(A1)", '<script>"&', "../x", "RXRA::VDR", "SEPT2", "007", "<r>a</r>", "http://x.org", "β{}"]
EDGES = pd.DataFrame({"condition": "all", "source": NAMES, "target": NAMES[::-1], "weight": np.linspace(-1, 1, 9)})
EDGES = EDGES.assign(probability=[np.nan, *[0.5] * 8], in_module=EDGES.weight > 0)


@pytest.fixture
def results(tmp_path):
    samples = pd.Index(["s/1", "s2"], name="sample")
    activity = pd.DataFrame(np.arange(18.0).reshape(2, 9), samples, pd.Index(NAMES, name="regulator"))
    matrices = {"expression": activity.T.rename_axis(index="gene") + 1, "activity": activity, "activity_z": -activity}
    sheet = pd.DataFrame({"sample": samples[::-1], "condition": ["b", "a"], "time": np.nan})
    modules = pd.DataFrame({"module": "=M", "analysis": "modules", "condition": "all", "time": np.nan, "gene": NAMES})
    return publish_tables(tmp_path / "study", "modules", {"samples": sheet}, matrices, edges=EDGES, modules=modules)


def test_graphml_holds_every_edge_with_its_attributes(results, tmp_path):
    timed = pd.DataFrame({"time": [0.0, 45.0], "source": "a\x01", "target": "b", "weight": [1e-9, -2], "layer": 1})
    publish_tables(tmp_path / "study", "network", network_edges=timed)
    graph, dynamic = map(nx.read_graphml, results.export("graphml"))
    edges = nx.to_pandas_edgelist(graph).set_index("source").loc[NAMES].reset_index()
    pd.testing.assert_frame_equal(edges[EDGES.columns], EDGES)
    assert list(edges.interaction[3:6]) == ["represses", "regulates", "activates"]
    assert [(edge["time"], edge["weight"]) for edge in dynamic["a\ufffd"]["b"].values()] == [(0, 1e-9), (45, -2)]
    assert dynamic.nodes["b"] == {"name": "b", "role": "target"}


def test_gmt_and_parquet_read_back(results):
    assert read_described_sets(Source.file(*results.export("gmt")))[0] == {"=M": sorted(NAMES)}
    paths = results.export("parquet")
    assert [Path(path).stem for path in paths] == results.names
    for path in paths:
        pd.testing.assert_frame_equal(pd.read_parquet(path), results[Path(path).stem])


def test_names_stay_text_in_the_workbook(results):
    book = openpyxl.load_workbook(*results.export("xlsx"))
    assert book.sheetnames == ["findings", "legend", "edges", "modules"]
    cells = [*book["edges"]["B"][1:], book["findings"]["C2"]]
    assert [cell.value for cell in cells] == [*NAMES, "=Found."]
    assert {(cell.data_type, cell.number_format, cell.hyperlink) for cell in cells} == {("s", "@", None)}
    assert [cell.value for cell in book["edges"][2][3:]] == [-1, None, False]


def test_nothing_is_cut_silently_from_the_workbook(results, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 5)
    publish_tables(tmp_path / "study", "enrich", enrichment=pd.DataFrame({"genes": ["G;" * 20_000]}))
    with pytest.warns(UserWarning, match="spread over 2|were cut") as said:
        sheets = pd.read_excel(*results.export("xlsx"), sheet_name=None, engine="openpyxl", dtype={"source": str})
    assert len(said) == 3
    assert [*sheets["edges 1 of 2"].source, *sheets["edges 2 of 2"].source] == NAMES
    assert sheets["enrichment"].genes[0].endswith(workbook.CUT)


def test_anndata_has_activities_in_obsm(results):
    anndata = pytest.importorskip("anndata")
    with pytest.warns(UserWarning, match="percent-encoded"):
        read = anndata.read_h5ad(*results.export("anndata"))
    pd.testing.assert_frame_equal(
        read.to_df(), results.expression.T, check_names=False, check_index_type=False, check_column_type=False
    )
    assert list(read.obs.condition) == ["a", "b"]
    assert list(read.obsm["activity"].columns) == [name.replace("/", "%2F") for name in NAMES]
    np.testing.assert_array_equal(read.obsm["activity_z"], results.activity_z)


def test_empty_tables_give_valid_files(tmp_path):
    modules = pd.DataFrame(columns=["module", "analysis", "condition", "time", "gene"])
    results = publish_tables(tmp_path, "modules", edges=EDGES[:0], modules=modules)
    graphml, gmt, *_ = results.export()
    assert not nx.read_graphml(graphml)
    assert not Path(gmt).read_text()
    with pytest.raises(InputError, match="has no expression and activities"):
        results.export("anndata")


def test_a_change_withdraws_exports_but_keeps_what_the_user_wrote(results, tmp_path):
    gmt, graphml = map(Path, results.export(["gmt", "graphml"]))
    (snapshot,) = results.export("gmt", to=tmp_path / "paper")
    gmt.write_text("edited")
    (gmt.parent / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"already holds modules\.gmt"):
        results.export("gmt")
    publish_tables(tmp_path / "study", "modules", edges=EDGES[:2])
    left = {path.name.split("-")[0]: path.read_text() for path in gmt.parent.iterdir()}
    assert left == {"modules.outdated": "edited", "notes.txt": "mine"}
    assert Path(snapshot).exists()
    results.export("graphml", to=tmp_path / "paper")
    assert {path.name for path in (tmp_path / "paper").iterdir()} == {graphml.name, "dasknet-export.json"}


def test_the_command_overwrites_only_its_own_files(results, tmp_path, command):
    (tmp_path / "results.xlsx").write_text("mine")
    words = "export", "--out", tmp_path / "study", "--to", tmp_path, "--format", "gmt"
    assert "results.xlsx" in command(*words, "xlsx", status=2).stderr
    assert not (tmp_path / "modules.gmt").exists()
    assert command(*words).stdout.split() == results.export("gmt", to=tmp_path)
    with pytest.raises(InputError, match="export of another study"):
        publish_tables(tmp_path / "other", "modules", edges=EDGES).export("graphml", to=tmp_path)
    assert (tmp_path / "results.xlsx").read_text() == "mine"


def test_the_graph_of_modules_has_changes_on_its_nodes(tmp_path):
    edges = pd.DataFrame({"condition": ["<a>", "b", "b"], "source": "TF", "target": ["G", "G", "H"], "weight": 1.0})
    edges = edges.assign(change=[2.0, -1.0, 0.5], q_value=0.01, in_module=[True, True, False])
    calls = pd.DataFrame({"condition": ["<a>", "b"], "regulator": "TF", "score": 3.0, "direction": ["up", "down"]})
    results = publish_tables(tmp_path, "modules", edges=edges, regulators=calls.assign(q_value=0.02))
    results.export("graphml")
    graph = nx.read_graphml(tmp_path / "export" / "modules.graphml")
    assert list(graph.edges()) == [("TF", "G")] * 2
    assert (graph.nodes["G"]["change (<a>)"], graph.nodes["G"]["change (b)"]) == (2, -1)
    assert graph.nodes["TF"]["direction (b)"] == "down"


def test_the_workbook_explains_its_columns_and_takes_unknown_flags(tmp_path):
    calls = pd.DataFrame({"regulator": ["A", "B"], "expressed": pd.array([True, None], "boolean")})
    sheets = pd.read_excel(*publish_tables(tmp_path, "modules", regulators=calls).export("xlsx"), sheet_name=None)
    assert list(sheets["legend"].column) == ["regulator", "expressed"]
    assert "own gene" in sheets["legend"].meaning[1]
    assert sheets["regulators"].expressed.isna().tolist() == [False, True]
