import gzip
import sys

import pytest

from dasknet import InputError
from dasknet.sources.source import Source, locate


@pytest.mark.parametrize("name", ["a.tsv", "a.tsv.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_decides_how_a_file_is_unpacked(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"a\nb\n"))
    with Source.file(tmp_path / name).open() as file:
        assert list(file) == [b"a\n", b"b\n"]


@pytest.mark.parametrize("spoil", [lambda packed: packed[:-20], lambda packed: packed[:20] + b"\xff" * 99])
def test_a_spoilt_gzip_is_named(tmp_path, spoil):
    (tmp_path / "a.gz").write_bytes(spoil(gzip.compress(bytes(range(256)) * 99)))
    with pytest.raises(InputError, match=r"a\.gz: the file is cut off"), Source.file(tmp_path / "a.gz").open() as file:
        file.read()


def test_credentials_in_a_path_are_refused_and_not_repeated():
    with pytest.raises(InputError) as raised:
        Source.file("s3://key:hunter2@bucket/a.tsv")
    assert "hunter2" not in str(raised.value)


def test_relative_paths_start_from_a_folder_on_s3():
    assert str(locate("../data/a.tsv", "s3://bucket/jobs")) == "s3://bucket/data/a.tsv"


def test_a_missing_s3_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(InputError, match=r"pip install '\.\[s3\]'"):
        locate("s3://bucket/study")
