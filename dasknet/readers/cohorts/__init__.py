"""Patients and their follow-up."""
