import os
import shutil
import threading

import numpy as np
import pandas as pd
import psutil
import pytest

from dasknet import InputError, RunError, open_study
from dasknet.engine.order import Step
from dasknet.engine.task import task
from dasknet.numerics.streams import stream
from dasknet.store.results import Result
from tests.engine import toy
from tests.engine.toy import ToySettings, outputs, run_steps, run_toy


def records(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("study.zarr/work/toy/*/zarr.json")}


def never(run, settings):
    raise AssertionError("the stage ran")


def test_result_and_notes_are_stored(out):
    run_toy(out)
    study = open_study(out)
    np.testing.assert_allclose(study.sums.total, (stream(0).normal(size=(40, 3)) ** 2).sum(axis=1))
    assert study.notes == ["Numbers were raised."]


def test_worker_processes_give_the_same_bytes(out, scheduler, whole):
    assert run_toy(out, scheduler) == whole


def test_only_what_changed_is_redone(out):
    run_toy(out)
    before = records(out)
    assert run_steps(out, Step("toy", never, ToySettings())) == ["Added."]
    assert set(run_toy(out, power=3)) == {"sums.tsv", "top.tsv", "power3.txt"}
    assert [key.split("-")[0] for key, _ in records(out).items() & before.items()] == ["Numbers"]
    assert len(records(out)) == len(before)


def test_a_file_counts_by_its_content_not_its_date_or_folder(out, tmp_path):
    (file := tmp_path / "offset.txt").write_text("1")
    first, before, dated = run_toy(out, offset=file), records(out), file.stat()
    (tmp_path / "moved").mkdir()
    assert run_toy(out, offset=shutil.copy(file, tmp_path / "moved")) == first
    assert records(out) == before
    run_toy(out, offset=file)
    file.write_text("2")
    os.utime(file, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert run_toy(out, offset=file) != first


def test_a_change_to_a_file_that_a_sheet_names_is_noticed(out, tmp_path):
    def stage(run, settings):
        return Result(tables={"read": pd.DataFrame({"text": [settings.offset.beside("named.txt").path.read_text()]})})

    (tmp_path / "sheet.txt").write_text("named.txt")
    for text in ("old", "new"):
        (tmp_path / "named.txt").write_text(text)
        run_steps(out, Step("toy", stage, ToySettings.parse({"offset": tmp_path / "sheet.txt"})))
        assert list(open_study(out).read.text) == [text]


@task("Reading")
def read_while_it_grows(source) -> toy.Value:
    source.path.write_text("12")
    return toy.Value()


def test_a_file_that_changes_while_it_is_read_leaves_no_task(out, tmp_path):
    (tmp_path / "offset.txt").write_text("1")
    settings = ToySettings.parse({"offset": tmp_path / "offset.txt"})
    with pytest.raises(InputError, match="changed during the run"):
        run_steps(out, Step("toy", lambda run, own: run.load(read_while_it_grows(own.offset)), settings))
    assert not records(out)


def flip_a_digit(path):
    content = path.read_bytes()
    path.write_bytes(content.replace(b"[10, 3]", b"[11, 3]").replace(b"[40]", b"[41]").replace(b": 1}", b": 2}") + b" ")


@pytest.mark.parametrize(
    ("spoil", "names"),
    [
        (lambda path: path.unlink(), "c.*"),
        (lambda path: path.write_bytes(b""), "c.*"),
        (lambda path: path.write_bytes(path.read_bytes()[::-1]), "c.*"),
        (lambda path: path.write_bytes(b""), "zarr.json"),
        (flip_a_digit, "zarr.json"),
    ],
)
def test_spoilt_chunks_and_metadata_are_redone(out, whole, spoil, names):
    run_toy(out)
    for path in list(out.rglob(names)):
        if names != "zarr.json" or path != out / "study.zarr/zarr.json" or spoil is not flip_a_digit:
            spoil(path)
    shutil.rmtree(out / "tables")
    assert run_toy(out) == whole
    assert len(open_study(out).sums) == 40


def test_a_damaged_result_is_an_error_to_its_reader(out):
    run_toy(out)
    (out / "study.zarr/toy/sums/total/c.0").unlink()
    with pytest.raises(RunError, match="damaged"):
        open_study(out)["sums"]


def test_missing_files_are_written_again(out, whole):
    run_toy(out)
    (out / "tables/top.tsv").unlink()
    (out / "extra/power2.txt").unlink()
    assert run_toy(out) == whole


def test_results_that_rest_on_a_changed_table_are_withdrawn_in_turn(out):
    run_toy(out)
    run_steps(out, Step("last", lambda run, _: Result(tables={"first": run.earlier("top").head(1)}), ToySettings()))
    run_steps(out, Step("toy", toy.analyse, ToySettings(orders="")))
    assert {"top.tsv", "first.tsv"} <= outputs(out).keys()
    run_steps(out, Step("toy", toy.analyse, ToySettings(power=3)))
    assert outputs(out).keys() == {"sums.tsv", "power3.txt"}
    assert open_study(out).names == ["sums"]


def test_a_shared_table_keeps_the_rows_of_the_results_that_remain(out):
    def rows(name):
        return lambda run, _: Result(tables={"top": pd.DataFrame({"total": [name]})})

    run_toy(out)
    run_steps(out, Step("other", rows(7), ToySettings()))
    assert len(outputs(out)["top.tsv"].split()) == 5
    run_steps(out, Step("toy", toy.analyse, ToySettings(power=3)))
    assert outputs(out)["top.tsv"] == b"total\n7\n"


def test_files_of_a_result_whose_record_is_lost_do_not_outlive_it(out):
    run_toy(out)
    (out / "study.zarr/toy/zarr.json").unlink()
    assert "power2.txt" not in run_toy(out, power=3)


def test_bad_input_in_a_task_loses_nothing(out, orders, whole):
    run_toy(out)
    (orders / "reject").touch()
    with pytest.raises(InputError, match="bad as ordered"):
        run_toy(out, power=3, orders=str(orders))
    assert outputs(out) == whole
    assert len(list(orders.glob("attempt-*"))) == 1


@pytest.mark.parametrize("name", ["thesis.txt", "study.zarr/zarr.json"])
def test_a_folder_that_is_no_study_is_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not a study"):
        run_toy(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


def test_the_local_cluster_listens_on_loopback_only(out):
    hosts = set()

    def stage(run, settings):
        result = toy.analyse(run, settings)
        hosts.update(socket.laddr.ip for socket in psutil.Process().net_connections() if socket.status == "LISTEN")
        return result

    run_steps(out, Step("toy", stage, ToySettings()))
    assert hosts <= {"127.0.0.1"}


MEETING = threading.Barrier(2)


@task("Meeting")
def meet(seed) -> toy.Value:
    MEETING.wait(60)
    return toy.Value()


def test_independent_analyses_overlap(out):
    def stage(run, settings):
        run.submit(meet(settings.seed))
        return Result(findings=[str(settings.seed)])

    assert run_steps(out, Step("b", stage, ToySettings(seed=1)), Step("a", stage, ToySettings(seed=2))) == ["1", "2"]


def test_no_task_runs_before_every_analysis_has_checked_its_inputs(out):
    def late(run, settings):
        toy.wait_until(lambda: records(out))
        raise InputError("bad")

    with pytest.raises(InputError, match="bad"):
        run_steps(out, Step("toy", toy.analyse, ToySettings()), Step("late", late, ToySettings()))
    assert [key.split("-")[0] for key in records(out)] == ["Numbers"]


def including(name, power, after=()):
    def stage(run, _):
        return Result(tables={name: run.include("toy", toy.analyse, ToySettings(power=power)).tables["sums"]})

    return Step(name, stage, ToySettings(), after)


def test_analyses_that_include_the_same_one_share_it_or_keep_apart(out):
    steps = including("a", 2), including("b", 3), including("c", 2)
    for _ in range(2):
        run_steps(out, *steps)
        files = outputs(out)
        assert files["a.tsv"] == files["c.tsv"] == files["sums.tsv"] != files["b.tsv"]
    assert not list(out.glob("study.zarr/work/c/*-*"))


def test_the_jobs_own_step_keeps_its_name_and_feeds_those_that_follow_it(out):
    run_steps(out, including("own", 2), including("fed", 2, ("toy",)), Step("toy", toy.analyse, ToySettings(power=3)))
    files = outputs(out)
    assert files["sums.tsv"] == files["fed.tsv"] != files["own.tsv"]
    run_steps(out, Step("toy", toy.analyse, ToySettings(power=4)))
    assert outputs(out).keys() == {"sums.tsv", "own.tsv", "power4.txt"}
