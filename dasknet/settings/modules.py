"""Settings of `dasknet modules`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from dasknet.settings.activities import ActivitiesSettings
from dasknet.settings.base import Input, to_list

Thresholds = Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], BeforeValidator(to_list), Field(min_length=1)]


class ModulesSettings(ActivitiesSettings):
    replicate_column: str | None = None
    """For single cells: the column of donors or animals. Their cells are summed, and they are the replicates."""
    min_cells: int = Field(10, ge=1)
    """For single cells: leave out the sums of fewer cells."""
    genes: Input | None = None
    """Analyse only these genes. A second column of cluster labels makes one analysis of each cluster."""
    select: Literal["up", "down", "changed"] | None = None
    """Analyse only the genes that a moderated test finds changed in each condition, at q < 0.05."""
    method: Literal["calibrated", "published"] = "calibrated"
    """published follows Chen et al. step by step; its p-values do not control errors."""
    permutations: int = Field(1000, ge=100, le=1_000_000)
    """Permutations of each regulator. Plainly inactive ones stop early; smaller p-values come from a fitted tail."""
    min_probability: float = Field(0.2, ge=0, le=1)
    """List the edges that are at least this probable; 0 lists every pair."""
    max_set_size: int = Field(3, ge=1, le=6)
    """Largest set of cooperating regulators to look for; 1 looks for none."""
    cluster_size: int | None = Field(None, ge=5)
    """With --method published, add levels until all clusters are smaller. The default is a tenth of the genes."""
    level_thresholds: Thresholds = (0.05,)
    """With --method published, the p-value to reach at each level. The last one holds for the levels after it."""
