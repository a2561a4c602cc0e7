"""Sweeps in this process, which spares a test the seconds that workers and MLflow take to start."""

from concurrent.futures import Future
from unittest.mock import Mock

from viewshift.benchmarks.running import runner
from viewshift.benchmarks.running.execution import run_cell


class InlineWorkers:
    def __init__(self, compute):
        self.compute = compute

    def capacity(self):
        return 1

    def submit(self, cell, task):
        outcome = Future()
        outcome.set_result(self.compute(cell, task))
        return outcome

    def close(self):
        pass


def run_inline(monkeypatch, compute=run_cell):
    monkeypatch.setattr(runner, "_start_workers", lambda *_: [InlineWorkers(compute)])
    monkeypatch.setattr(runner, "BackgroundSync", Mock())
