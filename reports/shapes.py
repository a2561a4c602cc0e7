"""How large a cell's data is, as the results table records it."""

import json
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from viewshift.tasks import Task


class Shape(NamedTuple):
    """What was not recorded is None, or empty."""

    source_rows: int | None = None
    target_rows: int | None = None
    views: dict[str, int] = {}
    """By name, the number of columns."""

    @classmethod
    def parse(cls, text: str) -> "Shape":
        return cls(**json.loads(text or "{}"))

    @property
    def text(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))


def shape_text(task: "Task") -> str:
    views = {str(name): int(view.shape[1]) for name, view in task.source.views.items()}
    return Shape(len(task.source), len(task.target), views).text
