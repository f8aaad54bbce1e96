import gzip
import resource
import subprocess
import sys

import psutil
import pytest
from xopen import xopen

from dasknet import InputError
from dasknet.guards import limits
from dasknet.readers.expression.values import read_expression
from dasknet.sources.source import Source

CAPPED = """
import resource, sys
from dasknet import InputError
from dasknet.readers.tables.matrix import read_matrix
from dasknet.sources.source import Source

held = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (held + 2**29,) * 2)
for path in sys.argv[1:]:
    try:
        read_matrix(Source.file(path))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
@pytest.mark.slow
def test_oversized_files_are_refused_in_half_a_gigabyte(tmp_path):
    (tmp_path / "size").write_bytes(gzip.compress(b"gene\t1\t2\n" * 2**21) * 300)
    (tmp_path / "line").write_bytes(gzip.compress(b"1" * 2**24) * 300)
    (tmp_path / "wide").write_bytes(b"1\t" * 2**22)
    words = [sys.executable, "-c", CAPPED, "size", "line", "wide"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, limit in zip(
        done.stdout.splitlines(), [limits.TABLE_BYTES, limits.LINE_BYTES, limits.COLUMNS], strict=True
    ):
        assert f"limit of {limit.most:,} {limit.unit}" in line


def test_too_many_genes(tmp_path):
    (tmp_path / "a").write_text("gene\ta\tb\n" + "g\t1\t2\n" * (limits.GENES.most + 1))
    with pytest.raises(InputError, match="limit of 1,000,000 genes"):
        read_expression(Source.file(tmp_path / "a"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
def test_a_file_that_cannot_fit_under_ulimit_v_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(b"gene\t1\t2\n" * 2**21) * 50)
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29, before[1]))
    try:
        with pytest.raises(InputError, match="ulimit -v leaves"):
            read_expression(Source.file(tmp_path / "a"))
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_a_damaged_archive_is_named(tmp_path, ending):
    with xopen(path := tmp_path / f"a.{ending}", "w", threads=0) as file:
        file.writelines(f"g{at}\t{at**3}\n" for at in range(5000))
    whole = path.read_bytes()
    for damaged in (whole[:-99], whole[:20] + bytes(99) + whole[119:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cut off or damaged"):
            read_expression(Source.file(path))
