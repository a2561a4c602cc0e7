"""What a protocol does to a target: which rows are removed, held out or labelled."""

import numpy as np
from numpy.random import Generator

from viewshift.benchmarks.suites.draws import class_rows
from viewshift.errors import InputError
from viewshift.tasks import Domain
from viewshift.types import Booleans, Integers


def keep_classes(target: Domain, share: float, rng: Generator) -> Domain:
    """The nearest number of classes to that share, but neither none nor all of them."""
    if share == 1:
        return target
    classes = _classes_in_random_order(target, "target_classes", rng)
    count = int(np.clip(round(share * len(classes)), 1, len(classes) - 1))
    return target.take(np.sort(np.concatenate(classes[:count])))


def thin_classes(target: Domain, ratio: float, rng: Generator) -> Domain:
    """The classes keep shares of their rows that fall geometrically from 1 to `ratio`."""
    if ratio == 1:
        return target
    classes = _classes_in_random_order(target, "label_shift", rng)
    kept = [
        rng.permutation(rows)[: max(1, round(share * len(rows)))]
        for rows, share in zip(classes, np.geomspace(1, ratio, len(classes)), strict=True)
    ]
    return target.take(np.sort(np.concatenate(kept)))


def hold_out(target: Domain, share: float, rng: Generator) -> Booleans | None:
    """Whole resampling units, such as days, since a unit's rows would leak one another's labels."""
    if not share:
        return None
    _, unit_of_row, sizes = np.unique(
        target.resampling_units(), return_inverse=True, return_counts=True
    )
    order = rng.permutation(len(sizes))
    rows_taken = np.cumsum([0, *sizes[order]])
    count = int(np.abs(rows_taken - share * len(target)).argmin())
    if count in (0, len(sizes)):
        raise InputError(
            f"held_out={share} would hold out {'all' if count else 'none'} of the "
            f"{len(target):,} rows of {target.name}; choose a share nearer to 0.5."
        )
    return np.isin(unit_of_row, order[:count])


def give_labels(
    target: Domain, per_class: int, held_out: Booleans | None, rng: Generator
) -> Booleans | None:
    """Pick the labelled target rows. A small class keeps at least one row to score."""
    if not per_class:
        return None
    classes = class_rows(target)
    if held_out is None:
        offered = [rng.permutation(rows)[1:] for rows in classes]
    else:
        offered = [rng.permutation(rows[~held_out[rows]]) for rows in classes]
    if per_class > (most := max(map(len, offered))):
        raise InputError(
            f"target_labels={per_class} is too many: no class of {target.name} has more than "
            f"{most:,} rows to give."
        )
    return np.isin(np.arange(len(target)), np.concatenate([rows[:per_class] for rows in offered]))


def _classes_in_random_order(target: Domain, option: str, rng: Generator) -> list[Integers]:
    classes = class_rows(target)
    if len(classes) < 2:
        raise InputError(f"{option} needs two classes or more in {target.name}, which has one.")
    return [classes[position] for position in rng.permutation(len(classes))]
