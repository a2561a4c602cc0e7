from statistics import mean

import pytest

from tests.regression.floors import needed, read_floors

FLOORS = [
    pytest.param(
        floor,
        id=f"{floor.check}-{floor.suite}-{floor.method}",
        marks=[pytest.mark.every_floor] if floor.check == "all" else [],
    )
    for floor in read_floors()
]


@pytest.mark.parametrize("floor", FLOORS)
def test_accuracy_holds_its_floor(floor, measure):
    records = measure(floor.suite, floor.method, floor.tasks.split())
    if records[0].cell.data_note != floor.data:
        pytest.skip(f"this floor holds for other data: {floor.data or 'the default'}")
    assert mean(100 * record.metrics["accuracy"] for record in records) >= floor.lowest


def test_every_suite_and_method_has_a_floor():
    assert {floor[:4] for floor in read_floors()} == set(needed())
