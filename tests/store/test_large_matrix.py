import numpy as np
import pandas as pd
import pytest

from dasknet.store import arrays
from dasknet.store.arrays import RowBlocks
from dasknet.store.bundle import Bundle, LargeMatrix


@pytest.mark.parametrize("cuts", [[], [1, 2, 3], [7, 14], [6, 30]])
@pytest.mark.parametrize("rows", [5, 35, 37])
def test_blocks_of_any_size_are_stored_as_one_matrix(tmp_path, monkeypatch, cuts, rows):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 7 * 3 * 4)
    values = np.random.default_rng(0).random((rows, 3), np.float32)
    frame = pd.DataFrame(values, pd.Index([f"c{n}" for n in range(rows)], name="cell"), pd.Index([*"abc"], name="tf"))
    bundle, blocks = Bundle(str(tmp_path / "a")), RowBlocks(values.shape, lambda: np.split(values, cuts))
    bundle.complete(bundle.write([("z", LargeMatrix(blocks, frame.axes, ""), ())]))
    assert bundle.is_intact()
    pd.testing.assert_frame_equal(bundle.matrix("z"), frame)
