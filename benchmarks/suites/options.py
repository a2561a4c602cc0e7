"""Checking the values of a suite's options."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeGuard

from viewshift.errors import InputError, nearest_match


def check_count(name: str, value: object, least: int = 1) -> None:
    if not is_count(value, least):
        raise InputError(f"The option {name} must be a whole number from {least}, not {value!r}.")


def check_share(name: str, value: object) -> None:
    if not (is_number(value) and 0 < value <= 1):
        raise InputError(f"The option {name} must be above 0 and at most 1, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        hint = nearest_match(str(value), choices)
        raise InputError(f"The option {name} cannot be {value!r}. {hint}")


def is_count(value: object, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)
