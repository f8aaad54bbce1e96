import errno
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError, RunError, open_study
from dasknet.engine.order import Step
from dasknet.job import driver
from dasknet.settings.base import Execution
from dasknet.settings.simulate import SimulateSettings
from dasknet.settings.survival import SurvivalSettings
from dasknet.simulate.study import write_study
from dasknet.store.files import file_name, remove
from dasknet.store.results import Result
from dasknet.store.study import Study
from tests.engine.toy import ToySettings


def run(out, version, name="a", table="t", files=("peaks/x.bed",), given=None, named=None, write=None, **more):
    """Publish a table and some files, all of which hold `version`."""

    def stage(run, settings):
        if named:
            settings.offset.beside(str(named))
        writers = dict.fromkeys(files, write or (lambda path: path.write_text(str(version))))
        return Result(tables={table: pd.DataFrame({"version": [version]})}, files=writers)

    step = Step(name, stage, ToySettings.parse({"seed": version, "offset": given}))
    driver.run(Execution.parse({"out": out}), [step], **{"report": False, **more})


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    names = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: path.read_text() for name, path in names.items() if name.startswith(("tables", "peaks"))}


def test_a_changed_file_stays_while_it_is_current_and_is_then_renamed(tmp_path, capsys):
    run(tmp_path, 1)
    (tmp_path / "tables/t.tsv").write_text("cut by hand")
    run(tmp_path, 1)
    run(tmp_path, 1, "b", "u", ())
    assert (tmp_path / "tables/t.tsv").read_text() == "cut by hand"
    assert "t.tsv has been changed" in capsys.readouterr().err
    run(tmp_path, 2)
    (kept,) = tmp_path.glob("tables/t.outdated-*.tsv")
    assert kept.name in capsys.readouterr().err
    assert (kept.read_text(), held(tmp_path)["tables/t.tsv"]) == ("cut by hand", "version\n2\n")


@pytest.mark.parametrize("name", ["tables/u.tsv", "peaks/y.bed"])
def test_a_file_of_the_users_is_refused_and_nothing_changes(tmp_path, name):
    run(tmp_path, 1)
    (tmp_path / name).write_text("mine")
    before = held(tmp_path)
    with pytest.raises(InputError, match=f"already holds {name}"):
        run(tmp_path, 2, table="u", files=["peaks/y.bed"])
    assert held(tmp_path) == before
    assert list(open_study(tmp_path).t.version) == [1]


@pytest.mark.parametrize("way", ["given", "named", "linked"])
def test_an_input_is_neither_replaced_nor_removed(tmp_path, way):
    run(out := tmp_path / "study", 1)
    (tmp_path / "link").symlink_to(peaks := out / "peaks/x.bed")
    (tmp_path / "sheet").write_text("x")
    inputs = {"given": {"given": peaks}, "named": {"given": tmp_path / "sheet", "named": peaks}}
    inputs = inputs.get(way, {"given": tmp_path / "link"})
    with pytest.raises(InputError, match=r"x\.bed is an input of this run"):
        run(out, 2, **inputs)
    run(out, 2, files=(), **inputs)
    run(out, 3, "b", "u", ())
    assert peaks.read_text() == "1"
    run(out, 4)
    assert held(out) == {"peaks/x.bed": "4", "tables/t.tsv": "version\n4\n", "tables/u.tsv": "version\n3\n"}


def test_an_export_that_is_an_input_is_not_withdrawn(tmp_path):
    run(tmp_path, 1)
    (exported,) = open_study(tmp_path).export("parquet")
    run(tmp_path, 2, given=exported)
    assert list(pd.read_parquet(exported).version) == [1]
    open_study(tmp_path).export("parquet")
    assert list(pd.read_parquet(exported).version) == [2]


def fill_the_disk(path):
    path.write_text("half")
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("fault", [{"write": fill_the_disk}, {"files": ["peaks/" + "x" * 300]}])
def test_nothing_old_goes_until_the_new_files_are_written(tmp_path, fault):
    run(tmp_path, 1, report=True)
    run(tmp_path, 1, "b", files=(), report=True)
    before = held(tmp_path)
    with pytest.raises((OSError, RunError)):
        run(tmp_path, 2, **fault)
    assert held(tmp_path) == before
    assert (tmp_path / "report.html").exists()
    assert list(open_study(tmp_path).t.version) == [1, 1]


@pytest.mark.parametrize("ledger", ["copied", "without digests", "lost"])
def test_untouched_files_are_known_as_such(tmp_path, ledger):
    run(out := tmp_path / "study", 1)
    path = out / "run/files.json"
    if ledger == "copied":
        out = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copyfile)
    elif ledger == "lost":
        path.unlink()
        run(out, 1)
    else:
        path.write_text(json.dumps({name: entry[:2] for name, entry in json.loads(path.read_text()).items()}))
    run(out, 2, files=())
    assert held(out) == {"tables/t.tsv": "version\n2\n"}


def test_a_second_simulation_replaces_only_simulated_files(tmp_path):
    def simulate(seed):
        write_study(SimulateSettings.parse({"study": "expression", "genes": 200, "out": tmp_path, "seed": seed}))
        return {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}

    assert simulate(1) != (second := simulate(2))
    (tmp_path / "expression.tsv").write_text("my data")
    with pytest.raises(InputError, match=r"already holds expression\.tsv"):
        simulate(3)
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == second | {"expression.tsv": "my data"}


@given(st.text(min_size=1), st.text(min_size=1), st.sampled_from([1, 48, 300]))
def test_any_name_gives_a_short_file_name_of_its_own(start, end, repeats):
    one, other = file_name(start * repeats), file_name(start * repeats + end)
    assert one != other
    assert len(other.encode()) <= 200
    assert Path(other).name == other
    assert other[0] not in ".-"


@pytest.mark.parametrize(
    ("file", "name"),
    [("tcga.brca.tsv", "c/tcga.brca"), ("tcga.luad.CSV.gz", "c/tcga.luad"), ("expression.tsv.gz", "c")],
)
def test_a_cohort_is_named_by_all_of_its_file_name_but_the_format(tmp_path, file, name):
    (tmp_path / "c").mkdir()
    (path := tmp_path / "c" / file).write_text("x")
    assert SurvivalSettings.parse({"cohort": path, "clinical": path}).cohort_name == name


def test_what_s3_did_not_delete_is_an_error():
    reply = {"Errors": [{"Key": "study/gone", "Code": "NoSuchKey"}, {"Key": "study/a", "Code": "AccessDenied"}]}
    store = SimpleNamespace(find=lambda _: ["lab/study/gone", "lab/study/a"], call_s3=lambda *_, **__: reply)
    with pytest.raises(RunError, match=r"s3://lab/study/a \(AccessDenied\)"):
        remove(type("Remote", (str,), {"path": "lab/study", "fs": store})("s3://lab/study"))


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, 524])
def test_a_disk_without_locks_still_has_one_writer(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr("fcntl.flock", refuse)
    study = Study(str(tmp_path))
    with study.writing(), pytest.raises(InputError, match="another run is using"), study.writing():
        pass
