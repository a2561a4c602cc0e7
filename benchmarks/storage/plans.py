"""Notes of which stored cells answered a request, so that asking again imports no method.

Planning needs each method's class, and some of those load torch. A note is used only while the
request, every byte of viewshift, the libraries' versions and the task's first draw are the same,
and all its cells have finished. Anything else is planned in full.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.batches import CellBatch, Workload, first_draw, plan
from viewshift.benchmarks.planning.cell import Cell, as_json
from viewshift.benchmarks.planning.environment import environment
from viewshift.benchmarks.planning.provenance import package_digest, reread_sources
from viewshift.benchmarks.storage.record import stored_values
from viewshift.benchmarks.storage.store import Store
from viewshift.catalogue.methods import BUILT_IN
from viewshift.hashing import short_hash

NOTES_FILE = ".plans.json"


class RememberedPlans:
    def __init__(self, store: Store) -> None:
        self._store, self._path = store, store.folder / NOTES_FILE
        self._version = _version()
        reread_sources()
        self._notes: dict[str, list[str]] = {}
        """By request: a hash of its cells, and then their keys."""
        self._has_news = False
        with suppress(OSError, ValueError, KeyError, TypeError):
            self._notes = dict(json.loads(self._path.read_bytes())[self._version])

    def plan(self, grid: Workload) -> list[CellBatch]:
        # A user's method, or a suite that is a plain function, can change with no sign of it here.
        is_ours = all(
            v.instance is None and v.method == BUILT_IN.get(v.method.name) for v in grid.variants
        )
        if not (is_ours and grid.suite.edition):
            return plan(grid)
        parts = (replace(grid, tasks=[task]) for task in grid.tasks)
        return [batch for part in parts for batch in self._recall(part) or self._plan_anew(part)]

    def save(self) -> None:
        """Unless the code was edited meanwhile: then the notes may be of either version."""
        if self._has_news and self._version == _version():
            with suppress(OSError):
                write_text(self._path, json.dumps({self._version: self._notes}))

    def _recall(self, part: Workload) -> list[CellBatch]:
        digest, *keys = self._notes.get(_request(part), [""])
        cells = [r.cell for key in keys if (r := self._store.get(key)) and r.is_final]
        if digest != _digest(cells) or cells[0].basis != first_draw(part, part.tasks[0])[1]:
            return []
        return [CellBatch(part.suite, list(same)) for _, same in groupby(cells, lambda c: c.seed)]

    def _plan_anew(self, part: Workload) -> list[CellBatch]:
        batches = plan(part)
        cells = [cell for batch in batches for cell in batch.cells]
        if cells and all(cell.prototype is None for cell in cells):
            self._notes[_request(part)] = [_digest(cells), *(cell.key for cell in cells)]
            self._has_news = True
        return batches


def _version() -> str:
    return short_hash(as_json([package_digest(), environment()]))


def _request(part: Workload) -> str:
    suite = part.suite
    data = [suite.info, suite.options, suite.recipe, suite.edition]
    return short_hash(repr([data, [v for name, v in vars(part).items() if name != "suite"]]))


def _digest(cells: Sequence[Cell]) -> str:
    return short_hash(as_json([stored_values(cell) for cell in cells]))
