"""Verdicts and diagnoses on what was read."""
