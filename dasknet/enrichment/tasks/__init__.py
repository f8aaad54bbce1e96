"""The tasks of the enrichment analysis."""
