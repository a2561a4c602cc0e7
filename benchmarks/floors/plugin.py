"""The pytest plug-in: `pytest --viewshift-floors FILE` makes each row of the file a test.

pytest loads it in every project, so it imports nothing of weight unless the option is given,
and loads under old versions of pytest too.
"""

from __future__ import annotations

from argparse import SUPPRESS
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from viewshift.benchmarks.floors.floors import Floor


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("viewshift")
    group.addoption(
        "--viewshift-floors",
        action="append",
        default=[],
        metavar="FILE",
        help="Test each floor in this file. May be repeated.",
    )
    # Users' commands hold it, though a check reads no results folder.
    group.addoption("--viewshift-out", help=SUPPRESS)


# `wrapper=True` would stop every pytest run under pluggy before 1.2.
@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    """Add the floors files to whatever else the session collects."""
    outcome = yield
    if isinstance(collector, pytest.Session):
        start = collector.config.invocation_params.dir
        for name in dict.fromkeys(collector.config.getoption("viewshift_floors")):
            floors = FloorsFile.from_parent(collector, path=start / name, nodeid=name)
            outcome.get_result().result.append(floors)


class FloorsFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from viewshift.benchmarks.floors.floors import read_floors
        from viewshift.errors import InputError

        try:
            floors = read_floors(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        return (FloorTest.from_parent(self, name=floor.name, floor=floor) for floor in floors)


class FloorTest(pytest.Item):
    def __init__(self, *, floor: Floor, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.floor = floor

    def runtest(self) -> None:
        from viewshift.benchmarks.floors.checking import check_floor
        from viewshift.catalogue.registry import find_methods_in

        find_methods_in(self.config.invocation_params.dir)
        check = check_floor(self.floor, self.path.parent)
        if check.status != "passed":
            pytest.fail(check.reason, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
