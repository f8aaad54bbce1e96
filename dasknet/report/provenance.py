"""What each analysis says of itself, fit to be shared: files go by their names, without their folders."""

import re
from dataclasses import dataclass
from typing import Any

from dasknet.report.methods.options import unused
from dasknet.report.methods.record import Ran
from dasknet.report.reading import Reader
from dasknet.settings.base import option

_TITLES = {
    "modules": "Active regulators",
    "activities": "Activities",
    "binding": "Binding",
    "peaks": "ChIP-seq peaks",
    "network": "Network",
    "enrich": "Enrichment",
    "survival": "Patient survival",
}
_FOLDERS = re.compile(r"(?<![^\s(])(?:s3:/|~|\.\.)?/(?:[^\s/]+/)+")


@dataclass(frozen=True)
class Provenance:
    kind: str
    title: str
    findings: list[str]
    notes: list[str]
    options: dict[str, str]
    """Those that were applied."""
    inputs: list[tuple[str, str]]
    """Each file, and the start of its fingerprint."""
    collections: list[dict[str, str]]
    """The credit of each prior or collection of gene sets that was asked for by name."""
    versions: dict[str, str]
    finished: str


def without_folders(text: str, paths: list[str]) -> str:
    """The folders of `paths`, which may hold spaces, go first. Files that only a sheet names are known by their shape.

    >>> without_folders("/my data/a.tsv lacks s3://b/c/d.bam, and A/B/C.", ["/my data/a.tsv"])
    'a.tsv lacks d.bam, and A/B/C.'
    """
    for folder in sorted({path.rpartition("/")[0] for path in paths} - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<![^\s(]){re.escape(folder)}/(?:[^\s/]+/)*", "", text)
    return _FOLDERS.sub("", text)


def _typed(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _described(study: Reader, name: str, paths: list[str]) -> Provenance:
    record = study.records[name]
    (kind, _, slug), settings = name.partition("."), record["settings"]
    cohort = slug and (settings.get("name") or slug.partition("_")[0])
    idle = unused(Ran(study, name))
    given = {
        option(key): _typed(value) for key, value in settings.items() if value not in (None, []) and key not in idle
    }
    return Provenance(
        kind,
        _TITLES.get(kind, kind) + (f" ({cohort})" if cohort else ""),
        [without_folders(text, paths) for text in record["findings"]],
        [without_folders(text, paths) for text in record["notes"]],
        {key: without_folders(value, paths) for key, value in given.items()},
        [(path.rpartition("/")[2], fingerprint[:12]) for path, fingerprint in record["inputs"].items()],
        list(record.get("collections", {}).values()),
        {library: version for library, version in record["versions"].items() if library != "code"},
        record["finished"][:10],
    )


def provenance(study: Reader) -> list[Provenance]:
    """In the order of the report's sections."""
    paths = [path for record in study.records.values() for path in record["inputs"]]
    described = [_described(study, name, paths) for name in study.records]
    return sorted(described, key=lambda one: [*_TITLES, one.kind].index(one.kind))
