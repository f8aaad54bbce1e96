"""The offline report and its figures."""
