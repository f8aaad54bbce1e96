"""JASPAR's CORE collection, from the databases that pyjaspar installs."""

import sqlite3
from contextlib import closing
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from dasknet.errors import InputError, listed, suggestion
from dasknet.readers.sequence.motif_text import Block

RELEASE = "2026"
_CORE = """
    SELECT MATRIX.ID, BASE_ID || '.' || MAX(VERSION), NAME, VAL FROM MATRIX JOIN MATRIX_ANNOTATION USING (ID)
    WHERE COLLECTION = 'CORE' AND TAG = 'tax_group' GROUP BY BASE_ID
"""
_COUNTS = "SELECT row, val FROM MATRIX_DATA WHERE ID = ? ORDER BY row, col"


def jaspar_blocks(collection: str) -> list[Block]:
    """The latest version of each matrix of `jaspar:GROUP` or `jasparYEAR:GROUP`.

    The database is read directly, since pyjaspar's own queries and its import of Biopython take over a second.
    """
    prefix, _, group = collection.partition(":")
    spec = find_spec("pyjaspar")
    files = Path(str(spec and spec.origin)).parent.glob("data/JASPAR*.sqlite")
    releases = {path.stem.removeprefix("JASPAR"): path for path in sorted(files)}
    release = prefix.removeprefix("jaspar") or RELEASE
    if release not in releases:
        raise InputError(f"{collection}: JASPAR's releases are {listed(releases, 12)}.")
    with closing(sqlite3.connect(f"{releases[release].as_uri()}?immutable=1", uri=True)) as database:
        matrices = database.execute(_CORE).fetchall()
        groups = sorted({matrix[3] for matrix in matrices})
        if group not in groups:
            raise InputError(f"{collection}: JASPAR's groups are {listed(groups, 12)}.{suggestion(group, groups)}")
        blocks = []
        for key, accession, name, _ in (matrix for matrix in matrices if matrix[3] == group):
            rows = groupby(database.execute(_COUNTS, [key]), key=lambda cell: cell[0])
            blocks.append(Block(1, accession, name, [[count for _, count in row] for _, row in rows], "ACGT"))
    return blocks
