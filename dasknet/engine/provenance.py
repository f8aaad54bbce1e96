"""What a result was made from, and so whether the study's result still answers a request."""

import os
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import dasknet
from dasknet.engine.task import code_version, content_key, found_in
from dasknet.settings.base import AnalysisSettings
from dasknet.sources.downloads import Downloaded
from dasknet.sources.source import Source
from dasknet.store.files import stamp

LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyjaspar", "dask", "zarr")


def request(settings: AnalysisSettings) -> str:
    """A hash of the code, the settings and their files. A file's folder counts: a sheet's paths start from it."""
    return content_key(settings, [source.location or os.getcwd() for source in found_in(Source, settings)])


def provenance(settings: AnalysisSettings, sources: Iterable[Source]) -> dict[str, Any]:
    """`sources` are the files that the analysis came upon by itself, such as those that a sheet names."""
    given = list(found_in(Source, settings))
    others = {source.location: source for source in sources if source.location and source not in given}
    return {
        "versions": {"dasknet": dasknet.__version__, "code": code_version(), **{n: version(n) for n in LIBRARIES}},
        "settings": settings.model_dump(mode="json"),
        "request": request(settings),
        "inputs": {source.name: source.fingerprint for source in given},
        "collections": {source.name: dict(source.credit) for source in given if isinstance(source, Downloaded)},
        "named_inputs": {location: _fingerprint(source) for location, source in others.items()},
    }


def _fingerprint(source: Source) -> str | None:
    return stamp(source.path) and source.fingerprint


def answers(record: Mapping[str, Any], settings: AnalysisSettings) -> bool:
    """Whether a published result was made from these settings, and from files that are still the same."""
    if record["request"] != request(settings) or record["includes"]:
        return False
    return all(_fingerprint(Source(place, place)) == known for place, known in record["named_inputs"].items())
