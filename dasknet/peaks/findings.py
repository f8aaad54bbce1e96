"""What peak calling found, in plain sentences."""

from collections.abc import Sequence

import pandas as pd

from dasknet.errors import counted, listed
from dasknet.numerics.design import Design
from dasknet.numerics.fdr import SIGNIFICANT

MOST_NAMED = 8
NOTABLE_FOLD = 1.25


def _of_reads(sample: pd.Series, max_fdr: float) -> str:
    if not sample["usable_reads"]:
        return f"{sample['sample']} has 0 usable reads of {sample['total_reads']:,.0f}, and so no peaks."
    if not sample["n_peaks"]:
        return f"{sample['sample']} has no peaks: no cell of the sweep has any at an FDR of {max_fdr:.3g} or less."
    return (
        f"{sample['sample']} has {sample['n_peaks']:,} peaks at an estimated FDR of {sample['fdr']:.1%} (bins of "
        f"{sample['bin_size']:.0f} bases, percentile {sample['percentile']:g}), which hold "
        f"{sample['share_in_peaks']:.1%} of its {sample['usable_reads']:,.0f} usable reads."
    )


def describe(samples: pd.DataFrame, consensus_peaks: int, max_fdr: float) -> list[str]:
    """`samples` is the chip_samples table."""
    findings = [f"{len(samples)} samples give {consensus_peaks:,} consensus peaks."] if len(samples) > 1 else []
    for factor, own in samples.dropna(subset="time").fillna({"factor": ""}).groupby("factor"):
        if len(medians := own.groupby("time")["n_peaks"].median()) > 1:
            unit = " min" if samples.attrs["minutes"] else ""
            course = listed((f"{count:,.0f} at {time:g}{unit}" for time, count in medians.items()), 12)
            findings.append(f"{f'{factor} peaks' if factor else 'Peaks'} in the median sample of each time: {course}.")
    called = samples.dropna(subset="usable_reads")
    called = called[called["fdr"].notna() | (called["n_peaks"] == 0)]  # The others came with their peaks.
    named = called if len(called) <= MOST_NAMED else called[called["n_peaks"] == 0]
    findings += [_of_reads(sample, max_fdr) for _, sample in named.iterrows()]
    return findings or [f"{samples['sample'].iloc[0]} gives {consensus_peaks:,} peaks."]


def background(uncontrolled: Sequence[str]) -> list[str]:
    if not uncontrolled:
        return []
    return [
        f"There is no control for {listed(uncontrolled, 3)}, so the background is the sample's own: the highest of its "
        "genome-wide rate and its rates over 10 kb on either side, with negative binomial noise. Collapsed repeats can "
        "then pass for peaks; a control or --blacklist removes them."
    ]


def title(row: pd.Series) -> str:
    """Of a comparison with a factor, condition and reference."""
    compared = f"{row['condition']} against {row['reference']}"
    return f"{row['factor']}, {compared}" if pd.notna(row["factor"]) else compared


def of_design(factor: str, design: Design) -> str:
    """Each condition's samples, for the user to check."""
    adjusted = f" Adjusted for {' and '.join(design.traits)}." if design.traits else ""
    return f"Samples{f' of {factor}' if factor else ''} by condition: {design.summary()[0]}{adjusted}"


def of_comparison(row: pd.Series) -> str:
    """`row` is one of the peak_comparisons table."""
    change, peaks = row["global_change"], counted(row["n_peaks"], "peak")
    if is_tested := pd.notna(row["n_gained"]):
        text = f"of {peaks}, {row['n_gained']:,} gain and {row['n_lost']:,} lose at q < {SIGNIFICANT}."
    else:
        text = f"without replicates, the {peaks} have fold changes but no p-values."
    if 2 ** abs(change) >= NOTABLE_FOLD:
        text += f" All peaks together are {2 ** abs(change):.1f} times {'stronger' if change > 0 else 'weaker'}"
        is_doubtful = is_tested and row["margin"] >= abs(change)
        text += ", but replicates differ as much, so that alone calls no peak." if is_doubtful else "."
    return f"{title(row)}: {text}"


def of_motifs(row: pd.Series, motifs: pd.DataFrame) -> str:
    """`motifs` are the comparison's rows of motif_differences. Each family is named by its surest motif."""
    best = motifs[motifs["q_value"] < SIGNIFICANT].drop_duplicates("family")
    sides = {"rise": best["motif"][best["difference"] > 0], "fall": best["motif"][best["difference"] < 0]}
    found = [f"peaks {verb} where there is a site of {listed(names)}" for verb, names in sides.items() if len(names)]
    return f"{title(row)}: {'beside the rest, ' + '; '.join(found) if found else 'no motif goes with the changes'}."
