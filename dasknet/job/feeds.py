"""Which sections of a job take their input from which, and how it reaches them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from dasknet.errors import InputError
from dasknet.guards.notes import listening
from dasknet.job.file import Section
from dasknet.readers.cells.formats import is_annotated
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.gmt import read_described_sets
from dasknet.readers.sets.ontology import is_gaf, read_gaf, read_obo
from dasknet.settings.binding import SequenceSettings


class Feed(NamedTuple):
    """An analysis is fed by the job's sections of these `kinds`, unless it sets one of its `own` keys."""

    kinds: tuple[str, ...]
    own: tuple[str, ...]


FEEDS = {
    "modules": Feed(("binding",), ("binding", *SequenceSettings.model_fields)),
    "activities": Feed(("binding",), ("binding", *SequenceSettings.model_fields)),
    "network": Feed(("peaks",), ("chip", "peak_matrix", "binding", "regulators")),
    "enrich": Feed(("modules", "network"), ("signatures",)),
    "survival": Feed(("modules", "network"), ("signatures",)),
}
_HANDED_ON = {
    "binding": tuple(SequenceSettings.model_fields),
    "peaks": ("chip", "peak_matrix", "library_sizes", "chrom_sizes"),
}


def feeders(section: Section, sections: Sequence[Section]) -> list[Section]:
    """The sections that this one waits for. Naming the very input that one of them has is as good as naming none."""
    kinds, own = FEEDS.get(section.kind, ((), ()))
    return [
        other
        for other in sections
        if other.kind in kinds
        and all(section.values[key] == other.values.get(key) for key in section.values.keys() & own)
    ]


def fed_values(feeder: Section) -> dict[str, Any]:
    """What a section takes from its feeder. Its stage then includes that analysis, and gets the feeder's result."""
    if "reads" in feeder.values:
        raise InputError("it needs the time of each sample of [peaks]. Give [peaks] a chip sheet in place of reads.")
    return {key: feeder.values[key] for key in _HANDED_ON.get(feeder.kind, ()) if key in feeder.values}


def expression_of(settings: Any) -> pd.DataFrame:
    """Genes x samples, read and checked against the sample sheet, but against no other input."""
    samples = sample_names(settings.samples) if settings.samples else None
    naming = {"gene_map": settings.gene_map, "organism": settings.organism}
    values = read_expression(settings.expression, settings.expression_scale, None, samples, **naming).values
    return values[read_samples(settings.samples, values.columns, settings.expression).index]


def check_early(kind: str, settings: Any) -> None:
    """Check the inputs that a stage reads only once another analysis has given it a result."""
    with listening(lambda _: None):  # The stage makes the same notes when it reads them.
        if kind in ("modules", "activities") and not settings.binding and not is_annotated(settings.expression):
            expression_of(settings)
        if kind == "enrich" and not settings.signatures:
            for source in settings.gene_sets:
                read_gaf(source, []) if is_gaf(source) else read_described_sets(source)
            if settings.ontology:
                read_obo(settings.ontology)
