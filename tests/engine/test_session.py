import numpy as np
import psutil
import pytest

from dasknet import InputError, open_study
from dasknet.engine.lifetime import open_session
from dasknet.settings.base import Execution
from dasknet.store.results import Result
from dasknet.streams import stream
from tests.engine import toy


def run_toy(out, scheduler=None, **settings):
    with open_session(Execution.parse({"out": out, "scheduler": scheduler}), quiet=True) as session:
        session.analyse("toy", toy.analyse, toy.ToySettings(**settings))
    return (out / "tables/sums.tsv").read_bytes()


def records(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("study.zarr/work/toy/*/zarr.json")}


def test_result_and_notes_are_stored(tmp_path):
    run_toy(tmp_path)
    study = open_study(tmp_path)
    np.testing.assert_allclose(study.sums.total, (stream(0).normal(size=(40, 3)) ** 2).sum(axis=1))
    assert study.notes == ["Numbers were raised."]


def test_worker_processes_give_the_same_bytes(tmp_path, scheduler):
    assert run_toy(tmp_path / "threads") == run_toy(tmp_path / "processes", scheduler)


def test_only_what_changed_is_redone(tmp_path):
    run_toy(tmp_path)
    before = records(tmp_path)
    run_toy(tmp_path)
    assert records(tmp_path) == before
    run_toy(tmp_path, power=3)
    assert [key.split("-")[0] for key, _ in records(tmp_path).items() & before.items()] == ["numbers"]
    assert len(records(tmp_path)) == len(before)


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x" * 99)])
def test_a_spoilt_chunk_is_redone(tmp_path, spoil):
    whole = run_toy(tmp_path)
    for pattern in ("work/toy/add_up-*/sums/total/c.0", "work/toy/raise_block-*/raised/c.0.0", "toy/sums/total/c.0"):
        spoil(next((tmp_path / "study.zarr").glob(pattern)))
    assert run_toy(tmp_path) == whole
    assert len(open_study(tmp_path).sums) == 40


def test_results_that_rest_on_a_changed_table_are_withdrawn(tmp_path):
    run_toy(tmp_path)
    with open_session(Execution.parse({"out": tmp_path}), quiet=True) as session:
        session.analyse("later", lambda run, _: Result(tables={"top": run.earlier("sums").head()}), toy.ToySettings())
    run_toy(tmp_path)
    assert (tmp_path / "tables/top.tsv").exists()
    run_toy(tmp_path, power=3)
    assert not (tmp_path / "tables/top.tsv").exists()
    assert open_study(tmp_path).names == ["sums"]


def test_a_folder_that_is_no_study_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not a study"):
        run_toy(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_second_writer_is_refused(tmp_path):
    with open_session(Execution.parse({"out": tmp_path})), pytest.raises(InputError, match="another run"):
        run_toy(tmp_path)


def test_the_local_cluster_listens_on_loopback_only(tmp_path):
    with open_session(Execution.parse({"out": tmp_path}), quiet=True) as session:
        session.analyse("toy", toy.analyse, toy.ToySettings())
        hosts = {socket.laddr.ip for socket in psutil.Process().net_connections() if socket.status == "LISTEN"}
    assert hosts <= {"127.0.0.1"}
