"""Genomes and motifs."""
