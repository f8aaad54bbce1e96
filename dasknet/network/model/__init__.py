"""The dynamic Bayesian model of each gene's regulators."""
