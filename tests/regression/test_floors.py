from statistics import fmean

import pytest

from tests.manual import DOCS, section
from tests.regression.floors import FILE, WHOLE_SUITES, identity, needed
from tests.regression.under_majority import EXPLAINED, cause_of
from viewshift.benchmarks.floors.checking import judge
from viewshift.benchmarks.floors.floors import read_floors

FLOORS = read_floors(FILE)
MAJORITY = {(f.suite, f.tasks): f.measured for f in FLOORS if f.method == "majority"}
ON_WHOLE_SUITES = [f for f in FLOORS if f.check == "all" and f.suite in WHOLE_SUITES]
WHOLE = {(f.suite, f.tasks, f.method) for f in ON_WHOLE_SUITES}


def each(floors):
    return pytest.mark.parametrize(
        "floor",
        [
            pytest.param(f, id=f.name, marks=[pytest.mark.every_floor] * (f.check == "all"))
            for f in floors
        ],
    )


def is_under_majority(floor, accuracy):
    """The file holds two decimals."""
    return round(accuracy, 2) < MAJORITY[floor.suite, floor.tasks]


@each(FLOORS)
def test_accuracy_holds_its_floor(floor, records_for):
    records = records_for(floor)
    check = judge(floor, records)
    if check.status == "skipped":
        pytest.skip(check.reason)
    assert check.status == "passed", check.reason
    # A method is judged on a suite as a whole, and a quick floor may hold only one of its tasks.
    if (floor.suite, floor.tasks, floor.method) in WHOLE:
        accuracy = 100 * fmean(record.metrics["accuracy"] for record in records)
        assert cause_of(floor.suite, floor.method) or not is_under_majority(floor, accuracy)


def test_every_suite_and_method_has_a_floor():
    assert set(map(identity, FLOORS)) == set(map(identity, needed()))


def test_no_method_is_under_majority_without_a_stated_cause():
    under = {(f.suite, f.method) for f in ON_WHOLE_SUITES if is_under_majority(f, f.measured)}
    assert {place for place in under if not cause_of(*place)} == set()


@pytest.mark.parametrize(("suite", "link", "methods"), EXPLAINED)
def test_the_manual_names_each_method_that_is_listed_as_under_majority(suite, link, methods):
    page, heading = link.split("#")
    text = section(DOCS / page, heading)
    assert [method for method in methods if f"`{method}`" not in text] == []
