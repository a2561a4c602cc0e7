from dataclasses import replace

import numpy as np

from viewshift.tasks import Domain, Task

DOMAIN = Domain("A", {"v": np.array([[0.1], [np.nan], [3]])}, np.array(["a", "b", "c"]))


def test_taking_rows_keeps_everything_aligned():
    taken = replace(DOMAIN, controls={"c": np.array([7, 8, 9])}).take(np.array([2, 0]))
    assert taken.views["v"].ravel().tolist() == [3, 0.1]
    assert taken.labels.tolist() == ["c", "a"]
    assert (taken.units.tolist(), taken.controls["c"].tolist()) == ([2, 0], [9, 7])


def test_the_digest_follows_the_values_but_not_their_last_digits():
    values = DOMAIN.views["v"]
    assert replace(DOMAIN, views={"v": values + 1e-14}).digest == DOMAIN.digest
    moved, relabelled = replace(DOMAIN, views={"v": values + 1e-3}), replace(DOMAIN, labels=None)
    assert len({DOMAIN.digest, moved.digest, relabelled.digest}) == 3
    assert Task(DOMAIN, moved, "").digest != Task(moved, DOMAIN, "").digest
