"""Settings of `dasknet simulate`."""

from typing import Literal

from pydantic import Field

from dasknet.settings.base import Location, Settings


class SimulateSettings(Settings):
    out: Location
    """A new or empty folder for the files."""
    study: Literal["all", "counts", "expression", "time-course"] = "all"
    """counts and expression are for modules, time-course for network; all is the last two, gene sets and a cohort."""
    genes: int = Field(2000, ge=100, le=1_000_000)
    """Genes of each study."""
    samples: int = Field(40, ge=2, le=100_000)
    """Samples of the expression study."""
    regulators: int = Field(40, ge=1, le=50_000)
    """Regulators in the prior."""
    active: float = Field(0.25, ge=0, le=1)
    """Share of the regulators that have targets."""
    bound: float = Field(0.05, gt=0, le=0.5)
    """Share of the genes that the prior lists for each regulator."""
    false_sites: float = Field(0.6, ge=0, lt=1)
    """Share of an active regulator's listed genes that are no targets."""
    missing_sites: float = Field(0.3, ge=0, le=0.9)
    """Share of its targets that the prior lacks."""
    noise: float = Field(1.0, gt=0)
    """Typical noise of a gene, where a target's response is about 1."""
    shift: float = 0
    """Make half of the samples a treated condition, with every other active regulator this much more active."""
    peaks: int = Field(1200, ge=100)
    """Binding sites of the time course."""
    hubs: int = Field(4, ge=1, le=50)
    """Hubs of the time course, with its root."""
    times: int = Field(7, ge=3, le=100)
    """Time points of the time course."""
    seed: int = Field(0, ge=0)
    """Seed of all random streams."""
