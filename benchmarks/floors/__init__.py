"""Guarding accuracy: floors, for pytest and the command line."""
