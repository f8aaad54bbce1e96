"""A result rests on the content that its key names, whatever happens to the files meanwhile."""

import builtins
import os
import shutil

import pandas as pd
import pytest

from dasknet import InputError, open_study
from dasknet.engine.order import Step
from dasknet.sources import content
from dasknet.sources.source import Source
from dasknet.store.results import Result
from dasknet.store.status import read_log
from dasknet.store.study import Study
from tests.engine import toy
from tests.engine.toy import ToySettings, run_steps, run_toy


@pytest.fixture
def file(tmp_path):
    (tmp_path / "offset.txt").write_text("1")
    return tmp_path / "offset.txt"


def swap(file, text):
    """Another content of the same size and date, as a copy on another machine may be."""
    dated = file.stat()
    file.write_text(text)
    os.utime(file, ns=(dated.st_atime_ns, dated.st_mtime_ns))


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_task_refuses_other_content_than_its_key_names(out, file, scheduler, is_remote):
    def stage(run, settings):
        call = toy.read_offset(settings.offset)
        assert call.key
        swap(file, "2")
        return Result(findings=[str(run.submit(call).read().value)])

    with pytest.raises(InputError, match=r"changed during the run, or .* has another file at"):
        run_steps(
            out, Step("toy", stage, ToySettings.parse({"offset": file})), scheduler=scheduler if is_remote else None
        )
    assert not list(out.glob("study.zarr/work/toy/*/zarr.json"))


@pytest.mark.parametrize("is_named", [False, True])
def test_nothing_is_published_from_a_file_that_was_replaced_under_the_driver(out, file, is_named):
    (sheet := file.with_name("sheet.txt")).write_text(file.name)

    def stage(run, settings):
        source = settings.offset.beside(file.name) if is_named else settings.offset
        file.write_text("22")
        return Result(tables={"read": pd.DataFrame({"text": [source.path.read_text()]})})

    with pytest.raises(InputError, match="changed during the run"):
        run_steps(out, Step("toy", stage, ToySettings.parse({"offset": sheet if is_named else file})))
    assert not open_study(out).names


def test_a_large_file_is_known_by_samples_on_any_machine(file, monkeypatch):
    monkeypatch.setattr(content, "HASHED_BYTES", 0)
    source = Source.file(file)
    assert source.fingerprint
    os.replace(shutil.copy2(file, file.with_name("copy")), file)
    with source.vouched():
        assert Source.file(file).fingerprint != source.fingerprint
    swap(file, "2")
    with pytest.raises(InputError, match="another file"), source.vouched():
        pass


def test_a_file_that_nfs_remembers_as_missing_is_not_taken_for_damage(out, whole, monkeypatch):
    """Until its folder is listed, no file of a task can be opened for reading."""
    listed, real_open, real_scan = set(), open, os.scandir

    def forgetful_open(path, mode="r", *more, **options):
        if mode == "rb" and "/work/toy/" in str(path) and os.path.dirname(path) not in listed:
            raise FileNotFoundError(path)
        return real_open(path, mode, *more, **options)

    monkeypatch.setattr(builtins, "open", forgetful_open)
    monkeypatch.setattr(os, "scandir", lambda path: listed.add(path) or real_scan(path))
    assert run_toy(out) == whole
    assert "damaged" not in read_log(Study(str(out)))
