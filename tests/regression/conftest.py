import pytest

from tests.regression.floors import FILE, REUSE
from viewshift.benchmarks.floors.checking import floor_batches, records_of
from viewshift.benchmarks.floors.floors import Floor
from viewshift.benchmarks.suites.lookup import DEFAULT_SUITE
from viewshift.errors import DataUnavailableError


@pytest.fixture
def records_for(request):
    """The records of a floor's cells.

    VIEWSHIFT_REUSE may name a results folder; its cells are then used where their keys match.
    """

    def records(floor):
        if floor.suite != DEFAULT_SUITE:
            request.getfixturevalue("data_folder")
        try:
            return records_of(floor_batches(floor, FILE.parent), REUSE)
        except DataUnavailableError as error:
            pytest.skip(str(error))

    return records


@pytest.fixture
def measure(records_for):
    """The records of a method on a suite, all of which must have finished."""

    def records(suite, method, tasks=(), seeds=1):
        place = {"suite": suite, "method": method, "tasks": ",".join(tasks), "seeds": seeds}
        found = records_for(Floor(**place, measured=0, margin=0))
        for record in found:
            assert record.status == "ok", record.traceback or record.reason
        return found

    return records
