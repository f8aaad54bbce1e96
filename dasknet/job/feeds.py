"""Which sections of a job take their input from which, and how it reaches them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from dasknet.engine.run import Run
from dasknet.errors import InputError
from dasknet.job.file import Section
from dasknet.notes import listening
from dasknet.readers.expression import read_expression
from dasknet.readers.gmt import read_described_sets
from dasknet.readers.ontology import is_gaf, read_gaf, read_obo
from dasknet.readers.samples import read_samples, sample_names
from dasknet.source import Source


class Feed(NamedTuple):
    """An analysis is fed by the job's sections of these `kinds`, unless it sets one of its `own` keys."""

    kinds: tuple[str, ...]
    own: tuple[str, ...]


FEEDS = {
    "modules": Feed(("binding",), ("binding", "motifs")),
    "network": Feed(("peaks",), ("chip", "peak_matrix", "binding", "regulators")),
    "enrich": Feed(("modules", "network"), ("signatures",)),
    "survival": Feed(("modules", "network"), ("signatures",)),
}
_PEAK_INPUTS = ("chip", "peak_matrix", "library_sizes", "chrom_sizes")


def feeders(section: Section, sections: Sequence[Section]) -> list[Section]:
    """The sections that this one waits for. Naming the very input that [peaks] has is as good as naming none."""
    kinds, own = FEEDS.get(section.kind, ((), ()))
    return [
        other
        for other in sections
        if other.kind in kinds
        and all(section.values[key] == other.values.get(key) for key in section.values.keys() & own)
    ]


def fed_values(feeder: Section) -> dict[str, Any]:
    """What a fed section's settings take from its feeder."""
    if feeder.kind == "binding":
        return {"binding": Source("the table of [binding]", frame=pd.DataFrame())}
    if feeder.kind != "peaks":
        return {}
    if "reads" in feeder.values:
        raise InputError("it needs the time of each sample of [peaks]. Give [peaks] a chip sheet in place of reads.")
    return {key: feeder.values[key] for key in _PEAK_INPUTS if key in feeder.values}


def expression_of(settings: Any) -> pd.DataFrame:
    """Genes x samples, read and checked against the sample sheet, but against no other input."""
    samples = sample_names(settings.samples) if settings.samples else None
    values = read_expression(settings.expression, settings.expression_scale, None, samples, settings.gene_map).values
    return values[read_samples(settings.samples, values.columns, settings.expression).index]


def when_fed(kind: str, run: Run, settings: Any) -> Any:
    """The settings to run a fed section with. Inputs that its stage would read only after waiting are checked first."""
    with listening(lambda _: None):  # The stage makes the same notes when it reads them.
        if kind == "modules":
            expression_of(settings)
        if kind == "enrich":
            for source in settings.gene_sets:
                read_gaf(source, []) if is_gaf(source) else read_described_sets(source)
            if settings.ontology:
                read_obo(settings.ontology)
    return settings.model_copy(update={"binding": run.earlier_file("binding")}) if kind == "modules" else settings
