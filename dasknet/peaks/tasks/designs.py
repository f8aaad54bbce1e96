"""What the sheet says to compare. Each factor is an experiment of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import listening, note
from dasknet.numerics.design import Design
from dasknet.readers.chip.sheet import ChipSample, read_with_traits, samples_of_files
from dasknet.readers.expression.samples import describe_samples
from dasknet.settings.peaks import PeaksSettings
from dasknet.sources.source import Source


@dataclass(frozen=True)
class _Sheet:
    source: Source
    fields: pd.DataFrame
    """Text, with a row for each sample and without the columns that name files."""
    settings: PeaksSettings

    def with_conditions(self, samples: Sequence[ChipSample]) -> list[ChipSample]:
        """With the conditions of --condition-column, which then also say what a replicate is."""
        if not self.settings.condition_column:
            return list(samples)
        with listening(lambda _: None):  # `designs` makes the same notes.
            conditions = describe_samples(self.fields, self.source, self.settings.condition_column)["condition"]
        return [replace(sample, condition=conditions[sample.name]) for sample in samples]

    def _design(self, samples: Sequence[ChipSample]) -> Design:
        settings, source = self.settings, self.source
        if uncounted := [sample.name for sample in samples if sample.peaks and not sample.reads]:
            raise InputError(
                f"{source}: comparing conditions needs counts, and only the peaks of {listed(uncounted)} were read. "
                "Give their reads too, with --reference, or give --peak-matrix."
            )
        rows = self.fields[self.fields["sample"].isin([sample.name for sample in samples])]
        described = describe_samples(rows, source, settings.condition_column, settings.adjust_for).sort_index()
        if described["condition"].nunique() < 2:
            raise InputError(
                f"{source}: {listed(described.index)} are of one condition, so there is nothing to compare. "
                "Give a column called condition, or name another with --condition-column."
            )
        return Design.of(described, False, settings.reference, source, settings.contrast)

    def designs(self, samples: Sequence[ChipSample]) -> dict[str, Design]:
        """By factor, with "" for none. A factor that cannot be compared is an error only if a comparison was asked for
        and no other factor can make it.
        """
        found, faults = {}, {}
        for factor in sorted({sample.factor or "" for sample in samples}):
            own = [sample for sample in samples if (sample.factor or "") == factor]
            if self.settings.asks_for_comparison or len({sample.condition for sample in own}) > 1:
                try:
                    found[factor] = self._design(own)
                except InputError as error:
                    faults[factor] = error
        for factor, fault in faults.items():
            if self.settings.asks_for_comparison and not found:
                raise fault
            note(f"Did not compare the conditions{f' of {factor}' if factor else ''}. {fault}")
        return found


def read_design(settings: PeaksSettings) -> tuple[list[ChipSample], dict[str, Design]]:
    """The samples and each factor's design, checked before any read is. A matrix without a sheet has neither yet."""
    if not (source := settings.chip or settings.samples):
        return samples_of_files(settings.reads, settings.control), {}
    apart = [*settings.condition_column, *settings.adjust_for]
    samples, traits = read_with_traits(source, bool(settings.chip), apart, settings.asks_for_comparison)
    sheet = _Sheet(source, traits, settings)
    samples = sheet.with_conditions(samples)
    return samples, sheet.designs(samples)
