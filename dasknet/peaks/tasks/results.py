"""Laying out what was found as the study's tables, matrices and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from dasknet.peaks import fragments, summits
from dasknet.peaks.coverage import STEP
from dasknet.peaks.findings import describe
from dasknet.peaks.optimum import Bounds, track_rates
from dasknet.peaks.tasks import files
from dasknet.peaks.tasks.samples import Sequenced
from dasknet.peaks.tasks.sweeping import Binned
from dasknet.readers.chip.sheet import ChipSample
from dasknet.store.bundle import Bundle
from dasknet.store.files import file_name
from dasknet.store.results import Result

QUALITY = {
    "n_peaks": "int64",
    "total_reads": "Int64",
    "usable_reads": "Int64",
    "duplicate_share": "float",
    "control_reads": "Int64",
    "fragment_length": "Int64",
    "fragment_source": "str",
    "share_in_peaks": "float",
    "bin_size": "Int64",
    "percentile": "float",
    "fdr": "float",
}
_PEAKS = {"chrom": "str", "start": int, "end": int, "summit": int, "fold": float, "log_p": float, "log_q": float}
_COVERAGE = {"bigwig": (".bw", files.write_bigwig), "bedgraph": (".bedGraph", files.write_bedgraph)}


@dataclass
class Calls:
    """A sample of reads on its way to peaks. Each step of the stage fills in more."""

    sample: Sequenced
    binned: list[tuple[Binned, Binned | None]] = field(default_factory=list)
    """The ChIP's bins and the control's, for each block."""
    sweep: pd.DataFrame = field(default_factory=pd.DataFrame)
    chosen: dict[str, Any] = field(default_factory=dict)
    """The best cell; empty if none meets the bounds."""
    found: Bundle | None = None

    @property
    def coverage(self) -> list[Bundle]:
        return [chip.bundle for chip, _ in self.binned]

    @cached_property
    def peaks(self) -> pd.DataFrame:
        return self.found.table("peaks") if self.found else pd.DataFrame(columns=list(_PEAKS)).astype(_PEAKS)


def of_samples(
    samples: Sequence[ChipSample],
    quality: Mapping[str, Mapping[str, Any]],
    regions: pd.DataFrame,
    matrices: dict[str, pd.DataFrame],
    max_fdr: float,
) -> Result:
    """What every kind of input gives."""
    rows = [{"sample": s.name, "factor": s.factor, "time": s.time, **quality[s.name]} for s in samples]
    table = pd.DataFrame(rows).reindex(columns=["sample", "factor", "time", *QUALITY])
    table = table.astype({"factor": "str", **QUALITY})
    table.attrs["minutes"] = samples[0].in_minutes
    tables = {"consensus_peaks": regions, "chip_samples": table}
    return Result(tables=tables, matrices=matrices, findings=describe(table, len(regions), max_fdr))


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["sample", None]).reset_index("sample").reset_index(drop=True)


def _correlation(sample: Sequenced) -> pd.DataFrame:
    sums = np.sum([library.array("correlation") for library in sample.libraries], axis=0)
    curve = fragments.smoothed(sums, 3)[fragments.LONGEST_LAG :] / (sums.mean() or 1)
    points = pd.DataFrame({"lag": np.arange(len(curve)) + 1, "correlation": curve})
    return points.iloc[4::5] if sums.any() else points.iloc[:0]


def _profile(found: Bundle | None) -> pd.DataFrame:
    density = found.array("profile") if found else np.zeros(0)
    return pd.DataFrame({"distance": summits.DISTANCES[: len(density)], "density": density}).iloc[::5]


def _coverage_index(calls: Calls) -> pd.DataFrame:
    """Where in study.zarr each chromosome's bins are."""
    rows = [
        (name, "/".join([*bundle.path.parts[-3:], "counts"]), origin // STEP, size)
        for portion, bundle in zip(calls.sample.chip, calls.coverage, strict=True)
        for name, origin, size in zip(portion.block.names, portion.block.origins, portion.block.sizes, strict=False)
    ]
    kinds = {"chrom": "str", "array": "str", "first_bin": int, "length": int}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def add_calls(result: Result, called: Sequence[Calls], bounds: Bounds, coverage: str) -> None:
    """Add what only samples of reads give."""
    by_name = {calls.sample.name: calls for calls in called}
    result.tables["sweep"] = _stacked({name: calls.sweep for name, calls in by_name.items()})
    result.tables["track_rate"] = _stacked({name: track_rates(calls.sweep, bounds) for name, calls in by_name.items()})
    result.details |= {
        "cross_correlation": _stacked({name: _correlation(calls.sample) for name, calls in by_name.items()}),
        "summit_profile": _stacked({name: _profile(calls.found) for name, calls in by_name.items()}),
        "coverage_index": _stacked({name: _coverage_index(calls) for name, calls in by_name.items()}),
        "sample_peaks": _stacked({name: calls.peaks[list(_PEAKS)] for name, calls in by_name.items()}),
    }
    for name, calls in by_name.items():
        result.files[f"peaks/{file_name(name)}.narrowPeak"] = partial(files.write_narrow_peak, name, calls.peaks)
        if coverage in _COVERAGE and calls.binned:
            ending, write = _COVERAGE[coverage]
            result.files[f"coverage/{file_name(name)}{ending}"] = partial(write, calls.sample, calls.coverage)
