"""The inputs as the tasks read them. Genes, samples and regulators are sorted by name."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from scipy.sparse import csc_array

from dasknet.numerics.arrays import Axes, Flags, Floats, Integers
from dasknet.store.records import Parts

type Strengths = Annotated[csc_array, Axes("gene", "regulator")]


@dataclass(frozen=True)
class Matched:
    """The files' contents on the genes that they share."""

    expression: Annotated[pd.DataFrame, Axes("gene", "sample")]
    """On a log scale, with the samples in the file's order."""
    genes: Annotated[pd.Index, Axes("gene")]
    gene_names: pd.DataFrame
    """The `identifier` of each `gene` that goes by its symbol instead."""
    samples: Annotated[list[str], Axes("sample")]
    is_ratio: bool
    change: Annotated[pd.DataFrame | None, Axes("gene", "sample")]
    q_value: Annotated[pd.DataFrame | None, Axes("gene", "sample")]
    """These two as a table of differential expression reports them."""
    has_reads: Annotated[Flags | None, Axes("gene")]
    regulators: Annotated[pd.Index, Axes("regulator")]
    expressed: Annotated[Floats, Axes("regulator")]
    priors: Parts[Strengths]
    prior_names: list[str]
    gc: Annotated[Floats | None, Axes("gene")]
    promoter_groups: Annotated[Floats | None, Axes("gene")]
    covariates: Annotated[Floats | None, Axes("gene", "covariate")]


@dataclass(frozen=True)
class Binding:
    """The genes and regulators that are analysed."""

    shape: tuple[int, int]
    weights: Strengths
    """The one prior as it was read, or several merged."""
    priors: Parts[Strengths]
    prior_names: list[str]
    genes: Annotated[pd.Index, Axes("gene")]
    rows: Annotated[Integers, Axes("gene")]
    """The genes' positions in `Matched`."""
    regulators: Annotated[pd.Index, Axes("regulator")]
    n_bound: Annotated[Integers, Axes("regulator")]
    twins: Annotated[Integers, Axes("regulator")]
    """The position of the first regulator with the very same binding."""
    expressed: Annotated[Floats, Axes("regulator")]
    """1 if the regulator's own gene is, 0 if it was measured and is absent, and NaN if the data cannot tell."""
    repeats: Annotated[Flags, Axes("gene")]
    """The genes whose promoter sequence an earlier gene has too."""
    gc: Annotated[Floats | None, Axes("gene")]
    covariates: Annotated[Floats | None, Axes("gene", "covariate")]
    """Centred."""


@dataclass(frozen=True)
class Profiles:
    shape: tuple[int, int]
    expression: Annotated[Floats, Axes("gene", "sample")]
    """Log changes against the controls, or else each gene's mean; NaN where missing."""
    samples: Annotated[pd.Index, Axes("sample")]


@dataclass(frozen=True)
class Chosen:
    """The genes that `--genes` and `--select` leave. The others are only background."""

    chosen: Annotated[Flags, Axes("gene")]
