"""Computing once the stages that several fits have in common.

A function marked `@shared_stage` is an ordinary function, except inside `SharedStages.in_use()`,
where the harness runs its cells. There, a call that repeats an earlier one gets a copy of its
result.
"""

import hashlib
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, wraps
from inspect import signature
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache
from scipy import sparse
from sklearn.base import BaseEstimator


class UnknownContentError(TypeError):
    """A value may hold, or do, more than can be read from it."""


class Content:
    """A hash of a call's arguments, and the random generators among them.

    It reads plain values, arrays, sparse matrices and NumPy generators, and any tuples, lists,
    mappings, dataclasses and estimators that are made of those.
    """

    def __init__(self, value: Any) -> None:
        self._digest = hashlib.sha256()
        self._types: dict[type, int] = {}
        self._streams: list[Any] = []
        try:
            self._read(value)
        except RecursionError:
            raise UnknownContentError("a value that holds itself") from None

    @property
    def key(self) -> Hashable:
        """Equal only for equal contents. It holds the types themselves, since names may repeat."""
        return self._digest.digest(), tuple(self._types)

    def stream_positions(self) -> list[tuple[Any, int]]:
        """Where each generator that was read stands now."""
        return [(stream.state, stream.seed_seq.n_children_spawned) for stream in self._streams]

    def move_streams(self, positions: list[tuple[Any, int]]) -> None:
        """Advance the generators to where those of an equal content came to stand."""
        for stream, (state, n_spawned) in zip(self._streams, positions, strict=True):
            stream.state = state
            stream.seed_seq.spawn(n_spawned - stream.seed_seq.n_children_spawned)

    def _read(self, value: Any) -> None:
        self._note(self._types.setdefault(type(value), len(self._types)))
        if value is None or isinstance(value, str | bytes | int | float):
            self._note(value)
        elif type(value) is np.ndarray or isinstance(value, np.generic):
            self._read_array(np.asarray(value))
        else:
            parts = self._parts(value)
            self._note(len(parts))
            for part in parts:
                self._read(part)

    def _read_array(self, array: Any) -> None:
        # The order in memory counts, since it decides how products are rounded.
        self._note((array.dtype.descr, array.shape, array.strides))
        if array.dtype.hasobject:
            self._read(array.tolist())
        else:
            in_order = array.T if array.flags.f_contiguous else array
            self._digest.update(in_order.ravel().view(np.uint8))

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, tuple | list):
            return list(value)
        if isinstance(value, Mapping):
            return list(value.items())
        if sparse.issparse(value) and value.format in ("csr", "csc"):
            return [value.shape, value.data, value.indices, value.indptr]
        if isinstance(value, BaseEstimator):
            return sorted(vars(value).items())
        if is_dataclass(value) and not isinstance(value, type):
            return [getattr(value, field.name) for field in fields(value)]
        if isinstance(value, np.random.Generator):
            stream = value.bit_generator
            if isinstance(stream.seed_seq, np.random.SeedSequence):
                self._streams.append(stream)
                # One generator given twice is not two equal ones.
                return [self._streams.index(stream), stream.state, stream.seed_seq.state]
        raise UnknownContentError(type(value).__name__)

    def _note(self, plain: Any) -> None:
        self._digest.update(f"{plain!r};".encode(errors="backslashreplace"))


MEMORY_LIMIT = 2**28
# An entry's key and bookkeeping take room too, however small its result.
ENTRY_BYTES = 2**11

P = ParamSpec("P")
T = TypeVar("T")


class _Entry(NamedTuple):
    """All that a call did. The result is pickled, so nobody's changes to it reach the store."""

    result: bytes
    seconds: float
    warned: list[warnings.WarningMessage]
    streams: list[tuple[Any, int]]


class SharedStages:
    """The results of the stages used last, up to `limit` bytes in all."""

    def __init__(self, limit: int = MEMORY_LIMIT) -> None:
        self._entries: LRUCache[Hashable, _Entry] = LRUCache(limit, _size)
        self._lock = threading.Lock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Share the stages that this thread calls within the block."""
        token = _session.set(_Session(self))
        try:
            yield
        finally:
            _session.reset(token)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def _find(self, key: Hashable) -> _Entry | None:
        with self._lock:
            return self._entries.get(key)

    def _keep(self, key: Hashable, entry: _Entry) -> None:
        with self._lock:
            if _size(entry) <= self._entries.maxsize:
                self._entries[key] = entry


@dataclass
class _Session:
    stages: SharedStages
    seconds_saved: float = 0.0
    """What reused stages took when they were computed, less the time spent on sharing."""


_session: ContextVar[_Session | None] = ContextVar("shared stages", default=None)


def unshared_clock() -> float:
    """`time.perf_counter` as it would read if every stage were computed afresh."""
    session = _session.get()
    return time.perf_counter() + (session.seconds_saved if session else 0.0)


def shared_stage(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function whose result depends on its arguments alone, and which changes none of them.

    It may draw from a NumPy `Generator` among them, and it may warn: a repeat leaves the generator
    where the first call did, and warns again. A call is computed afresh if `Content` cannot read
    an argument, or the result cannot be pickled.
    """
    parameters = signature(function)

    @wraps(function)
    def stage(*args: P.args, **kwargs: P.kwargs) -> T:
        if (session := _session.get()) is None:
            return function(*args, **kwargs)
        started = unshared_clock()
        call = parameters.bind(*args, **kwargs)
        call.apply_defaults()
        try:
            content = Content(call.arguments)
        except UnknownContentError:
            content = None
        if content is None:
            return function(*args, **kwargs)

        key = (function, content.key)
        if entry := session.stages._find(key):
            content.move_streams(entry.streams)
            _warn_again(entry.warned)
        else:
            result, seconds, warned = _observed(partial(function, *args, **kwargs))
            try:
                pickled = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            except Exception:
                return result
            entry = _Entry(pickled, seconds, warned, content.stream_positions())
            session.stages._keep(key, entry)
        # The first caller gets a copy too, so that its arrays lie in memory as any later one's do.
        copy: T = pickle.loads(entry.result)
        session.seconds_saved += started + entry.seconds - unshared_clock()
        return copy

    return stage


def shared_steps(function: Callable[P, Iterator[T]]) -> Callable[P, Iterator[T]]:
    """`shared_stage` for a generator, which must not change an item once it has yielded it.

    Where stages are shared it runs to its end at once. Elsewhere its items come as they are made.
    """

    @shared_stage
    @wraps(function)
    def listed(*args: P.args, **kwargs: P.kwargs) -> list[T]:
        return list(function(*args, **kwargs))

    @wraps(function)
    def steps(*args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return iter((function if _session.get() is None else listed)(*args, **kwargs))

    return steps


def _observed(compute: Callable[[], T]) -> tuple[T, float, list[warnings.WarningMessage]]:
    """The result, its seconds (with those of any stages reused within it) and its warnings."""
    warned: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as warned:
            started = unshared_clock()
            return compute(), unshared_clock() - started, warned
    finally:
        _warn_again(warned)


def _warn_again(warned: list[warnings.WarningMessage]) -> None:
    for note in warned:
        warnings.warn_explicit(note.message, note.category, note.filename, note.lineno)


def _size(entry: _Entry) -> int:
    return len(entry.result) + ENTRY_BYTES
