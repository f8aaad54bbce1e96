"""Laying out what was found as the study's tables, matrices and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dasknet.peaks import findings, fragments, summits
from dasknet.peaks.coverage import STEP
from dasknet.peaks.tasks import files
from dasknet.peaks.tasks.calling import Peaks
from dasknet.peaks.tasks.joining import Consensus, Counts, SamplePeaks
from dasknet.peaks.tasks.samples import ReadSample
from dasknet.peaks.tasks.sweeping import Bins, Choice
from dasknet.readers.chip.sheet import ChipSample
from dasknet.store.files import file_name
from dasknet.store.records import Stored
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
_COVERAGE = {"bigwig": (".bw", files.write_bigwig), "bedgraph": (".bedGraph", files.write_bedgraph)}


@dataclass(frozen=True)
class Called:
    """The handles of one sample's peak calling."""

    sample: ReadSample
    choice: Stored[Choice]
    peaks: Stored[Peaks]


@dataclass(frozen=True)
class PeakMatrix:
    """What every kind of input gives. The matrices are peaks x samples."""

    samples: Sequence[ChipSample]
    regions: pd.DataFrame
    strength: pd.DataFrame
    presence: pd.DataFrame
    counts: pd.DataFrame
    depths: pd.Series
    """Samples that have only a peak file are in neither."""
    quality: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of(
        cls, samples: Sequence[ChipSample], peaks: SamplePeaks, consensus: Consensus, sequenced: Sequence[ReadSample],
        counted: Sequence[Counts], called: Sequence[Called],
    ) -> "PeakMatrix":  # fmt: skip
        rows, names = pd.Index(consensus.regions["peak"]), pd.Index([sample.name for sample in samples], name="sample")
        strength, counts = pd.DataFrame(consensus.scores, rows, names), {}
        presence = strength > 0
        quality: dict[str, dict[str, Any]] = {name: {"n_peaks": len(own.read().peaks)} for name, own in peaks.items()}
        for sample, own in zip(sequenced, counted, strict=True):
            name, usable = sample.name, max(sample.usable, 1)
            counts[name], strength[name] = own.counts, own.counts * (1e6 / usable)
            quality[name] |= sample.quality() | {"share_in_peaks": own.in_own_peaks / usable}
        for one in called:
            quality[one.sample.name] |= cell._asdict() if (cell := one.choice.read().cell) else {}
        raw = pd.DataFrame(counts, rows).rename_axis(columns="sample")
        depths = pd.Series({sample.name: sample.usable for sample in sequenced})
        return cls(samples, consensus.regions, strength, presence, raw, depths, quality)


def of_matrix(matrix: PeakMatrix, max_fdr: float) -> Result:
    rows = [{"sample": s.name, "factor": s.factor, "time": s.time, **matrix.quality[s.name]} for s in matrix.samples]
    table = pd.DataFrame(rows).reindex(columns=["sample", "factor", "time", *QUALITY])
    table = table.astype({"factor": "str", **QUALITY})
    if any(conditions := [sample.condition for sample in matrix.samples]):
        table["condition"] = pd.array(conditions, "str")
    table.attrs["minutes"] = matrix.samples[0].in_minutes
    matrices = {"peak_matrix": matrix.strength, "peak_presence": matrix.presence}
    return Result(
        tables={"consensus_peaks": matrix.regions, "chip_samples": table},
        matrices=matrices | ({"peak_counts": matrix.counts} if len(matrix.counts.columns) else {}),
        findings=findings.describe(table, len(matrix.regions), max_fdr),
    )


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["sample", None]).reset_index("sample").reset_index(drop=True)


def _correlation(sample: ReadSample) -> pd.DataFrame:
    return fragments.correlation_curve(np.sum([library.correlation for library in sample.libraries], axis=0))


def _profile(found: Peaks) -> pd.DataFrame:
    return pd.DataFrame({"distance": summits.DISTANCES[: len(found.profile)], "density": found.profile}).iloc[::5]


def _coverage_index(sample: ReadSample, binned: Sequence[Stored[Bins]]) -> pd.DataFrame:
    """Where in study.zarr each chromosome's bins are."""
    rows = [
        (name, "/".join([*bins.bundle.path.parts[-3:], "counts"]), origin // STEP, size)
        for reads, bins in zip(sample.chip, binned, strict=True)
        for name, origin, size in zip(reads.block.names, reads.block.origins, reads.block.sizes, strict=False)
    ]
    kinds = {"chrom": "str", "array": "str", "first_bin": int, "length": int}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def add_coverage(
    result: Result, samples: Sequence[ReadSample], bins: Mapping[str, list[Stored[Bins]]], kind: str
) -> None:
    if samples:
        result.details["coverage_index"] = _stacked({one.name: _coverage_index(one, bins[one.name]) for one in samples})
    for sample in samples:
        if kind in _COVERAGE and sample.chip:
            ending, write = _COVERAGE[kind]
            result.files[f"coverage/{file_name(sample.name)}{ending}"] = partial(write, sample, bins[sample.name])


def add_calls(result: Result, called: Sequence[Called]) -> None:
    if not called:
        return
    by_name = {one.sample.name: one for one in called}
    found = {name: one.peaks.read() for name, one in by_name.items()}
    result.tables["sweep"] = _stacked({name: one.choice.read().sweep for name, one in by_name.items()})
    result.tables["track_rate"] = _stacked({name: one.choice.read().track_rates for name, one in by_name.items()})
    result.details |= {
        "cross_correlation": _stacked({name: _correlation(one.sample) for name, one in by_name.items()}),
        "summit_profile": _stacked({name: _profile(own) for name, own in found.items()}),
        "sample_peaks": _stacked({name: own.peaks for name, own in found.items()}),
    }
    for name, own in found.items():
        result.files[f"peaks/{file_name(name)}.narrowPeak"] = partial(files.write_narrow_peak, name, own.peaks)
    result.findings += findings.background(
        [one.sample.name for one in called if one.sample.chip and not one.sample.control]
    )
