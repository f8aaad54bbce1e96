"""Settings of `dasknet export`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from dasknet.settings.base import Location, Settings, to_list

Format = Literal["graphml", "gmt", "parquet", "xlsx", "anndata"]


class ExportChoice(Settings):
    format: Annotated[tuple[Format, ...], BeforeValidator(to_list)] = ()
    """One or more formats. The default is every one that the study has data for."""
    to: Location | None = None
    """Folder for a snapshot that stays as it is. The default, export/ in the study, is cleared when results change."""


class ExportSettings(ExportChoice):
    out: Location
    """Folder of the study."""
