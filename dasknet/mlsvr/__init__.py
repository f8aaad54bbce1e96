"""Multilevel support vector regression: active regulators, their activities and their targets."""
