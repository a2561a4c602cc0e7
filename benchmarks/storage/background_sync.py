"""Logging a sweep's cells to MLflow as they end, and never in the sweep's way."""

import logging
import queue
import threading
import time

from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.storage.tracking import Tracker

logger = logging.getLogger(__name__)

RETRY_SECONDS = 30
# Cells that end within this time of one another are logged over one connection.
GATHER_SECONDS = 2


class BackgroundSync:
    """Tracks a sweep's records in a thread. If MLflow fails it says so, and tries again later."""

    def __init__(self, store: Store) -> None:
        self._folder, self._store = store.folder, store
        self._pending: list[Record] = []
        self._arrivals: queue.SimpleQueue[Record | None] = queue.SimpleQueue()
        self._ended = threading.Event()
        self._tracker: Tracker | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, record: Record) -> None:
        self._arrivals.put(record)

    def finish(self) -> bool:
        """Bring the cells, summaries and marks up to date. Return whether that worked."""
        self._end(timeout=None)
        try:
            (self._tracker or Tracker(self._folder)).update(self._store)
        except Exception as error:
            logger.warning(
                "MLflow is behind: %s. The results are safe in %s, and the next run tries again.",
                str(error).strip().partition("\n")[0][:300],
                self._folder,
            )
            return False
        return True

    def abandon(self) -> None:
        self._end(timeout=1)

    def _end(self, timeout: float | None) -> None:
        self._ended.set()
        self._arrivals.put(None)
        self._thread.join(timeout)

    def _work(self) -> None:
        next_try = -float("inf")
        while (arrival := self._arrivals.get()) is not None and not self._ended.is_set():
            self._pending.append(arrival)
            if self._arrivals.empty() and time.monotonic() > next_try:
                try:
                    self._tracker = self._tracker or Tracker(self._folder)
                    self._tracker.sync(self._pending, self._ended)
                    self._pending = []
                except Exception:
                    # `finish` reports it, if it lasts.
                    self._tracker, next_try = None, time.monotonic() + RETRY_SECONDS
                self._ended.wait(GATHER_SECONDS)
