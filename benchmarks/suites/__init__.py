"""The built-in suites. Importing them reads no data and loads no numerical library but NumPy."""

from viewshift.benchmarks.suites.definitions import SUITES

__all__ = ["SUITES"]
