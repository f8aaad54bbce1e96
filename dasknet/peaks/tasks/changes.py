"""Laying out the comparisons of conditions as tables, files and findings."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from dasknet.errors import counted
from dasknet.numerics.fdr import SIGNIFICANT
from dasknet.peaks import findings
from dasknet.peaks.tasks import files
from dasknet.peaks.tasks.comparing import Comparing
from dasknet.store.files import file_name
from dasknet.store.results import Result

_KEY = ["factor", "condition", "reference"]
_COLUMNS = ["peak", *_KEY, "mean_count", "log2_fold_change", "p_value", "q_value"]


def _by_factor(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, names=["factor", None]).reset_index("factor").reset_index(drop=True)
    return table.assign(factor=table["factor"].mask(table["factor"] == ""))


def _of(comparison: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    return table[(table[_KEY].fillna("") == comparison[_KEY].fillna("")).all(axis=1)]


def add_changes(result: Result, factors: Mapping[str, Comparing], motifs: Mapping[str, pd.DataFrame]) -> None:
    if not factors:
        return
    found = {factor: own.compared.read() for factor, own in factors.items()}
    comparisons = _by_factor({factor: own.comparisons for factor, own in found.items()})
    comparisons = comparisons.astype({"n_gained": "Int64", "n_lost": "Int64"})
    peaks = _by_factor({factor: own.peaks for factor, own in found.items()})
    peaks = peaks.join(result.tables["consensus_peaks"], on="row")
    peaks = peaks.assign(smallness=-peaks["log2_fold_change"].abs(), order=(peaks["row"].diff() <= 0).cumsum())
    peaks = peaks.sort_values(["factor", "order", "p_value", "smallness"], kind="stable", ignore_index=True)
    result.tables |= {"peak_differences": peaks[_COLUMNS], "peak_comparisons": comparisons}
    if motifs:
        result.tables["motif_differences"] = _by_factor(motifs)
    sizes = pd.concat([pd.Series(own.size_factors, factors[f].design.samples.index) for f, own in found.items()])
    result.tables["chip_samples"]["size_factor"] = result.tables["chip_samples"]["sample"].map(sizes)

    changed = peaks[peaks["q_value"] < SIGNIFICANT]
    sentences: list[list[str]] = []
    for _, comparison in comparisons.iterrows():
        own, name = _of(comparison, changed), findings.title(comparison).replace(", ", ".").replace(" against ", "_vs_")
        for side, sign in (("gained", 1), ("lost", -1)) if pd.notna(comparison["n_gained"]) else ():
            rows = own[sign * own["log2_fold_change"] > 0].sort_values("row")
            result.files[f"differences/{file_name(name)}.{side}.bed"] = partial(files.write_changed, rows)
        if len(sentences) < findings.MOST_NAMED:
            sentences.append([findings.of_comparison(comparison)])
            if motifs:
                sentences[-1].append(
                    findings.of_motifs(comparison, _of(comparison, result.tables["motif_differences"]))
                )
    if rest := len(comparisons) - len(sentences):
        sentences.append([f"tables/peak_comparisons.tsv has {counted(rest, 'more comparison')}."])
    sentences += [[findings.of_design(factor, own.design)] for factor, own in factors.items()][:3]
    result.findings[:0] = [sentence for own in sentences for sentence in own]
