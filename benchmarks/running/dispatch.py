"""Which worker gets which cell, and when.

The cells of one draw go to one worker in a row: it is sent the rows once, and can share the stages
that those cells have in common. Only a worker with nothing else left takes over part of a draw.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from viewshift.benchmarks.planning.batches import CellBatch
from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.running.workers import Workers
from viewshift.benchmarks.storage.record import Record
from viewshift.tasks import Task


@dataclass
class _Backlog:
    """The cells of a draw that have yet to be sent. Its rows are drawn when the first one is."""

    batch: CellBatch
    cells: deque[Cell]
    task: Task | None = None

    def split(self) -> "_Backlog":
        """Give up the later half."""
        later = [self.cells.pop() for _ in range((len(self.cells) + 1) // 2)]
        return _Backlog(self.batch, deque(reversed(later)), self.task)


@dataclass
class _Lane:
    """One worker, or a whole cluster, with the draw that it is working through."""

    workers: Workers
    backlog: _Backlog | None = None
    under_way: set[Future[Record]] = field(default_factory=set)

    @property
    def n_waiting(self) -> int:
        return len(self.backlog.cells) if self.backlog else 0


def by_draw(batches: Iterable[CellBatch]) -> list[CellBatch]:
    """Join the batches that have the same rows, such as a table's and a study's."""
    alike: dict[tuple[str, str, str], list[CellBatch]] = defaultdict(list)
    for batch in batches:
        if batch.cells:
            first = batch.cells[0]
            alike[first.suite, first.task, first.draw].append(batch)
    return [CellBatch(group[0].suite, _by_method(group)) for group in alike.values()]


def _by_method(batches: Sequence[CellBatch]) -> list[Cell]:
    """A method's variants share the most, so they stand together. The first cell stays first."""
    cells = [cell for batch in batches for cell in batch.cells]
    places = {pair: n for n, pair in enumerate(dict.fromkeys((c.method, c.seed) for c in cells))}
    return sorted(cells, key=lambda cell: places[cell.method, cell.seed])


def dispatch(
    batches: Iterable[CellBatch], workers: Sequence[Workers], is_wanted: Callable[[Cell], bool]
) -> Iterator[Record]:
    """Keep the workers fed while holding one draw for each, and yield each record as it ends."""
    backlogs = deque(_Backlog(batch, deque(batch.cells)) for batch in by_draw(batches))
    lanes, n_left = [_Lane(each) for each in workers], sum(len(b.cells) for b in backlogs)

    def has_room(lane: _Lane) -> bool:
        # Near the end, a cell that queued behind another could leave some worker idle.
        is_ending = len(lanes) > 1 and n_left <= len(lanes)
        return len(lane.under_way) < (1 if is_ending else lane.workers.capacity())

    def send_next(lane: _Lane) -> None:
        if lane.backlog is None or not lane.backlog.cells:
            longest = max(lanes, key=lambda other: other.n_waiting).backlog
            lane.backlog = backlogs.popleft() if backlogs or not longest else longest.split()
        backlog = lane.backlog
        if is_wanted(cell := backlog.cells.popleft()):
            backlog.task = backlog.task or backlog.batch.draw()
            lane.under_way.add(lane.workers.submit(cell, backlog.task))

    while n_left or any(lane.under_way for lane in lanes):
        while n_left and (free := list(filter(has_room, lanes))):
            send_next(min(free, key=lambda lane: len(lane.under_way)))
            n_left -= 1
        under_way = [future for lane in lanes for future in lane.under_way]
        done, _ = wait(under_way, timeout=1, return_when=FIRST_COMPLETED)
        for lane in lanes:
            lane.under_way -= done
        yield from (future.result() for future in done)
