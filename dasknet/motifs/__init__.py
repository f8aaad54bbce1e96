"""Binding strengths from sequence and motifs."""
