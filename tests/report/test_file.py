import json
import shutil
import zlib
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dasknet
from dasknet.cli import report
from dasknet.report import page
from dasknet.report.packing import packed
from dasknet.report.provenance import without_folders
from dasknet.simulate.cohort import write_cohort
from dasknet.simulate.expression import simulate_expression


def run_command(study, **options):
    report.main({"out": str(study), **options})


def test_the_page_opens_with_the_findings_and_names_no_folder(study):
    text = Path(study.study.location, "report.html").read_text()
    words = text[text.index("<main>") : text.index("</main>")]
    parts = ["differ in activity", "<figure", "usable reads of", "--min-targets</code> 3", "Tang et al. 2012"]
    assert sorted(parts, key=words.index) == parts
    assert "genome.fa" in words
    for folder in ("private", "lab notes", "notes/", str(Path(study.study.location).parent)):
        assert folder not in words


def test_a_current_report_is_kept_and_a_damaged_one_is_written_again(study, tmp_path):
    folder = shutil.copytree(study.study.location, tmp_path / "study")
    path = folder / "report.html"
    whole, before = path.read_bytes(), path.stat().st_mtime_ns
    run_command(folder)
    assert path.stat().st_mtime_ns == before
    for damaged in (whole[:-5000], b""):
        path.write_bytes(damaged)
        run_command(folder)
        assert path.read_bytes() == whole
        assert damaged in [kept.read_bytes() for kept in folder.glob("report.outdated-*.html")]


def test_the_command_writes_figures_and_spares_the_users_files(command, tmp_path, awkward):
    made = simulate_expression(200, 12, 4, active=0.5, bound=0.1, noise=0.3)
    binding = made.binding.replace({"TF1": awkward["other"]})
    results = dasknet.find_modules(made.expression, binding, out=tmp_path / "study", permutations=100, quiet=True)
    (tmp_path / "study" / "report.html").unlink()
    done = command("report", tmp_path / "study", "--figures", tmp_path / "figures", "--most", 4)
    assert str(tmp_path / "study" / "report.html") in done.stdout
    assert (tmp_path / "study" / "report.html").exists()
    files = list((tmp_path / "figures").glob("*.svg"))
    assert {file.stem.partition("-")[0] for file in files} == set(results.figures)
    assert sum(file.name.startswith("regulator_levels-") for file in files) == 4

    (tmp_path / "figures" / "regulators.svg").write_text("mine")
    with pytest.raises(dasknet.InputError, match=r"already holds regulators\.svg.*--figures"):
        run_command(tmp_path / "study", figures=tmp_path / "figures")
    assert (tmp_path / "figures" / "regulators.svg").read_text() == "mine"


@pytest.mark.parametrize(("options", "message"), [({}, "no dasknet study here"), ({"format": "png"}, "--figures")])
def test_wrong_use_is_explained(tmp_path, options, message):
    with pytest.raises(dasknet.InputError, match=message):
        run_command(tmp_path, **options)


def test_a_study_that_found_nothing_has_a_report(browser, tmp_path):
    made = simulate_expression(200, 4, 3, active=0)
    running = {"out": tmp_path / "study", "quiet": True}
    assert not dasknet.find_modules(made.expression, made.binding, permutations=100, **running).regulators.active.any()
    samples = pd.DataFrame({"sample": made.expression.columns, "time": range(4)})
    dasknet.infer_network(made.expression, samples, binding=made.binding, min_probability=1, **running)
    genes = list(made.expression.index)
    cohort, clinical = write_cohort(tmp_path, genes, [], patients=20)
    signatures = pd.DataFrame({"module": "a", "gene": genes[:9]})
    dasknet.assess_survival(cohort, pd.read_csv(clinical, sep="\t").assign(event=0), signatures=signatures, **running)
    browser.open(tmp_path / "study" / "report.html")
    browser.show_all()
    assert "no patient had the event" in browser.texts("#survival td")
    assert browser.complaints() == []


def test_a_temporary_study_writes_its_report_only_when_asked(tmp_path):
    made = simulate_expression(200, 12, 3)
    results = dasknet.find_modules(made.expression, made.binding, permutations=100, quiet=True)
    assert not Path(results.study.location, "report.html").exists()
    results.save_report(tmp_path / "mine.html")
    assert "of 3 regulators" in (tmp_path / "mine.html").read_text()


def test_vega_is_bundled_without_a_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(page, "user_cache_path", lambda name: tmp_path / "file" / name)
    script = page._vega.__wrapped__()
    assert "vegaEmbed" in script
    assert "</script" not in script.lower()
    assert "<!--" not in script


@given(st.lists(st.tuples(st.none() | st.text(), st.floats(allow_subnormal=False), st.integers(-(2**53), 2**53))))
def test_packing_keeps_text_and_six_digits(rows):
    frame = pd.DataFrame(rows, columns=["name", "value", "count"]).astype({"name": "str", "value": float, "count": int})
    labels, columns = json.loads(zlib.decompress(b64decode(packed(frame))))
    assert [None if code < 0 else labels["name"][code] for code in columns["name"]] == [row[0] for row in rows]
    assert columns["count"] == [row[2] for row in rows]
    finite = frame.value.where(np.isfinite(frame.value))
    np.testing.assert_allclose(np.array(columns["value"], float), finite, rtol=1e-5)


@given(st.lists(st.text("abc é()+.", min_size=1), min_size=1, max_size=4))
def test_folders_are_left_out(folders):
    folder = "/" + "/".join(folders)
    text = f"{folder}/a.tsv: 3/4 of it, with {folder}/reads/b.bam."
    assert without_folders(text, [f"{folder}/a.tsv"]) == "a.tsv: 3/4 of it, with b.bam."
