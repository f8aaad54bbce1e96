"""Arithmetic and statistics that several analyses share."""
