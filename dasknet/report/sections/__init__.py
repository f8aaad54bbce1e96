"""The figures and tables of each analysis. A section appears wherever the study has its tables."""

from collections.abc import Iterator

from dasknet.report.contents import Section
from dasknet.report.reading import Reader
from dasknet.report.sections import activities, binding, enrichment, hubs, modules, network, overview, peaks, survival

_SECTIONS = (
    ("overview", "Overview", overview.views),
    ("modules", "Active regulators", modules.views),
    ("activities", "Activities", activities.views),
    ("binding", "Binding", binding.views),
    ("peaks", "ChIP-seq peaks", peaks.views),
    ("hubs", "Hubs", hubs.views),
    ("network", "Network over time", network.views),
    ("enrichment", "Enrichment", enrichment.views),
    ("survival", "Patient survival", survival.views),
)


def sections(study: Reader) -> Iterator[Section]:
    for name, title, views in _SECTIONS:
        if found := [view for view in views(study) if any(len(item.rows) for item in view.items)]:
            yield Section(name, title, found)
