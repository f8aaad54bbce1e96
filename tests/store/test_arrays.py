"""Arrays against zarr-python, which must read whatever dasknet writes."""

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from dasknet.store import arrays as stored_arrays
from dasknet.store.bundle import Bundle, Damaged

SHAPES = array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=6)
NUMBERS = arrays(st.sampled_from(["?", "u1", "i2", ">i4", "i8", "u8", "f2", "f4", "f8"]), SHAPES)
TEXT = arrays(object, SHAPES, elements=st.text(max_size=4)).map(lambda text: text.astype(np.dtypes.StringDType()))


def stored(folder, values, chunk_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored_arrays, "CHUNK_BYTES", chunk_bytes)
        bundle = Bundle(str(folder))
        bundle.complete(bundle.write([("values", values, [f"axis_{n}" for n in range(np.ndim(values))])]))
    return bundle


@given(NUMBERS | TEXT, st.sampled_from([16, 1 << 22]), st.data())
def test_arrays_and_their_rows_come_back(tmp_path_factory, values, chunk_bytes, data):
    values = values.T
    bundle = stored(tmp_path_factory.mktemp("bundle"), values, chunk_bytes)
    assert bundle.is_intact()
    np.testing.assert_array_equal(zarr.open_group(bundle.location, mode="r")["values"][...], values)
    flags = data.draw(arrays(bool, len(values)))
    for rows in (slice(None), slice(1, 4), slice(9, 12), flags, np.flatnonzero(flags)[::-1]):
        read = bundle.array("values", rows)
        np.testing.assert_array_equal(read, values[rows])
        assert read.flags.writeable
        assert read.flags.c_contiguous


@pytest.mark.parametrize("chunk_bytes", [8, 80, 1 << 22])
@pytest.mark.parametrize("kept", [None, 0, 3, -1])
def test_a_missing_or_cut_chunk_of_zeros_is_never_read(tmp_path, chunk_bytes, kept):
    bundle, chunk = stored(tmp_path, np.zeros(30), chunk_bytes), tmp_path / "values/c.0"
    chunk.unlink() if kept is None else chunk.write_bytes(chunk.read_bytes()[:kept])
    assert not bundle.is_intact()
    with pytest.raises(Damaged):
        bundle.array("values")


def test_an_altered_value_in_the_record_is_noticed(tmp_path):
    record = stored(tmp_path, 1234, 16).path / "zarr.json"
    record.write_text(record.read_text().replace("1234", "1235"))
    with pytest.raises(Damaged):
        Bundle(str(tmp_path)).value("values")
