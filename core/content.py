"""Telling whether two calls were given the same arguments, by what those hold."""

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator


class UnknownContentError(TypeError):
    """A value may hold, or do, more than can be read from it."""


class Content:
    """Reads plain values, arrays, sparse matrices and NumPy generators, and any tuples, lists,
    mappings, dataclasses and estimators that are made of those."""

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
        return [_position(stream) for stream in self._streams]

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


def _position(stream: Any) -> tuple[Any, int]:
    return stream.state, stream.seed_seq.n_children_spawned
