import time

from dasknet.engine import progress
from dasknet.store.study import Study


def ended(seconds):
    return {"label": "Testing", "seconds": seconds, "notes": []}


def test_stages_of_one_label_that_run_at_once_are_one(tmp_path, capsys):
    shown = progress.Progress(Study(str(tmp_path)))
    shown.add("modules", "Testing", 2, 1)
    shown.add("modules", "Testing", 1, 0)
    for _ in range(2):
        shown.advance("modules", ended(0))
    assert [(stage.total, stage.done, stage.reused) for stage in shown.status.stages] == [(3, 3, 1)]
    shown.save()
    assert (tmp_path / "run/log.txt").read_text().count("Testing: 3/3 tasks") == 1
    assert not capsys.readouterr().err


def test_time_spent_behind_other_stages_is_not_taken_for_a_stages_pace(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "PAUSE_SECONDS", 0.01)
    shown = progress.Progress(Study(str(tmp_path)), quiet=True)
    shown.add("modules", "Testing", 102, 0)
    for _ in range(2):
        time.sleep(0.1)
        shown.advance("modules", ended(0.001))
    assert shown.status.stages[0].seconds_left < 0.2
