"""What peak calling found, in plain sentences."""

import pandas as pd

from dasknet.errors import listed

MOST_NAMED = 8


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
    named = called if len(called) <= MOST_NAMED else called[called["n_peaks"] == 0]
    findings += [_of_reads(sample, max_fdr) for _, sample in named.iterrows()]
    return findings or [f"{samples['sample'].iloc[0]} gives {consensus_peaks:,} peaks."]
