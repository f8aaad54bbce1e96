import pytest

from dasknet.guards.notes import listening
from dasknet.sources.source import Source


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Text or bytes as a file."""
    folder = tmp_path_factory.mktemp("saved")

    def save(content, name="input.txt"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(name, str(folder / name))

    return save


@pytest.fixture
def notes():
    heard = []
    with listening(heard.append):
        yield heard
