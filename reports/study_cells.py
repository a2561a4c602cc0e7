"""What a study's cells hold, in the form that its table, figure and claims share."""

import json
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from viewshift.reports.groups import Group, Variant
from viewshift.reports.paired_tests import Difference, PairedTests
from viewshift.selection.names import ORACLE, RULES

SWEEP_STUDIES = ("sensitivity", "dictionary-size", "depth")
RESIDUALS = ("constraint_residual", "rank_residual")
RIVAL_RULES = {"defaults": ""} | {rule: rule for rule in RULES if rule != ORACLE}
"""What the selection study sets against the oracle: by its heading, the cells' `selection`."""

_SYMBOLS = {
    "jmmd_weight": "alpha",
    "weight_decay": "beta",
    "structure_weight": "alpha",
    "denoising_weight": "lambda",
    "n_atoms": "Q",
}


@dataclass(frozen=True)
class Series:
    """One method along one parameter."""

    method_title: str
    axis: str
    variants: dict[Any, Variant]
    tasks: list[str]


def sweeps(group: Group) -> list[Series]:
    axes = {
        (variant.method.name, parameter): variant.method.title
        for variant in group.variants
        for parameter in variant.setting
        if len(variant.setting) == 1
    }
    found = []
    for (method, parameter), title in axes.items():
        variants = sweep_with_default(group, method, parameter)
        axis = f"{parameter} ({_SYMBOLS[parameter]})" if parameter in _SYMBOLS else parameter
        found.append(Series(title, axis, variants, group.tasks_of(variants.values())))
    return found


def sweep_with_default(group: Group, method: str, parameter: str) -> dict[Any, Variant]:
    """By rising value, the variants that change this parameter alone, and the default one."""
    variants = {
        variant.setting[parameter]: variant
        for variant in group.variants_of(method)
        if list(variant.setting) == [parameter]
    }
    for default in group.defaults([method]):
        if (value := json.loads(default.first.params).get(parameter)) is not None:
            variants.setdefault(value, default)
    return {value: variants[value] for value in sorted(variants)}


def by_views_lost(group: Group) -> dict[int, dict[float, list[Variant]]]:
    """By the views that a row loses, then by the rising share of rows that lose them."""
    found: dict[int, dict[float, list[Variant]]] = defaultdict(lambda: defaultdict(list))
    for variant in group.variants:
        setting = variant.setting
        found[setting.get("views_lost", 1)][setting.get("missing_share", 0.0)].append(variant)
    return {lost: dict(sorted(found[lost].items())) for lost in sorted(found)}


def mean_curve(variant: Variant, task: str, name: str) -> dict[int, float]:
    """By step, the mean over seeds, at the steps that every seed recorded."""
    curves = [recorded(curve, name) for curve in variant.curves(task)]
    steps = sorted(set.intersection(*map(set, curves))) if curves else []
    return {step: fmean(curve[step] for curve in curves) for step in steps}


def recorded(curve: dict[str, list[float | None]], name: str) -> dict[int, float]:
    points = zip(curve.get("step", ()), curve.get(name, ()), strict=False)
    return {int(step): value for step, value in points if step is not None and value is not None}


def oracle_losses(group: Group, paired: PairedTests) -> dict[Variant, dict[str, Difference]]:
    """For each method's oracle, its lead over the same method under each of `RIVAL_RULES`."""
    return {
        oracle: {
            rule: loss
            for rule, selection in RIVAL_RULES.items()
            if (variant := group.find(oracle.method.name, oracle.setting, selection))
            if (loss := paired.difference(oracle, variant, group.tasks))
        }
        for oracle in group.variants
        if oracle.first.selection == ORACLE
    }
