"""Settings of `dasknet survival`."""

import re
from hashlib import sha256

from pydantic import ConfigDict, Field

from dasknet.settings.base import AnalysisSettings, Input, Names
from dasknet.settings.expression import Organism, Scale

_ENDINGS = re.compile(
    r"(\.([ct]sv|txt|tab|dat|gctx?|xls[xmb]?|ods|parquet|pq|h5ad|h5))?(\.(b?gz|bz2|xz|zst|zip))?$", re.I
)


class SurvivalSettings(AnalysisSettings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    cohort: Input
    """Expression matrix of the patients."""
    clinical: Input
    """Table with a row for each patient: name, follow-up time, event, and whatever else is known."""
    time_column: str = "time"
    """The clinical column of follow-up times, in any one unit."""
    event_column: str = "event"
    """The clinical column that says whether follow-up ended with the event: 1/0, TRUE/FALSE or DECEASED/LIVING."""
    event_values: Names = ()
    """The values of that column that mean an event, if it is coded in another way. All others mean censored."""
    signatures: Input | None = None
    """Gene lists to test in place of the study's modules: GMT, or a table of module and gene."""
    name: str | None = Field(None, min_length=1, max_length=100)
    """The cohort's name in the results. A study keeps one result for each name. The default comes from the path."""
    covariates: Names = ()
    """Clinical columns that the Cox models are adjusted for."""
    features: Names = ()
    """Clinical columns to compare between the patient groups. The default is ER status and grade, where present."""
    groups: int = Field(4, ge=2, le=10)
    """Patient groups that k-means makes."""
    random_signatures: int = Field(1000, ge=19, le=1_000_000)
    """Random signatures that each signature is compared with."""
    min_genes: int = Field(5, ge=1)
    """The fewest genes of a signature that the cohort must have for it to be tested."""
    expression_scale: Scale = "auto"
    """What the cohort's values are."""
    gene_map: Input | None = None
    """Table that gives the gene of each of the cohort's probes or identifiers, or a GTF or GFF3 file."""
    organism: Organism | None = None
    """Whose genes the cohort has. The default is told from their names."""

    @property
    def cohort_name(self) -> str:
        """`nki/expression.tsv.gz` is `nki`, and `cohorts/tcga.brca.tsv` is `cohorts/tcga.brca`."""
        if self.name or not self.cohort.location:
            return self.name or "cohort"
        folder = self.cohort.path.parent.name
        stem = _ENDINGS.sub("", self.cohort.path.name)
        return folder if folder and stem == "expression" else f"{folder}/{stem}"

    def result_name(self, analysis: str) -> str:
        """The hash keeps apart names that differ only in case or punctuation, on any file system."""
        plain = re.sub(r"[^a-z0-9]+", "-", self.cohort_name.lower()).strip("-")[:60]
        suffix = "" if plain == self.cohort_name else f"_{sha256(self.cohort_name.encode()).hexdigest()[:8]}"
        return f"{analysis}.{plain}{suffix}"
