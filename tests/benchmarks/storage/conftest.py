import shutil
import time
from dataclasses import replace

import pytest

from tests.benchmarks.toy import TOY, toy_batches
from viewshift.benchmarks.running.execution import run_cell
from viewshift.benchmarks.storage.mlflow_database import make_usable
from viewshift.benchmarks.storage.store import Store


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    make_usable(folder := tmp_path_factory.mktemp("empty"))
    return folder / "mlflow.db"


@pytest.fixture
def tracked(empty_database, tmp_path):
    """A results folder with an awkward name. Its database is copied, since making one is slow."""
    Store(folder := tmp_path / "José 50%20 it's").create()
    shutil.copy(empty_database, folder)
    return folder


@pytest.fixture
def fill(tracked):
    """Stores the toy suite's cells as a sweep would, but tells MLflow nothing."""

    def compute(suite=None, methods=(TOY,), **request):
        store, now = Store(tracked), time.time()
        batches = toy_batches(suite, methods, **request)
        records = [
            store.put(replace(run_cell(cell, batch.draw()), requested=now))
            for batch in batches
            for cell in batch.cells
        ]
        store.renew([cell for batch in batches for cell in batch.cells], now)
        return records

    return compute
