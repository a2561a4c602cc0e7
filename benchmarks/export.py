"""Exports: a folder of results and reports that others can read."""

from pathlib import Path

from viewshift.benchmarks.outcome import BenchmarkResults
from viewshift.reports.render import write_report


def export_results(loaded: BenchmarkResults, folder: Path) -> list[Path]:
    """Write the results table and the report into `folder`, and give the report's files."""
    folder.mkdir(parents=True, exist_ok=True)
    loaded.results.write(folder)
    return write_report(loaded.results, loaded.catalogue, folder)
