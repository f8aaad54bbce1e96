"""Settings of `dasknet report`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dasknet.settings.base import Location, Settings


class ReportSettings(Settings):
    figures: Location | None = None
    """Folder to write the figures into as well."""
    format: Literal["svg", "png", "pdf"] = "svg"
    """Format of those files."""
    most: int = Field(10, ge=1)
    """Most files of a figure that is drawn for each regulator, time, sample or module."""
    top: int | None = Field(None, ge=1)
    """Regulators, targets, gene sets or signatures to draw in each figure that ranks them."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set and not self.figures:
            raise ValueError("--format, --most and --top go with --figures, the folder for the files.")
        return self
