"""The built-in suites. Importing them reads no data and loads no numerical library but NumPy."""

from viewshift.benchmarks.suites.definitions import SUITES
from viewshift.benchmarks.suites.domain_tables import domain_tables

__all__ = ["SUITES", "domain_tables"]
