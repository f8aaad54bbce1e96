"""What a result was made from, and so whether the study's result still answers a request."""

import os
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import dasknet
from dasknet.engine.task import code_version, content_key, found_in
from dasknet.settings.base import AnalysisSettings
from dasknet.sources.content import stamp
from dasknet.sources.downloads import Downloaded
from dasknet.sources.source import Source

LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "pyjaspar", "dask", "zarr")


def request(settings: AnalysisSettings) -> str:
    """A hash of the code, the settings and their files. A file's folder counts: a sheet's paths start from it."""
    return content_key(settings, [source.location or os.getcwd() for source in found_in(Source, settings)])


def provenance(settings: AnalysisSettings, seen: Iterable[Source]) -> dict[str, Any]:
    """`seen` has the files that the analysis came upon by itself, such as those that a sheet names.

    A file that changed meanwhile is refused, since nothing says which content was read.
    """
    given = list(found_in(Source, settings))
    others = [source for source in seen if source.location and source not in given]
    record = {
        "versions": {"dasknet": dasknet.__version__, "code": code_version(), **{n: version(n) for n in LIBRARIES}},
        "settings": settings.model_dump(mode="json"),
        "request": request(settings),
        "inputs": {source.name: source.fingerprint for source in given},
        "collections": {source.name: dict(source.credit) for source in given if isinstance(source, Downloaded)},
        "named_inputs": {source.location: _fingerprint(source) for source in others},
    }
    for source in (*given, *others):
        source.check_unchanged()
    return record


def _fingerprint(source: Source) -> str | None:
    return stamp(source.path) and source.fingerprint


def answers(record: Mapping[str, Any], settings: AnalysisSettings) -> bool:
    """Whether a published result was made from these settings, and from files that are still the same."""
    if record["request"] != request(settings) or record["includes"]:
        return False
    return all(_fingerprint(Source(place, place)) == known for place, known in record["named_inputs"].items())
