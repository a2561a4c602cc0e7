"""Progress on standard error, for work that turns out to take a while.

Steps nest, and one thread watches them all, so many short steps count as one long piece of work.
A terminal gets one line that is redrawn and then erased. A notebook gets a bar. A log or a pipe
gets plain lines, ever further apart.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from importlib import import_module
from multiprocessing import parent_process
from threading import Event, Lock, Thread
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2.0
"""Work that ends within this time shows nothing."""
_REDRAW_SECONDS, _NOTEBOOK_SECONDS = 0.125, 0.5
_PAUSE_GROWTH, _LONGEST_PAUSE = 3, 300


@dataclass(eq=False)
class Step:
    description: str
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        share = f" {min(self.done / self.total, 1):.0%}" if self.total else ""
        return f"{self.description}{share}"

    def counting(self, items: Iterable[Item]) -> Iterator[Item]:
        """Each item is done when the next is asked for."""
        for item in items:
            yield item
            self.done += 1


_under_way: list[Step] = []
_watched = Lock()


@contextmanager
def step(description: str, total: int | None = None) -> Iterator[Step]:
    """Say what is being done meanwhile. With a `total`, the caller counts what is done."""
    _under_way.append(this := Step(description, total))
    try:
        with _watching():
            yield this
    finally:
        _under_way.remove(this)


@contextmanager
def _watching() -> Iterator[None]:
    # A sweep's workers share their parent's terminal, where the parent shows the progress.
    if parent_process() is not None or not _watched.acquire(blocking=False):
        yield
        return
    finished = Event()
    watcher = Thread(target=_watch, args=(finished,), daemon=True)
    try:
        watcher.start()
        yield
    finally:
        finished.set()
        _watched.release()
        watcher.join()


def _watch(finished: Event) -> None:
    started = monotonic()
    if not finished.wait(QUIET_SECONDS) and sys.stderr is not None:
        from rich.console import Console

        console = Console(stderr=True)
        if console.is_jupyter:
            _show_bar(finished, started)
        elif sys.stderr.isatty() and console.is_interactive:
            _draw(finished, started)
        else:
            _write_lines(finished, started)


def _status(started: float) -> str:
    """The innermost step, after those around it that are counted."""
    steps = _under_way.copy()
    shown = [outer for outer in steps[:-1] if outer.total] + steps[-1:]
    text = "".join(c if c.isprintable() else "?" for c in ", ".join(map(str, shown)))
    return f"{text} ({monotonic() - started:.0f} s)"


def _write_lines(finished: Event, started: float) -> None:
    pause = QUIET_SECONDS
    while not finished.is_set():
        sys.stderr.write(f"{_status(started)}\n")
        pause = min(_PAUSE_GROWTH * pause, _LONGEST_PAUSE)
        finished.wait(pause)


def _show_bar(finished: Event, started: float) -> None:
    """Plain HTML, since rich's own bar needs ipywidgets in a notebook."""

    def drawn() -> dict[str, str]:
        text, outer = _status(started), _under_way[0]
        share = f' value="{outer.done}" max="{outer.total}"' if outer.total else ""
        return {"text/plain": text, "text/html": f"<progress{share}></progress> {escape(text)}"}

    bar = import_module("IPython.display").display(drawn(), raw=True, display_id=True)
    while not finished.wait(_NOTEBOOK_SECONDS):
        bar.update(drawn(), raw=True)
    bar.update(drawn(), raw=True)


def _draw(finished: Event, started: float) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner, console = Spinner("line"), Console(stderr=True, soft_wrap=True)
    with Live(
        spinner, console=console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:
        while not finished.is_set():
            spinner.update(text=Text(_status(started)))
            live.refresh()
            finished.wait(_REDRAW_SECONDS)
