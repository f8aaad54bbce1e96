"""Peaks from ChIP-seq reads, by a sweep of the calling parameters."""
