"""Settings of `dasknet enrich`."""

from typing import Self

from pydantic import Field, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import AnalysisSettings, Input
from dasknet.settings.published import GeneSets


class EnrichSettings(AnalysisSettings):
    gene_sets: GeneSets = Field(min_length=1)
    """Gene sets: the name hallmark, GMT, GO annotations as GAF, or a table of term and gene. Several are pooled."""
    ontology: Input | None = None
    """Ontology in OBO format. It names the terms, and gives each the genes of the terms below it."""
    namespace: str | None = None
    """Test only this part of the ontology, such as biological_process."""
    signatures: Input | None = None
    """Gene lists to test in place of the study's modules: GMT, or a table of module and gene."""
    background: Input | None = None
    """List of the genes that could have been in a module. The default is the genes that the study tested."""
    min_size: int = Field(3, ge=1)
    """The fewest background genes that a term must have to be tested."""
    max_size: int | None = Field(None, ge=1)
    """The most background genes that a term may have to be tested."""
    fdr: float = Field(0.05, gt=0, lt=1)
    """The q-value up to which a term counts as enriched."""
    max_p: float = Field(0.05, ge=0, le=1)
    """Beyond each module's best 100 terms, list those up to this p-value. 1 lists every term that overlaps."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.namespace and not self.ontology:
            raise InputError("--namespace needs --ontology, which says what part each term belongs to.")
        if self.max_size and self.max_size < self.min_size:
            raise InputError(f"--max-size {self.max_size} is below --min-size {self.min_size}.")
        return self
