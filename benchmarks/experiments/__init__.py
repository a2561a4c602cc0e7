"""Experiment files, and the exports that carry one with all that it needs."""
