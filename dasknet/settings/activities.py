"""Settings of `dasknet activities`, on which those of `dasknet modules` build."""

from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Input
from dasknet.settings.binding import SequenceSettings
from dasknet.settings.design import DesignSettings
from dasknet.settings.expression import ExpressionSettings
from dasknet.settings.published import Priors
from dasknet.sources.source import Source

COMPOSITION = "promoter_composition.tsv"


class ActivitiesSettings(SequenceSettings, DesignSettings, ExpressionSettings):
    binding: Priors = ()
    """One or more priors: collectri, dorothea, or a matrix, a table of source and target, or GMT."""
    binding_scale: Literal["strength", "pvalue"] | None = None
    """What the binding values are. The default is strength."""
    covariates: Input | None = Field(None, validate_default=True)
    """Genes x traits to allow for in the regulators' test. The default is a scan's promoter composition."""
    samples: Input | None = None
    """Sheet with the column sample, and any of condition, time, batch, control and traits to adjust for."""
    min_targets: int = Field(3, ge=2)
    """Leave out regulators that bind fewer genes."""
    layer: str | None = None
    """The layer of an AnnData to read, or raw. The default is X."""
    observations: Literal["auto", "cells", "samples"] = "auto"
    """Whether an AnnData or 10x matrix holds single cells or bulk samples. auto goes by its size and its zeros."""
    group_column: str | None = None
    """For single cells: the column of cell types. modules compares the conditions within each."""

    @property
    def cell_options(self) -> list[str]:
        """The settings that were given, and that only single cells can have."""
        given = [name for name in ("replicate_column", "group_column") if getattr(self, name, None)]
        return given + ["observations"] * (self.observations == "cells")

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
