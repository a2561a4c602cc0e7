"""Cells that share stages give what they would alone, and are charged for them."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.benchmarks.toy import TOY, Toy, toy_batches
from viewshift import sharing
from viewshift.benchmarks.running.execution import SHARED_STAGES, run_cell
from viewshift.selection.names import RULES


@pytest.fixture
def fits(monkeypatch):
    """A list of the toy's fits, and a clock by which each takes one second."""
    done, fit = [], Toy._fit
    monkeypatch.setattr(Toy, "_fit", lambda *given: (done.append(1), fit(*given)))
    monkeypatch.setattr(sharing, "time", SimpleNamespace(perf_counter=lambda: len(done)))
    monkeypatch.setattr(Toy, "search_space", {"jitter": (0.1, 1.0)})
    SHARED_STAGES.clear()
    yield done
    SHARED_STAGES.clear()


def test_rules_share_their_fits_and_each_is_charged_for_all_that_it_needs(fits):
    batch = toy_batches(methods=(TOY,), seeds=1, selection="circular")[0]
    cells, task = [replace(batch.cells[0], selection=rule) for rule in RULES], batch.draw()
    together = [run_cell(cell, task) for cell in cells]
    # Two candidates, each fitted forward, in reverse and for the oracle; then each rule's winner.
    assert len(fits) == 2 * 3 + len(RULES)
    for cell, shared in zip(cells, together, strict=True):
        SHARED_STAGES.clear()
        before, alone = len(fits), run_cell(cell, task)
        assert shared.metrics.pop("fit_seconds") == pytest.approx(len(fits) - before, abs=0.4)
        del alone.metrics["fit_seconds"]
        for name in ("status", "predictions", "metrics", "fitted", "curve", "traceback"):
            assert getattr(shared, name) == getattr(alone, name)
