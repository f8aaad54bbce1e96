"""Which regulators bind which genes: measured by ChIP-seq, or else predicted from motifs."""

from dasknet.engine.run import Run
from dasknet.settings.binding import BindingSettings
from dasknet.store.results import Result


def analyse(run: Run, settings: BindingSettings) -> Result:
    # Each way imports compiled code that the other has no use for.
    if settings.chip:
        from dasknet.binding.tasks.chip import from_chip

        return from_chip(run, settings, settings.chip)
    from dasknet.motifs.stage import analyse as from_motifs

    return from_motifs(run, settings)
