import anndata
import numpy as np
import pandas as pd
import pytest

import dasknet
from dasknet.engine import cost
from dasknet.simulate.expression import simulate_expression

STUDY = simulate_expression(500, 12, 12, active=0.5)
COUNTS = (60 * 2**STUDY.expression).round()


@pytest.mark.parametrize("options", [{}, {"condition_column": "arm", "reference": "a"}])
def test_activities_are_those_of_modules_and_an_anndata_is_its_own_sheet(options):
    sheet = pd.DataFrame({"arm": list("ab") * 6}, COUNTS.columns)
    data = anndata.AnnData(np.zeros(COUNTS.T.shape), sheet, COUNTS[[]], layers={"counts": COUNTS.T.to_numpy()})
    ours = dasknet.infer_activities(data, STUDY.binding, layer="counts", quiet=True, **options)
    given = {"samples": sheet.rename_axis("sample").reset_index()} if options else {}
    whole = dasknet.find_modules(COUNTS, STUDY.binding, max_set_size=1, quiet=True, **given, **options)
    pd.testing.assert_frame_equal(ours.activities, whole.activities)
    assert ours.figures == ["activities"]


def test_several_priors_in_small_tasks_agree_with_the_transformer(monkeypatch):
    monkeypatch.setattr(cost, "TASK_SECONDS", 2e-4)
    decoy = STUDY.binding.assign(target=np.random.default_rng(0).permutation(STUDY.binding.target))
    priors = [STUDY.binding, decoy.drop_duplicates(["source", "target"])]
    results = dasknet.infer_activities(COUNTS, priors, quiet=True)
    assert results.priors.weight[1] < 0.3 * results.priors.weight[0]
    transformer = dasknet.RegulatorActivities(priors).fit(COUNTS.T)
    np.testing.assert_allclose(transformer.transform(COUNTS.T), results.activity_z, atol=1e-3)
    np.testing.assert_allclose(transformer.transform(COUNTS.T[3:4]), results.activity_z[3:4], atol=1e-3)


def test_one_study_does_not_hold_two_sets_of_activities(tmp_path):
    dasknet.infer_activities(COUNTS, STUDY.binding, out=tmp_path, quiet=True)
    with pytest.raises(dasknet.InputError, match="modules or activities"):
        dasknet.find_modules(COUNTS, STUDY.binding, out=tmp_path, quiet=True)
