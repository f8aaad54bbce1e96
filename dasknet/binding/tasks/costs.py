"""What finding the binding takes."""

from dasknet.engine.cost import Cost, Estimate
from dasknet.settings.binding import SequenceSettings


def estimate(settings: SequenceSettings) -> Estimate:
    if settings.chip:
        from dasknet.peaks.tasks.costs import peaks_estimate

        return peaks_estimate(settings.chip, None) + Estimate.of([], driver=Cost(1, 2e8))
    from dasknet.motifs.tasks.costs import estimate as of_scan

    return of_scan(settings)
