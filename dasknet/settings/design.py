"""The settings that say what is compared with what."""

from dasknet.settings.base import AnalysisSettings, Names


class DesignSettings(AnalysisSettings):
    condition_column: Names = ()
    """The sheet's column of conditions, if it is not called condition. Several are joined, as in WT_dex."""
    reference: str | None = None
    """The condition that the others are compared with. The default is one called control or the like, or the rest."""
    adjust_for: Names = ()
    """Columns of the sheet to allow for, such as donor, sex or age. One called batch always is."""
    contrast: Names = ()
    """Differences of conditions to test, such as "(KO_dex - KO_veh) - (WT_dex - WT_veh)", or "name = A - B"."""
