import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dasknet
from dasknet import InputError
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.simulate.cohort import write_gene_sets
from dasknet.sources.source import Source
from tests.readers.test_ontology import gaf_line
from tests.studies import publish_tables

GENES = [f"G{i:03d}" for i in range(800)]
TESTED = {"modules": GENES[:600], "network": GENES[:400]}
MODULES = {
    ("ESR1", "modules", "treated", np.nan): GENES[:40],
    ("ESR1", "modules", "control", np.nan): GENES[300:330],
    ("core", "network", "all", 45.0): GENES[:40],
    ("core", "network", "all", 160.0): GENES[100:150],
}
KEY = ["module", "analysis", "condition", "time"]


def study(folder, modules=MODULES):
    members = pd.DataFrame([(*key, gene) for key, genes in modules.items() for gene in genes], columns=[*KEY, "gene"])
    tested = pd.DataFrame([(a, gene) for a, genes in TESTED.items() for gene in genes], columns=["analysis", "gene"])
    return publish_tables(folder, "modules", {"tested_genes": tested}, modules=members)


def enrich(gene_sets, **options):
    return dasknet.enrich_modules(gene_sets, quiet=True, **options)


def lists(**sets):
    return pd.DataFrame([(name, gene) for name, genes in sets.items() for gene in genes], columns=["term", "gene"])


@pytest.fixture(scope="module")
def gmt(tmp_path_factory):
    planted = {"early": GENES[:40], "late": GENES[100:150]}
    return write_gene_sets(tmp_path_factory.mktemp("sets") / "sets.gmt", GENES, planted, decoys=150)


@pytest.fixture(scope="module")
def results(gmt, tmp_path_factory):
    return enrich(gmt, out=study(tmp_path_factory.mktemp("study")).study.location, max_p=1)


def test_each_module_is_tested_as_scipy_would_against_its_own_background(results, gmt):
    found = results.enrichment.groupby(KEY, dropna=False)
    assert len(found) == len(MODULES)
    for (module, analysis, condition, time), rows in found:
        background = set(TESTED[analysis])
        genes = set(MODULES[module, analysis, condition, np.nan if np.isnan(time) else time])
        sets = {name: background & set(own) for name, own in read_described_sets(Source.file(gmt))[0].items()}
        table = pd.DataFrame({name: (len(own & genes), len(own)) for name, own in sets.items()}, ["k", "size"]).T
        table = table[table["size"] >= 3]
        table["p"] = stats.hypergeom.sf(table.k - 1, len(background), table["size"], len(genes))
        table["q"] = stats.false_discovery_control(table.p)
        assert set(rows.term) >= set(table.index[table.k > 0])
        np.testing.assert_allclose(
            rows[["overlap", "term_size", "p_value", "q_value"]], table.loc[rows.term], rtol=1e-9
        )
        assert list(rows.genes) == [";".join(sorted(sets[term] & genes)) for term in rows.term]


def test_planted_sets_and_their_changes_are_found(results):
    enriched = results.enrichment.query("q_value <= 0.01")
    assert list(enriched.term) == ["early", "early", "late"]
    changes = results.enrichment_changes.set_index("term")
    assert (changes.change["early"], changes.change["late"]) == ("lost", "gained")
    late = changes.loc["late"]
    assert (late.time_before, late.time) == (45, 160)
    counts = [[late.overlap, 50 - late.overlap], [late.overlap_before, 40 - late.overlap_before]]
    assert late.change_p == pytest.approx(2 * stats.fisher_exact(counts, "greater").pvalue)
    best = results.enrichment.groupby(KEY, dropna=False).q_value.min()
    assert f"mean enrichment score is {-np.log10(best).mean():.2f}" in results.findings[1]


def test_order_and_cluster_change_nothing(results, gmt, tmp_path, scheduler):
    study(tmp_path / "study", {key: genes[::-1] for key, genes in reversed(MODULES.items())})
    (tmp_path / "sets.gmt").write_text("\n".join(gmt.read_text().splitlines()[::-1]))
    other = enrich(tmp_path / "sets.gmt", out=tmp_path / "study", max_p=1, scheduler=scheduler)
    pd.testing.assert_frame_equal(other.enrichment, results.enrichment, check_exact=True)


def test_an_empty_modules_table_gives_empty_tables_until_it_changes(gmt, tmp_path):
    study(tmp_path, {})
    results = enrich(gmt, out=tmp_path)
    assert results.enrichment.empty
    assert {"module", "term", "q_value"} <= set(results.enrichment)
    assert "enrichment" not in study(tmp_path)


def test_signatures_use_the_given_background_or_else_the_sets_genes():
    sets, signatures = lists(a=GENES[:10], b=GENES[5:50]), lists(mine=["g000", "G001", "G700"], none=["X"])
    results = enrich(sets, signatures=signatures)
    assert results.enrichment.p_value.item() == pytest.approx(stats.hypergeom.sf(1, 50, 10, 2))
    assert any("every gene of the gene sets" in note for note in results.notes)
    assert list(results.enrichment_scores.score.isna()) == [False, True]
    results = enrich(sets, signatures=signatures, background=pd.DataFrame({"gene": GENES}))
    assert results.enrichment.p_value.item() == pytest.approx(stats.hypergeom.sf(1, 800, 10, 3))


def test_annotations_are_propagated(tmp_path):
    stanzas = [
        "id: GO:1\nname: root\nnamespace: process",
        "id: GO:2\nname: child\nnamespace: process\nalt_id: GO:20\nis_a: GO:1",
        "id: GO:3\nname: part\nnamespace: process\nrelationship: part_of GO:2\nrelationship: regulates GO:4",
        "id: GO:4\nname: place\nnamespace: component",
        "id: GO:5\nis_obsolete: true\nreplaced_by: GO:3",
        "id: GO:6\nis_obsolete: true",
    ]
    (tmp_path / "go.obo").write_text("".join(f"[Term]\n{stanza}\n\n" for stanza in stanzas))
    terms = dict(zip("ABCDEFGH", ["GO:1", "GO:2", "GO:20", "GO:3", "GO:5", "GO:4", "GO:6", "GO:9"], strict=True))
    (tmp_path / "go.gaf").write_text("\n".join(gaf_line(f"id{gene}", gene, term) for gene, term in terms.items()))
    options = {"ontology": tmp_path / "go.obo", "signatures": lists(all=list(terms)), "min_size": 1}

    def members(**more):
        return enrich(tmp_path / "go.gaf", **options | more).enrichment.set_index("description").genes.to_dict()

    process = {"root": "A;B;C;D;E", "child": "B;C;D;E", "part": "D;E"}
    assert members() == process | {"place": "F", "GO:9": "H"}
    assert members(namespace="process") == process
    with pytest.raises(InputError, match="Its namespaces are component, process"):
        members(namespace="BP")


def test_unusable_gene_sets_are_errors(gmt):
    with pytest.raises(InputError, match="share 0 of"):
        enrich(gmt, signatures=lists(yeast=["YAL040C"]))
    with pytest.raises(InputError, match="no gene set has at least 500"):
        enrich(gmt, signatures=lists(mine=GENES[:9]), min_size=500)


def test_yeast_processes_are_found_in_their_compartments(data):
    slim = read_described_sets(Source.file(data / "yeast/goslim_bp.gmt"))[0]
    results = enrich(
        data / "yeast/go_annotations.tsv.gz",
        ontology=data / "yeast/goslim.obo.gz",
        namespace="cellular_component",
        signatures=lists(rRNA=slim["GO:0006364"], respiration=slim["GO:0045333"]),
    )
    best = results.enrichment_scores.set_index("module").description
    assert best["rRNA"] == "nucleolus"
    assert best["respiration"].startswith("mitochondri")
