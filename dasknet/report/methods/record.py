"""One finished analysis, as the methods section asks about it."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from dasknet.report.reading import Reader

# Whether each step was taken depends on the data, so only the analysis's notes know.
_PREPARATION = {
    r"divided the counts by size factors": "Counts were divided by size factors for the libraries' depths.",
    r"took log2\(count \+ ([\d.]+)\)": "Expression was taken as log2(count + {}).",
    r"took log2 of the intensities": "Intensities were log2-transformed.",
    r"normalised the samples to the same quantiles": "Samples were quantile-normalised.",
    r"with under one read in a million": "Genes with under one read in a million were left out.",
}


def joined(words: list[str]) -> str:
    """
    >>> joined(["a"]), joined(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class Ran:
    def __init__(self, study: Reader, name: str) -> None:
        self.study, self.name, self.record = study, name, study.records[name]

    def __getitem__(self, setting: str) -> Any:
        """`None` for a setting that the version which ran did not have."""
        return self.record["settings"].get(setting)

    def made(self, table: str) -> bool:
        return table in self.record["entries"]

    def table(self, name: str) -> pd.DataFrame:
        return self.study.table_of(self.name, name)

    def noted(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, "\n".join(self.record["notes"]))

    def files(self, setting: str) -> str:
        """The names of a setting's files. A published collection has its version and citation."""
        given, credits = self[setting], self.record.get("collections", {})
        return joined(
            [
                "{title} ({version}; {citation})".format(**credits[path])
                if path in credits
                else path.rpartition("/")[2]
                for path in (given if isinstance(given, list) else [given])
            ]
        )

    def preparation(self) -> Iterator[str]:
        steps = [said.format(*found.groups()) for noted, said in _PREPARATION.items() if (found := self.noted(noted))]
        yield from steps or ["Expression values were used as given, without normalisation."]
        if self["gene_map"]:
            yield f"Probes were assigned to genes by {self.files('gene_map')}."

    def seed(self) -> str:
        return f"The random seed was {self['seed']}."
