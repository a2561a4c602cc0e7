"""A progress bar on standard error, for steps that take minutes."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    yield from track(items, description, total=total, console=Console(stderr=True))
