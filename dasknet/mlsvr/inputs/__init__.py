"""Expression, priors and the sample sheet, brought onto one sorted list of genes."""
