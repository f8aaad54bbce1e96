import resource

import pybigtools
import pytest

from dasknet.errors import RunError
from dasknet.peaks.tasks import bigwig

SIZES = {"chr1": 10**7}
ROWS = [("chr1", 100 * n, 100 * n + 50, 0.37 * n) for n in range(5000)]


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("sound", [0, 3000])
def test_an_error_in_reading_the_rows_is_raised(tmp_path, error, sound):
    def rows():
        yield from ROWS[:sound]
        raise error("unreadable")

    with pytest.raises(error, match="unreadable"):
        bigwig.write(tmp_path / "a.bw", SIZES, rows())


def test_a_disk_that_fills_at_any_point_is_a_plain_error(tmp_path):
    bigwig.write(path := tmp_path / "a.bw", SIZES, ROWS)
    assert len(list(pybigtools.open(str(path)).records("chr1"))) == len(ROWS)
    size, limits = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (2, 10, 1000, size // 2, size - 5000, size - 100, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(RunError, match="have room"):
                bigwig.write(path, SIZES, ROWS)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_row_that_the_format_refuses_is_an_error(tmp_path):
    with pytest.raises(RunError):
        bigwig.write(tmp_path / "a.bw", SIZES, [*ROWS, ("chr1", 10**7, 10**7 + 1, 1.0)])
