"""Studies as format 1 wrote them. Every later version must open them, so never write them again.

`format1/` has every kind of entry. `format1.tar.xz` has every analysis of version 0.1.0 on simulated data, with a
hash of each table as that version read it.
"""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dasknet import InputError, open_study
from tests.engine.toy import run_toy

STUDY = Path(__file__).with_name("format1")


def test_a_study_of_format_1_opens():
    results = open_study(STUDY)
    table = {"regulator": ["SWI4", "é", None], "q_value": [0.01, 0.5, np.nan], "Is active": [True, False, False]}
    pd.testing.assert_frame_equal(results.regulators, pd.DataFrame(table))
    axes = pd.Index(["a", "b"], name="sample"), pd.Index(["SWI4"], name="regulator")
    pd.testing.assert_frame_equal(results.activity, pd.DataFrame(np.float32([[1], [-2]]), *axes))
    assert (results.findings, results.notes) == (["SWI4 is active."], ["Left out one gene."])
    assert results.provenance["modules"]["settings"] == {"seed": 0}


def test_a_whole_study_of_the_first_release_is_read_reported_and_exported(tmp_path):
    with tarfile.open(STUDY.with_suffix(".tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    results = open_study(tmp_path / "study")
    texts = {name: results[name].to_csv(float_format="%.6g") for name in results.names}
    digests = {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}
    assert digests == json.loads((tmp_path / "digests.json").read_text())
    results.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    sections = ("modules", "binding", "peaks", "hubs", "network", "enrichment", "survival")
    assert [name for name in sections if f'id="{name}"' not in page] == []
    assert {Path(file).suffix for file in results.export()} >= {".xlsx", ".graphml", ".gmt"}


def test_another_analysis_can_be_added_to_it(tmp_path):
    assert "regulators.tsv" in run_toy(shutil.copytree(STUDY, tmp_path / "study"))


def test_a_later_format_is_refused(tmp_path):
    root = shutil.copytree(STUDY, tmp_path / "study") / "study.zarr/zarr.json"
    root.write_text(root.read_text().replace('"dasknet_format": 1', '"dasknet_format": 99'))
    for use in (open_study, run_toy):
        with pytest.raises(InputError, match="Upgrade dasknet"):
            use(tmp_path / "study")
