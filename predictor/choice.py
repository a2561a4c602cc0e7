"""From a method's name and settings to an estimator that a model file can hold."""

from typing import Any

from viewshift.catalogue import Fidelity
from viewshift.catalogue.registry import (
    GROUPS,
    build_estimator,
    check_parameter,
    find_method,
    set_parameters,
)
from viewshift.errors import InputError
from viewshift.resources import torch_device
from viewshift.selection.names import ORACLE, check_rule
from viewshift.selection.search import LabelFreeSearch


def unfitted(
    name: str,
    parameters: dict[str, Any],
    select: str | None,
    seed: int,
    device: str,
    with_labels: bool,
) -> Any:
    """The method with these settings; with `select`, a search over its others."""
    estimator = _savable_method(name, with_labels)
    known = estimator.get_params()
    run_settings = {"random_state": seed, "device": device}
    for parameter in parameters:
        check_parameter(name, parameter, sorted(known.keys() - run_settings))
    if device != "cpu":
        torch_device(device)
    taken = {key: value for key, value in run_settings.items() if key in known}
    set_parameters(estimator, parameters | taken, name)
    if not select:
        return estimator
    check_rule(select)
    if select == ORACLE:
        raise InputError(
            "Selection in fit never reads the target's labels; use --select circular, not oracle."
        )
    space = {key: tried for key, tried in estimator.search_space.items() if key not in parameters}
    return LabelFreeSearch(estimator, select, search_space=space, random_state=seed)


def _savable_method(name: str, with_labels: bool) -> Any:
    if name in GROUPS:
        raise InputError(f"{name!r} is a group, and fit takes one method; see `viewshift list`.")
    method = find_method(name)
    if method.fidelity is Fidelity.EXTERNAL:
        reason = "is from outside viewshift, and a model file holds viewshift's own methods only"
    elif method.target_label_share and not with_labels:
        reason = "needs some of the target's labels, which fit reads only with --use-target-labels"
    elif method.location is None:
        reason = "is a control that a suite's data supplies"
    else:
        return build_estimator(method)
    raise InputError(f"{name} {reason}; choose another --method.")
