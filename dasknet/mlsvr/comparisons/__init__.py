"""Which regulators differ between conditions."""
