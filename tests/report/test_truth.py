"""What the report says is what ran, and what the tables hold."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dasknet
from dasknet.report.reading import Reader
from dasknet.report.sections import enrichment, sections
from dasknet.simulate.expression import simulate_expression
from dasknet.simulate.reads import Chromatin, single_reads, write_bed
from dasknet.store.legend import meaning
from tests.studies import publish_tables


def part(results, name):
    """The words of a section of the report."""
    text = Path(results.study.location, "report.html").read_text()
    return " ".join(
        html.unescape(re.sub("<[^>]+>", "", text.split(f'<section id="{name}">')[1].split("</section>")[0])).split()
    )


def items(results):
    return {
        item.name: item
        for section in sections(Reader(results.study))
        for view in section.views
        for item in view.items[::-1]
    }


def rows(figure, name="rows"):
    return pd.DataFrame(figure.spec["datasets"][name])


def test_a_comparison_is_described_by_its_own_test(compared):
    methods, settings = part(compared, "methods"), part(compared, "settings")
    for words in (
        "(dmso, 3; late, 3; early, 3)",
        "late against dmso; early against dmso",
        "between replicates",
        "as given",
    ):
        assert words in methods
    for words in ("support vector regression (", "permutation", "size factors", "seed"):
        assert words not in methods
    assert set(re.findall(r"--[\w-]+", settings)).isdisjoint(
        {"--permutations", "--upstream", "--level-thresholds", "--seed"}
    )
    assert "--min-targets 3" in settings


def test_the_methods_of_a_whole_study(study):
    methods = part(study, "methods")
    for words in (
        "half of the replicates",
        "endpoint event and the follow-up time",
        "adjusted for age",
        "sets.gmt",
        "seed was 0",
    ):
        assert words in methods
    assert ("core module." in methods or "core modules." in methods) == bool(len(study.core_modules))
    assert {"Share without the event (event)", "Follow-up, in the unit of the column time"} <= set(
        re.findall(r">([^<]+)</text>", study.figure("survival")._repr_svg_())
    )


def test_the_published_method_on_counts_says_that_activity_varies(tmp_path):
    made = simulate_expression(120, 8, 3, active=1, bound=0.2)
    counts = (100 * 2 ** (made.expression - made.expression.mean(axis=None))).fillna(100).round().astype(int)
    options = {"method": "published", "permutations": 100, "cluster_size": 80, "out": tmp_path / "study", "quiet": True}
    results = dasknet.find_modules(counts, made.binding, **options)
    for words in ("size factors", "log2(count + 4)", "do not control the rate"):
        assert words in part(results, "methods")
    assert "--level-thresholds" in part(results, "settings")
    assert "random sets of genes" in results.figure("levels").caption
    assert "stability" not in results.figures
    assert (rows(results.figure("regulators")).call.isin(["varies", "not significant"])).all()


def test_reads_with_a_control_with_pairs_and_with_no_peaks(browser, tmp_path):
    chromatin, random = Chromatin.planted({"chr1": 3_000_000}, 40), np.random.default_rng(0)
    fragments = chromatin.fragments(12_000, 0.15, random)
    write_bed(fragments.drop("strand"), tmp_path / "chip.bedpe")
    write_bed(single_reads(chromatin.fragments(12_000, 0, random)), tmp_path / "control.bed")
    (tmp_path / "one.bed").write_text("chr1\t0\t9\t.\t0\t-\n")
    (tmp_path / "chip.csv").write_text("sample,reads,control\npaired,chip.bedpe,control.bed\nempty,one.bed,\n")
    results = dasknet.call_peaks(chip=tmp_path / "chip.csv", max_fdr=0.01, out=tmp_path / "study", quiet=True)
    for words in ("pairs gave the fragments in 1 of the samples", "a control in 1 of the samples", "at most 0.01"):
        assert words in part(results, "methods")
    browser.open(tmp_path / "study" / "report.html", place="#view-sweep?sweep.sample=paired")
    browser.says("sweep", "paired has")
    crossed = browser.evaluate(
        "[data-name=sweep_fdr] .mark-symbol.role-mark path[stroke-width='1']", "node.__data__.datum.fdr"
    )
    assert len(crossed) == (results.sweep.query("sample == 'paired'").fdr > 0.01).sum() > 0
    browser.click("#view-sweep [title='Next sample']")
    browser.says("sweep", "empty has no peaks")
    assert browser.complaints() == []


def test_a_peak_matrix_is_not_said_to_be_called(tmp_path):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (60, 4)), columns=list("abcd"))
    places = pd.DataFrame({"chrom": "chr1", "start": np.arange(60) * 1000, "end": np.arange(60) * 1000 + 300})
    samples = pd.DataFrame({"sample": list("abcd"), "condition": ["dmso", "dmso", "drug", "drug"]})
    results = dasknet.call_peaks(peak_matrix=places.join(counts), samples=samples, out=tmp_path, quiet=True)
    methods = part(results, "methods")
    assert "ready-made" in methods
    assert "drug against dmso" in methods
    assert "swept" not in methods
    assert "--max-fdr" not in part(results, "settings")
    assert "<svg" in results.figure("peak_changes")._repr_svg_()
    assert [
        (name, column)
        for name in ("peak_differences", "peak_comparisons")
        for column in results[name]
        if not meaning(name, column)
    ] == []


def test_the_network_draws_the_surest_targets_and_its_changes_add_up(study):
    edges = study.network_edges
    for time, own in edges[~edges.target.isin(edges.source)].groupby("time"):
        drawn = set(rows(study.figure("network", time=time), "nodes").name)
        assert set(own.target[own.probability > own.probability.nlargest(20).min()]) <= drawn
    balance = items(study)["network_balance"].rows.set_index("time")
    assert (balance.edges_before + balance.gained - balance.lost).equals(balance.edges)
    assert balance.edges.to_dict() == edges.groupby("time").size().reindex(balance.index, fill_value=0).to_dict()
    assert balance.clearly_gained.sum() == (study.network_changes.change == "gained").sum()


def altered(study, folder, **tables):
    """The study's network, with some tables replaced."""
    record = study.study.records()["network"]
    return publish_tables(
        folder, "network", **{name: study.study.read(name, "network") for name in record["entries"]} | tables
    )


def test_binding_is_not_drawn_after_the_last_chip_and_every_core_module_is_drawn(study, tmp_path):
    overlaps = study.overlaps.query("of == 'genes' or (time <= 30 and other_time <= 30)")
    cores = pd.DataFrame({"module": ["core1", "core2"], "time": 30.0, "hubs": ["ROOT,HUB1", "ROOT,HUB2"]})
    results = altered(study, tmp_path, overlaps=overlaps, core_modules=cores.assign(patterns="mutual", n_targets=3))
    assert rows(results.figure("hub_targets")).time.max() == 30
    assert "ended at 30 min" in results.figure("hub_activity").caption
    assert set(rows(results.figure("core_module", module="core2"), "nodes").name) == {"ROOT", "HUB2"}


def test_a_lone_root_has_no_talk_of_hubs_or_layers(study, tmp_path):
    own = {"network_edges": study.network_edges.query("source == 'ROOT'").assign(layer=2)}
    results = altered(study, tmp_path, **own, hub_courses=study.hub_courses.query("hub == 'ROOT'"))
    assert not re.search("other|layer|hub", results.figure("network").caption, re.IGNORECASE)
    assert "hub_network" not in results.figures


def test_a_gene_set_that_grows_is_not_called_weaker(tmp_path):
    module = {"module": "M", "analysis": "network", "condition": "all"}
    scores = pd.DataFrame(module | {"time": [0.0, 60.0], "n_genes": [40, 900]})
    change = module | {"time": 60.0, "time_before": 0.0, "description": "S", "change": "weaker", "overlap_before": 19}
    changes = pd.DataFrame(
        [change | {"overlap": 54} | dict.fromkeys(("q_before", "q_value", "change_p", "change_q"), 0.01)]
    )
    results = publish_tables(tmp_path, "enrich", enrichment_scores=scores, enrichment_changes=changes)
    shown = enrichment._changes(Reader(results.study)).rows.iloc[0]
    assert list(shown[["change", "before", "after"]]) == ["smaller share", "19 of 40 (48%)", "54 of 900 (6%)"]


@pytest.mark.parametrize("which", ["study", "compared"])
def test_every_column_is_explained(request, which):
    results = request.getfixturevalue(which)
    names = {name for record in results.study.records().values() for name in record["tables"]}
    names.discard("promoter_composition")  # Its columns are words of four bases.
    assert [(name, column) for name in names for column in results[name] if not meaning(name, column)] == []


def test_a_figure_has_its_choice_as_a_title_and_as_many_rows_as_asked(compared):
    figure = compared.figure("regulator_evidence", regulator="TF2", top=7)
    assert figure.spec["title"]["text"] == "TF2, late"
    drawn = rows(figure).set_index("target")
    edges = compared.edges.query("source == 'TF2' and condition == 'late'").set_index("target")
    assert len(drawn) == 7
    np.testing.assert_allclose(
        drawn[["change", "probability"]], edges.loc[drawn.index, ["change", "probability"]], atol=1e-3
    )
    with pytest.raises(dasknet.InputError, match="top"):
        compared.figure("regulators", top=0)


def test_the_components_are_scikit_learns(compared):
    from sklearn.decomposition import PCA

    drawn, values = rows(compared.figure("sample_components")), compared.expression
    expected = PCA(2, svd_solver="full").fit_transform(
        values.loc[values.var(axis=1).nlargest(500).index, drawn["sample"]].T
    )
    np.testing.assert_allclose(drawn[["pc1", "pc2"]].abs(), np.abs(expected), atol=1e-3)
    assert list(drawn.group.unique()) == ["dmso", "late", "early"]
