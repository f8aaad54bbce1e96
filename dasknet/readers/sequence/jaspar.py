"""JASPAR's CORE collection, from pyjaspar."""

import sqlite3
from contextlib import closing

from dasknet.errors import InputError, listed, suggestion
from dasknet.readers.sequence.motif_text import Block

RELEASE = "2026"
GROUPS = ("diatoms", "fungi", "insects", "nematodes", "plants", "urochordates", "vertebrates")
_KEYS = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name IN ('ID', 'BASE_ID')"


def _indexed(connection: sqlite3.Connection) -> sqlite3.Connection:
    """A copy in memory with its keys indexed, on which pyjaspar's queries are nine times as fast."""
    copy = sqlite3.connect(":memory:")
    with closing(connection):
        connection.backup(copy)
    for table, key in copy.execute(_KEYS).fetchall():
        copy.execute(f"CREATE INDEX by_{table}_{key} ON {table}({key} COLLATE BINARY)")
    return copy


def jaspar_blocks(collection: str) -> list[Block]:
    """The latest version of each matrix of `jaspar:GROUP` or `jasparYEAR:GROUP`."""
    from pyjaspar import jaspar_releases, jaspardb

    prefix, _, group = collection.partition(":")
    releases = sorted(name.removeprefix("JASPAR") for name in jaspar_releases)
    if (release := prefix.removeprefix("jaspar") or RELEASE) not in releases:
        raise InputError(f"{collection}: JASPAR's releases are {listed(releases, 12)}.")
    if group not in GROUPS:
        raise InputError(f"{collection}: JASPAR's groups are {listed(GROUPS, 12)}.{suggestion(group, GROUPS)}")
    database = jaspardb(f"JASPAR{release}")
    with closing(_indexed(database.conn)) as database.conn:
        motifs = database.fetch_motifs(collection="CORE", tax_group=group)
    return [Block(1, motif.matrix_id, motif.name, [motif.counts[base] for base in "ACGT"], "ACGT") for motif in motifs]
