"""Settings of `dasknet modules`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Input, to_list
from dasknet.settings.binding import SequenceSettings
from dasknet.settings.design import DesignSettings
from dasknet.settings.expression import ExpressionSettings
from dasknet.settings.published import Priors
from dasknet.sources.source import Source

COMPOSITION = "promoter_composition.tsv"
Thresholds = Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], BeforeValidator(to_list), Field(min_length=1)]


class ModulesSettings(SequenceSettings, DesignSettings, ExpressionSettings):
    binding: Priors = ()
    """One or more priors: collectri, dorothea, or a matrix, a table of source and target, or GMT."""
    binding_scale: Literal["strength", "pvalue"] | None = None
    """What the binding values are. The default is strength."""
    covariates: Input | None = Field(None, validate_default=True)
    """Genes x traits to allow for in the regulators' test. The default is a scan's promoter composition."""
    samples: Input | None = None
    """Sheet with the column sample, and any of condition, time, batch, control and traits to adjust for."""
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
        priors = info.data.get("binding", ())
        if covariates or len(priors) != 1 or not priors[0].location or priors[0].path.name != "binding.tsv":
            return covariates
        return Source.file(path) if (path := priors[0].path.with_name(COMPOSITION)).is_file() else None

    @property
    def is_scanned(self) -> bool:
        """Whether binding is to be made from ChIP-seq or sequence."""
        return any(getattr(self, name) != field.default for name, field in SequenceSettings.model_fields.items())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.binding and not self.is_scanned:
            raise InputError(
                "Give --binding: a matrix, or a table of source, target and weight. Or make it from ChIP-seq with "
                "--chip and --annotation, or from sequence with --genome, --annotation and --motifs."
            )
        if self.binding_scale and not self.binding:
            raise InputError("--binding-scale is for reading --binding, and there is none.")
        if self.is_scanned:
            self.check_sequence()
        return self
