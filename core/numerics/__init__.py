"""Numerical steps that several methods share. Rows are samples throughout."""
