"""Fitting the model as tasks."""
