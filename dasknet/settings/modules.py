"""Settings of `dasknet modules`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Input, option, to_list
from dasknet.settings.binding import SequenceSettings
from dasknet.settings.expression import ExpressionSettings
from dasknet.sources.source import Source

COMPOSITION = "promoter_composition.tsv"
Thresholds = Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], BeforeValidator(to_list), Field(min_length=1)]


class ModulesSettings(SequenceSettings, ExpressionSettings):
    binding: Input | None = None
    """Which regulators bind which genes: a matrix, a table of source, target and weight, or GMT."""
    binding_scale: Literal["strength", "pvalue"] | None = None
    """What the binding values are. The default is strength."""
    covariates: Input | None = Field(None, validate_default=True)
    """Genes x traits to allow for in the regulators' test. The default is a scan's promoter composition."""
    samples: Input | None = None
    """Sheet with the column sample, and any of condition, time, series, batch and control."""
    reference: str | None = None
    """The condition that the others are compared with, where the sheet has no control column."""
    genes: Input | None = None
    """Analyse only these genes. A second column of cluster labels makes one analysis of each cluster."""
    select: Literal["up", "down", "changed"] | None = None
    """Analyse only the genes that a moderated test finds changed in each condition, at q < 0.05."""
    method: Literal["calibrated", "published"] = "calibrated"
    """published follows Chen et al. step by step; its p-values do not control errors."""
    permutations: int = Field(1000, ge=100, le=1_000_000)
    """Permutations of each regulator. Plainly inactive ones stop early; smaller p-values come from a fitted tail."""
    min_targets: int = Field(3, ge=2)
    """Leave out regulators that bind fewer genes."""
    min_probability: float = Field(0.2, ge=0, le=1)
    """List the edges that are at least this probable; 0 lists every pair."""
    max_set_size: int = Field(3, ge=1, le=6)
    """Largest set of cooperating regulators to look for; 1 looks for none."""
    cluster_size: int | None = Field(None, ge=5)
    """With --method published, add levels until all clusters are smaller. The default is a tenth of the genes."""
    level_thresholds: Thresholds = (0.05,)
    """With --method published, the p-value to reach at each level. The last one holds for the levels after it."""

    @field_validator("covariates")
    @classmethod
    def _beside_binding(cls, covariates: Source | None, info: ValidationInfo) -> Source | None:
        """`dasknet binding` writes the composition next to its table, and the two belong together."""
        binding = info.data.get("binding")
        if covariates or not binding or not binding.location or binding.path.name != "binding.tsv":
            return covariates
        return Source.file(path) if (path := binding.path.with_name(COMPOSITION)).is_file() else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        scanning = [
            name for name, field in SequenceSettings.model_fields.items() if getattr(self, name) != field.default
        ]
        if self.binding is None and not scanning:
            raise InputError(
                "Give --binding: a matrix, or a table of source, target and weight. "
                "Or predict it from sequence with --genome, --annotation and --motifs."
            )
        if scanning and (self.binding or self.binding_scale):
            given = option("binding" if self.binding else "binding_scale")
            raise InputError(
                f"{option(scanning[-1])} is for predicting binding, and {given} for reading it. Choose one."
            )
        if scanning:
            self.check_sequence()
        return self
