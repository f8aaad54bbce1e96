"""Inputs that may be the name of a published collection in place of a file."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, ValidationInfo

from dasknet.settings.base import base_folder, to_list, to_source
from dasknet.sources.downloads import file_or_collection
from dasknet.sources.published import GENE_SETS, PRIORS, Collection
from dasknet.sources.source import Source


def _or_one_of(collections: Sequence[Collection]) -> Callable[[Any, ValidationInfo], Source]:
    def validate(value: Any, info: ValidationInfo) -> Source:
        if isinstance(value, str | os.PathLike):
            value = file_or_collection(value, base_folder(info), collections)
        return to_source(value, info)

    return validate


Prior = Annotated[Source, PlainValidator(_or_one_of(PRIORS)), PlainSerializer(str)]
Priors = Annotated[tuple[Prior, ...], BeforeValidator(to_list)]
GeneSet = Annotated[Source, PlainValidator(_or_one_of(GENE_SETS)), PlainSerializer(str)]
GeneSets = Annotated[tuple[GeneSet, ...], BeforeValidator(to_list)]
