"""What all settings share: input files, the seed, where to run, and errors in the user's words."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from dasknet.errors import InputError, suggestion
from dasknet.settings.columns import with_columns
from dasknet.sources.cells import InMemory, file_or_cells
from dasknet.sources.source import Source, locate


def base_folder(info: ValidationInfo) -> str:
    """The folder that relative paths start from."""
    return str((info.context or {}).get("base", "."))


def to_source(value: Any, info: ValidationInfo) -> Source:
    if isinstance(value, Source):
        return value
    if isinstance(value, str | os.PathLike):
        return file_or_cells(value, base_folder(info))
    if hasattr(value, "obs_names"):
        return InMemory(f"the {info.field_name} AnnData", annotated=value)

    import pandas as pd

    if isinstance(value, pd.Series):
        value = value.to_frame()
    if not isinstance(value, pd.DataFrame):
        raise ValueError(f"should be a path or a DataFrame, not {type(value).__name__}")
    return Source(f"the {info.field_name} table", frame=value)


def _to_location(value: Any, info: ValidationInfo) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise ValueError("should be a path")
    return str(locate(value, base_folder(info)))


def to_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Input = Annotated[Source, PlainValidator(to_source), PlainSerializer(str)]
Inputs = Annotated[tuple[Input, ...], BeforeValidator(to_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(to_list)]
Location = Annotated[str, BeforeValidator(_to_location)]


def option(field: str) -> str:
    """A field as it is typed on the command line."""
    return "--" + field.replace("_", "-")


class Settings(BaseModel):
    """Each field is an option of a command, a keyword of its function and a key in a job file."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], base: str = ".") -> Self:
        """Check the user's values; `None` means the default, and relative paths start from `base`."""
        for name in values.keys() - cls.model_fields.keys():
            raise InputError(f"There is no setting called {name}.{suggestion(name, cls.model_fields)}")
        try:
            return cls.model_validate({k: v for k, v in values.items() if v is not None}, context={"base": base})
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                raise cause from None
            message = "required" if first["type"] == "missing" else str(cause or first["msg"]).removeprefix("Input ")
            raise InputError(f"{option(str(first['loc'][0]))}: {message}." if first["loc"] else message) from None


class AnalysisSettings(Settings):
    """The base of the settings that decide an analysis's results."""

    seed: int = Field(0, ge=0)
    """Seed of all random streams."""
    columns: Names = ()
    """What a table's columns hold, where dasknet cannot tell: TABLE:ROLE=NAME, as in expression:gene=gene_name."""

    @model_validator(mode="after")
    def _tell_tables(self) -> Self:
        vars(self).update(with_columns(vars(self), self.columns))
        return self

    def result_name(self, analysis: str) -> str:
        """The name that the result is stored under. A run replaces only the earlier result of the same name."""
        return analysis


class Execution(Settings):
    """Where an analysis runs. Nothing here changes its results."""

    out: Location
    """Folder of the study, local or s3://. Running again resumes it."""
    workers: int | None = Field(None, ge=1)
    """Tasks to run at once on this machine. The default is one for each core."""
    memory_limit: ByteSize | None = Field(None, ge=10**8)
    """Memory to stay within on this machine, such as 8GB. The default is what is free, within any container's limit."""
    scheduler: str | None = None
    """Address or scheduler file of an existing Dask cluster."""
    tls_ca_file: Location | None = None
    """Certificate authority of a tls:// scheduler. The default is the one in Dask's configuration."""
    tls_cert: Location | None = None
    """Certificate to show a tls:// scheduler."""
    tls_key: Location | None = None
    """Private key of that certificate, if it is in a file of its own."""
