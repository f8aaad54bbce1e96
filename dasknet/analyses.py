"""The analyses, by command name. Their code is imported only when it is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dasknet.engine.cost import Estimate
    from dasknet.engine.run import Run
    from dasknet.settings.base import AnalysisSettings
    from dasknet.store.results import Result


@dataclass(frozen=True)
class Analysis:
    name: str
    package: str
    summary: str
    costs: str = "tasks.costs"
    """The module of the package that has its tasks' costs."""

    @property
    def settings(self) -> "type[AnalysisSettings]":
        model: type[AnalysisSettings] = resolve_name(f"dasknet.settings.{self.name}:{self.name.title()}Settings")
        return model

    @property
    def stage(self) -> "Callable[[Run, Any], Result]":
        return resolve_name(f"dasknet.{self.package}.stage:analyse")  # type: ignore[no-any-return]

    @property
    def estimate(self) -> "Callable[[Any], Estimate]":
        return resolve_name(f"dasknet.{self.package}.{self.costs}:estimate")  # type: ignore[no-any-return]


ANALYSES = {
    analysis.name: analysis
    for analysis in (
        Analysis("modules", "mlsvr", "Find active regulators, their activities and their targets.", "costs"),
        Analysis("activities", "mlsvr.activities", "Estimate regulators' activities in each sample or cell."),
        Analysis("binding", "binding", "Make a binding table from ChIP-seq peaks, or from a genome and motifs."),
        Analysis("peaks", "peaks", "Call ChIP-seq peaks with the best parameters of a sweep."),
        Analysis("network", "network", "Infer hubs and a signed network at each time point.", "model.tasks.costs"),
        Analysis("enrich", "enrichment", "Find the gene sets that are over-represented in modules."),
        Analysis("survival", "survival", "Test whether modules predict patients' survival."),
    )
}
