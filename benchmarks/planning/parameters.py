"""Checking and setting the parameters that a user gives a method, for a sweep and for `fit`."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from viewshift.errors import InputError, nearest_match


def check_parameter(method: str, name: str, settable: Collection[str]) -> None:
    if name not in settable:
        hint = nearest_match(name, settable)
        raise InputError(f"The method {method} has no parameter {name!r} to set. {hint}")


def check_one_value(setting: str, value: Any, usual: Any) -> None:
    """Refuse `--set m.a=0,0.5,1` where one number is meant."""
    if isinstance(value, tuple | list) and isinstance(usual, Real):
        raise InputError(f"{setting} takes one number. {_grid_hint(setting, value)}")


def set_parameters(
    estimator: Any, values: Mapping[str, Any], method: str, offers_grid: bool = False
) -> None:
    """With `offers_grid`, the refusal of several values in place of one points to `--grid`."""
    try:
        estimator.set_params(**values)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        hints = [
            _grid_hint(f"{method}.{name}", value)
            for name, value in values.items()
            if offers_grid and repr(name) in str(error)
            if isinstance(value, tuple | list) or "," in str(value)
        ]
        raise InputError(" ".join([f"{method}: {error}", *hints])) from None


def _grid_hint(setting: str, values: Any) -> str:
    listed = values if isinstance(values, str) else ",".join(map(str, values))
    return f"To try each of several values, use --grid {setting}={listed}."
