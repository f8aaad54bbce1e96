import subprocess

import pytest

from tests.engine import toy


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """The toy's files, from a run in which nothing went wrong."""
    return toy.run_toy(tmp_path_factory.mktemp("whole"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders").mkdir()
    return tmp_path / "orders"


@pytest.fixture
def start():
    """Start processes that do not outlive the test."""
    started = []

    def start(*words, **options):
        started.append(subprocess.Popen(list(map(str, words)), **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
