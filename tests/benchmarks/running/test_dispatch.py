"""Workers whose cells end one at a time, in the order of a clock that the test keeps."""

from concurrent.futures import Future
from dataclasses import replace
from itertools import groupby

import pytest

from tests.benchmarks.toy import TOY, cells_of, toy_batches
from viewshift.benchmarks.planning.batches import CellBatch
from viewshift.benchmarks.running import dispatch as dispatching
from viewshift.benchmarks.running.dispatch import by_draw, dispatch
from viewshift.benchmarks.storage.record import Record


class Simulation:
    """Each cell takes one second."""

    def __init__(self, n_workers):
        self.now, self.ends = 0, {}
        self.workers = [SimulatedWorker(self) for _ in range(n_workers)]

    def wait(self, futures, **_):
        self.now = min((self.ends[future] for future in futures), default=self.now)
        return {future for future in futures if self.ends[future] <= self.now}, None


class SimulatedWorker:
    def __init__(self, simulation):
        self.simulation, self.free_at, self.cells = simulation, 0, []

    def capacity(self):
        return 2

    def submit(self, cell, task):
        assert task.digest.startswith(cell.draw)
        self.cells.append(cell)
        (future := Future()).set_result(Record(cell, "ok"))
        self.free_at = self.simulation.ends[future] = max(self.free_at, self.simulation.now) + 1
        return future


@pytest.fixture
def simulate(monkeypatch):
    def run(batches, n_workers, is_wanted=lambda cell: True):
        simulation = Simulation(n_workers)
        monkeypatch.setattr(dispatching, "wait", simulation.wait)
        done = [record.cell.key for record in dispatch(batches, simulation.workers, is_wanted)]
        assert sorted(done) == sorted(c.key for c in cells_of(batches) if is_wanted(c))
        return simulation

    return run


def batches_of(*sizes):
    return [
        CellBatch(batch.suite, [replace(batch.cells[0], variant=str(n)) for n in range(size)])
        for batch, size in zip(toy_batches(seeds=len(sizes)), sizes, strict=False)
    ]


def test_a_draw_s_cells_reach_one_worker_in_a_row(simulate):
    workers = simulate(batches_of(6, 6, 6, 6), 2).workers
    stretches = [list(run) for w in workers for _, run in groupby(cell.draw for cell in w.cells)]
    assert list(map(len, stretches)) == [6] * 4


@pytest.mark.parametrize(
    ("sizes", "n_workers", "seconds"),
    [((20,), 2, 10), ((2, 2, 20), 2, 12), ((3,), 3, 1), ((1, 30, 1), 4, 8), ((3, 4), 1, 7)],
)
def test_no_worker_idles_while_another_has_cells_waiting(simulate, sizes, n_workers, seconds):
    assert simulate(batches_of(*sizes), n_workers).now == seconds


def test_cells_that_another_sweep_has_finished_are_passed_over(simulate):
    assert simulate(batches_of(6, 6), 2, lambda cell: cell.variant == "3").now == 1


def test_a_study_s_cells_follow_the_table_s_of_their_method_and_draw():
    table = toy_batches(methods=(TOY, "source-nn"))
    study = toy_batches(methods=(TOY,), overrides={TOY: {"jitter": 1}})
    joined = by_draw([*table, *study])
    assert [batch.cells[0] for batch in joined] == [batch.cells[0] for batch in table]
    for batch in joined:
        assert [cell.variant for cell in batch.cells] == [TOY, f"{TOY} [jitter=1]", "source-nn"]
        assert {cell.draw for cell in batch.cells} == {batch.draw().digest[:16]}
