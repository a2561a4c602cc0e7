"""Suites, the method registry, the runner, the store, tracking and the command line."""
