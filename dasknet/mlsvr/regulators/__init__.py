"""Which regulators vary across the samples: the multilevel SVR and its permutation test."""
