"""Fetching, verifying and parsing data: one module per data set, and users' own files."""
