"""Reading large tables, beside pandas and polars, which only parse. Run: python -m benchmarks.inputs [--long]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import measure, show

READ = "from dasknet.readers.{0} import {1}; from dasknet.sources.source import Source; {1}(Source.file(path))"
PEERS = {
    "pandas": "import pandas; pandas.read_csv(path, sep='\\t')",
    "polars": "import polars; polars.read_csv(path, separator='\\t')",
}


def write_matrix(path: Path, genes: int, samples: int) -> None:
    random = np.random.default_rng(0)
    values = pl.DataFrame(random.normal(8, 2, (genes, samples)).astype(np.float32))
    values.insert_column(0, pl.Series("gene", [f"G{at}" for at in random.permutation(genes)]))
    values.write_csv(path, separator="\t", float_precision=3)


def write_pairs(path: Path, count: int) -> None:
    random = np.random.default_rng(0)
    targets, sources = np.divmod(random.permutation(20_000 * 800)[:count], 800)
    pairs = pl.DataFrame({"source": sources, "target": targets, "weight": random.gamma(2, size=count)})
    pairs = pairs.with_columns(source=pl.format("TF{}", "source"), target=pl.format("G{}", "target"))
    pairs.write_csv(path, separator="\t", float_precision=3)


def compare(label: str, reader: str, path: Path) -> None:
    for name, code in ({"dasknet": READ.format(*reader.split(":"))} | PEERS).items():
        show(f"{label}, {name}", measure(sys.executable, "-c", f"path = {str(path)!r}; {code}"))


def main() -> None:
    genes, pairs = (60_000, 6_000_000) if "--long" in sys.argv else (15_000, 1_500_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.tsv"
        write_matrix(path, genes, 1000)
        compare(f"Expression, {genes:,} x 1,000", "expression.values:read_expression", path)
        write_pairs(path, pairs)
        compare(f"Binding, {pairs:,} pairs", "sets.binding:read_binding", path)


if __name__ == "__main__":
    main()
