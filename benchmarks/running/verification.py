"""Recomputing stored cells, and naming what has changed since."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from viewshift.benchmarks.planning.batches import CellBatch
from viewshift.benchmarks.planning.cell import SEARCH_MODULE, Cell, plain_params, scoring_digest
from viewshift.benchmarks.planning.provenance import source_digest
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running.runner import compute
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.suites.lookup import has_name_or_recipe, suite_of
from viewshift.benchmarks.suites.target_rows import draw_task
from viewshift.catalogue.registry import find_method
from viewshift.errors import ViewshiftError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Check:
    cell: Cell
    problem: str
    """Empty if the predictions came out the same."""
    differences: tuple[str, ...] = ()

    def __str__(self) -> str:
        changed = f" Changed: {'; '.join(self.differences)}." if self.differences else ""
        return f"{self.cell.suite} {self.cell.name}: {self.problem or 'same predictions.'}{changed}"


def sample_records(records: Sequence[Record], size: int, seed: int) -> list[Record]:
    """A random sample of the finished cells that takes each method in turn."""
    finished = [record for record in records if record.status == "ok"]
    n_finished, finished = len(finished), [r for r in finished if _can_be_replayed(r.cell)]
    if len(finished) < n_finished:
        logger.warning(
            "%d cells are left out: their method or suite was passed in from Python. To check "
            "them, run that code into another folder and use `viewshift diff`.",
            n_finished - len(finished),
        )
    random.Random(seed).shuffle(finished)
    # A record's turn is the number of its method's records that come before it.
    turns: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(finished, key=lambda record: next(turns[record.cell.method]))[:size]


def verify(records: Sequence[Record], options: Options) -> list[Check]:
    checks, batches = [], []
    stored: dict[str, list[Record]] = {}
    for record in records:
        try:
            batch = _replay(record.cell)
        except (ViewshiftError, ValueError) as error:
            checks.append(Check(record.cell, f"cannot be recomputed. {error}"))
        else:
            batches.append(batch)
            stored.setdefault(batch.cells[0].key, []).append(record)
    checks += [_compare(stored[new.cell.key].pop(), new) for new in compute(batches, options)]
    return sorted(checks, key=lambda check: (check.cell.suite, check.cell.name))


def _can_be_replayed(cell: Cell) -> bool:
    return cell.location == "" and has_name_or_recipe(cell.suite, cell.suite_config)


def _replay(cell: Cell) -> CellBatch:
    """The cell with its recorded settings, on today's code and data."""
    suite = suite_of(cell.suite, cell.suite_config).with_options(cell.suite_options)
    task = draw_task(suite, cell.task, cell.seed, cell.lost_views)
    assigned = dict(cell.assigned)
    if cell.modules:
        today = plain_params(cell.estimator())
        assigned |= {name: value for name, value in cell.params.items() if value != today.get(name)}
    again = replace(
        cell,
        assigned=assigned,
        draw=task.digest[:16],
        code=source_digest(modules := [name for name in cell.modules if name != SEARCH_MODULE]),
        modules=modules,
        scoring=scoring_digest(),
        label_share=find_method(cell.method).target_label_share,
    )
    return CellBatch(suite, [again])


def _compare(old: Record, new: Record) -> Check:
    before, after = old.predicted_labels(), new.predicted_labels()
    if new.status != "ok":
        problem = f"{new.status} this time. {new.reason}"
    elif len(before) != len(after):
        problem = f"the target had {len(before)} rows and now has {len(after)}."
    elif differing := sum(a != b for a, b in zip(before, after, strict=True)):
        problem = f"{differing} of {len(before)} predictions differ."
    elif old.outcomes != new.outcomes:
        problem = "the predictions are the same, but they score differently."
    else:
        problem = ""
    return Check(old.cell, problem, tuple(_differences(old, new)))


def _differences(old: Record, new: Record) -> Iterator[str]:
    before = {"code": old.cell.code, "data": old.cell.draw, **old.environment}
    after = {"code": new.cell.code, "data": new.cell.draw, **new.environment}
    for name in before | after:
        if before.get(name) != after.get(name):
            yield f"{name} was {before.get(name, 'absent')}, now {after.get(name, 'absent')}"
