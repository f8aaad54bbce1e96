import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dasknet import InputError
from dasknet.report import reading
from dasknet.report.sections import regulator

PAPERS = {
    "levels", "activities", "regulator_targets", "condition_overlap", "motif_logo", "hub_logo", "sweep_peaks",
    "sweep_fdr", "track_rate", "hub_frequencies", "overlaps", "network", "core_module", "connectivity", "snr",
    "enrichment", "survival", "regulator_logo",
}  # fmt: skip


def words(figure):
    return [node.text for node in ElementTree.fromstring(figure._repr_svg_()).iter() if node.text]


def data(figure, name="rows"):
    return pd.DataFrame(figure.spec["datasets"][name])


def test_the_study_has_the_papers_figures(study):
    assert set(study.figures) >= PAPERS


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_a_figure_is_saved_by_its_ending(study, tmp_path, ending, start):
    study.figure("hub_logo").save(tmp_path / f"logo.{ending}")
    assert (tmp_path / f"logo.{ending}").read_bytes().startswith(start)


def test_the_heat_map_shows_the_analysed_changes(study, awkward):
    figure = study.figure("regulator_targets", regulator=awkward["regulator"])
    cells = re.findall(r'aria-label="sample: (\w+); target: (G\d+); Change[^:]*: ([^;"]+)', figure._repr_svg_())
    drawn = np.array([float(value.replace("\N{MINUS SIGN}", "-")) for _, _, value in cells])
    changes, limit = study.changes, figure.spec["layer"][0]["encoding"]["color"]["scale"]["domain"][1]
    true = np.clip([changes.loc[gene, sample] for sample, gene, _ in cells], -limit, limit)
    assert len(cells) > 300
    assert np.abs(drawn - true).max() <= limit / 39
    assert any(text.startswith(f"{awkward['regulator']}, ") for text in words(figure))


def test_numbers_at_risk_count_the_patients(study):
    figure = study.figure("survival")
    patients = study.survival_patients.query("signature == @figure.choice['signature']")
    patients = patients.merge(study.survival_cohorts)
    risk = data(figure, "risk")
    assert risk.time.nunique() > 2
    for group, time, count in risk[["group", "time", "at_risk"]].itertuples(index=False):
        assert count == ((patients.group == group) & (patients.time >= time)).sum()
    assert "At risk" in words(figure)


def test_the_network_puts_genes_in_their_layers(study):
    figure = study.figure("network", time=300)
    assert figure.choice == {"time": "300 min"}
    genes = data(figure, "nodes").query("kind == 'gene'").set_index("name")
    layers = study.network_edges.query("time == 300").groupby("target").layer.first()[genes.index]
    radius = np.hypot(genes.x, genes.y)
    assert radius[layers == 2].max() + 30 < radius[layers == 3].min()


def test_overlap_counts_each_active_regulator_once(study):
    assert (
        data(study.figure("condition_overlap")).n_regulators.sum()
        == study.regulators.query("active").regulator.nunique()
    )


def test_a_choice_that_the_page_leaves_out_can_be_asked_for(study, monkeypatch):
    monkeypatch.setattr(regulator, "MOST_CHOICES", 2)
    weakest = study.regulators.nsmallest(1, "score").iloc[0]
    rows = data(study.figure("regulator_levels", regulator=weakest.regulator, condition=weakest.condition))
    levels = study.levels.query("regulator == @weakest.regulator and condition == @weakest.condition")
    np.testing.assert_allclose(rows.p_value, levels.p_value, rtol=1e-5)


def test_a_table_that_is_cut_says_so(study, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 3)
    (table,) = reading.Reader(study.study).listing("consensus_peaks", "Peaks", "")
    assert len(table.rows) == 3
    assert f"3 of the {len(study.consensus_peaks):,} rows" in table.left_out


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        ("netwrok", {}, "Did you mean network"),
        ("network", {"hub": "ROOT"}, "no choice of hub. It has: time"),
        ("hub_logo", {"hub": "ROOF"}, "Did you mean ROOT"),
    ],
)
def test_a_wrong_request_is_explained(study, name, choice, message):
    with pytest.raises(InputError, match=message):
        study.figure(name, **choice)
