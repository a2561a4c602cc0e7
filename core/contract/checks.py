"""Running the whole contract on one method."""

from collections.abc import Collection
from typing import Any

from viewshift.contract import behaviour, interface
from viewshift.contract.trial import ContractError, Trial
from viewshift.errors import InputError, nearest_match

CHECKS = {check.__name__: check for check in (*interface.CHECKS, *behaviour.CHECKS)}


def check_method(estimator: Any, skip: Collection[str] = ()) -> None:
    """Raise `ContractError`, naming each check that an unfitted estimator fails and why.

    The estimator need not extend a class of ours. Copies of it are fitted about 30 times, on at
    most 60 source rows. `skip` names checks to leave out.

    Examples
    --------
    >>> from viewshift.baselines.source_nn import SourceNN
    >>> check_method(SourceNN())
    """
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError("check_method takes an instance of a scikit-learn style estimator.")
    for name in skip:
        if name not in CHECKS:
            raise InputError(f"There is no check {name!r}. {nearest_match(name, CHECKS)}")
    trial = Trial(estimator)
    failures: dict[str, Exception] = {}
    for name, check in CHECKS.items():
        if name not in skip:
            try:
                check(trial)
            except Exception as error:
                failures[name] = error
    if failures:
        lines = "".join(f"\n- {name}: {_reason(error)}" for name, error in failures.items())
        causes = ExceptionGroup("The failed checks' tracebacks", list(failures.values()))
        raise ContractError(f"{type(estimator).__name__} breaks the contract:{lines}") from causes


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
