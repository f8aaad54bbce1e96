"""The tables and the findings of a scan for binding."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from dasknet.numerics.arrays import Floats


def binding_table(weights: csc_array, genes: pd.DataFrame, motifs: pd.DataFrame) -> pd.DataFrame:
    """A row for each entry of `weights`, which is genes x motifs."""
    motif = np.arange(len(motifs), dtype=np.int16).repeat(np.diff(weights.indptr))
    columns = {
        "source": pd.Categorical.from_codes(motif, motifs["label"]),
        "target": pd.Categorical.from_codes(weights.indices, genes["gene"]),
        "weight": weights.data,
        "gc": genes["gc"].to_numpy(np.float32)[weights.indices],
        "promoter_group": genes["promoter_group"].to_numpy()[weights.indices],
    }
    return pd.DataFrame(columns, copy=False)


def logos_table(frequencies: Floats, motifs: pd.DataFrame) -> pd.DataFrame:
    labels = motifs["label"].repeat(motifs["width"]).reset_index(drop=True)
    places = pd.DataFrame({"motif": labels, "position": labels.groupby(labels).cumcount() + 1})
    return places.join(pd.DataFrame(frequencies, columns=list("ACGT")))


def sites_table(sites: pd.DataFrame, regions: pd.DataFrame, motifs: pd.DataFrame) -> pd.DataFrame:
    """BED with three more columns."""
    region, motif = regions.iloc[sites["region"]], motifs.iloc[sites["motif"]]
    start = region["start"].to_numpy() + sites["start"]
    columns = {
        "chrom": region["chrom"].array,
        "start": start,
        "end": start + motif["width"].to_numpy(),
        "motif": motif["label"].array,
        "score": np.rint(500 * (sites["matrix_similarity"] + sites["core_similarity"])).astype(int),
        "strand": pd.Categorical.from_codes(sites["reverse"].astype(np.int8), ["+", "-"]),
        "gene": region["name"].array,
    }
    return pd.DataFrame(columns).join(sites[["matrix_similarity", "core_similarity"]])


def findings(motifs: pd.DataFrame, genes: int, from_peaks: bool, p_value: float, background_gc: float) -> list[str]:
    typical = int(motifs["n_targets"].median())
    return [
        f"{len(motifs):,} motifs in {motifs['family'].nunique():,} families have {motifs['hits'].sum():,} sites in the "
        f"{'regions near' if from_peaks else 'promoters of'} {genes:,} genes, at p = {p_value:g} "
        f"against a background of {background_gc:.0%} GC.",
        f"The median motif binds {typical:,} genes ({typical / genes:.0%}).",
    ]
