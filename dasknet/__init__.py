"""Active transcription factors, their targets and their dynamics, on Dask and Zarr."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dasknet.errors import InputError, RunError

if TYPE_CHECKING:
    from dasknet.api import (
        assess_survival,
        call_peaks,
        enrich_modules,
        find_modules,
        infer_activities,
        infer_network,
        open_study,
        run,
        scan_promoters,
        submit_job,
    )
    from dasknet.features.transformer import RegulatorActivities

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "RegulatorActivities",
    "RunError",
    "assess_survival",
    "call_peaks",
    "enrich_modules",
    "find_modules",
    "infer_activities",
    "infer_network",
    "open_study",
    "run",
    "scan_promoters",
    "submit_job",
]


def __getattr__(name: str) -> Any:
    """Import the functions on first use, so that `dasknet --help` loads nothing heavy."""
    if name == "RegulatorActivities":
        return import_module("dasknet.features.transformer").RegulatorActivities
    if name in __all__:
        return getattr(import_module("dasknet.api"), name)
    raise AttributeError(f"module 'dasknet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
