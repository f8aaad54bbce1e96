from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array, csr_array

from dasknet.numerics.arrays import Axes, Floats
from dasknet.store.bundle import Bundle, Damaged
from dasknet.store.records import Parts, Stored, entries

type ByGene = Annotated[Floats, Axes("gene", "sample")]


class Fit(NamedTuple):
    slopes: Annotated[Floats, Axes("gene")]
    noise: float


@dataclass(frozen=True)
class Everything:
    values: ByGene
    names: Annotated[list[str], Axes("gene")]
    index: Annotated[pd.Index, Axes("gene")]
    table: pd.DataFrame
    matrix: Annotated[pd.DataFrame, Axes("gene", "sample")]
    by_row: Annotated[csr_array, Axes("gene", "sample")]
    by_column: Annotated[csc_array, Axes("sample", "gene")]
    fit: Fit
    parts: Parts[ByGene]
    shape: tuple[int, int]
    counts: dict[int, list[tuple[str, float]]]
    absent: ByGene | None = None
    present: ByGene | None = None

    @property
    def total(self):
        return self.values.sum()


VALUES, NAMES = np.arange(12.0).reshape(4, 3) % 5, list("abcd")


@pytest.fixture
def stored(tmp_path):
    frame = pd.DataFrame(VALUES, NAMES, list("xyz"))
    record = Everything(
        *(VALUES, NAMES, frame.index, frame.reset_index(), frame, csr_array(VALUES), csc_array(VALUES.T)),
        *(Fit(VALUES[:, 0], 0.5), Parts(VALUES * n for n in range(3)), VALUES.shape, {1: [("a", 2.0)]}),
        present=VALUES,
    )
    bundle = Bundle(str(tmp_path / "task"))
    bundle.complete(bundle.write(entries(record)))
    return Stored(bundle, Everything)


@pytest.mark.parametrize("rows", [slice(None), slice(1, 3), slice(2, 2)])
def test_every_kind_of_field_comes_back_with_the_rows_asked_for(stored, rows):
    read, expected = stored.read(rows), VALUES[rows]
    matrices = read.values, read.table[list("xyz")], read.matrix, read.by_row.toarray(), read.by_column.T.toarray()
    for values in (*matrices, read.parts[1], read.present):
        np.testing.assert_array_equal(values, expected)
    assert read.names == list(read.index) == list(read.matrix.index) == NAMES[rows]
    assert (read.fit.slopes.tolist(), read.fit.noise) == (expected[:, 0].tolist(), 0.5)
    assert [part.sum() for part in read.parts] == [n * read.total for n in range(3)]
    assert (read.shape, read.counts, read.absent) == ((4, 3), {1: [("a", 2.0)]}, None)


def test_only_the_fields_that_are_used_are_read(stored, tmp_path):
    (tmp_path / "task/values/c.0.0").unlink()
    assert stored.read().names == NAMES
    assert [stored.shape(lambda one: one.values), stored.shape(lambda one: one.fit.slopes)] == [[4, 3], [4]]
    with pytest.raises(Damaged):
        _ = stored.read().values
