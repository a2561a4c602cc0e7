import threading
import warnings
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from viewshift import sharing
from viewshift.baselines.source_linear import SourceLinear
from viewshift.sharing import SharedStages, shared_stage, shared_steps, unshared_clock
from viewshift.views import Views


@pytest.fixture
def in_use():
    with SharedStages().in_use():
        yield


def counted(function=lambda value, scale=1: 0):
    """The function as a stage, and a list that grows whenever it really runs."""
    runs = []

    @shared_stage
    def stage(value, scale=1):
        runs.append(value)
        return function(value, scale)

    return stage, runs


def new_class():
    @dataclass
    class Settings:
        size: int = 1

    return Settings


def distinct_values():
    square = np.arange(4.0).reshape(2, 2)
    almost = square.copy()
    almost[1, 1] = np.nextafter(3, 4)
    arrays = [square, almost, square.T, np.asfortranarray(square), square.ravel(), square[:, :1]]
    arrays += [square.view(np.int64), square[:0], np.array(["a", 1], object), np.array(["a", "1"])]
    plain = [None, 1, 1.0, True, "1", np.float32(1), (1, 2), [1, 2], [[1], 2], [[1, 2]], {"a": 1}]
    return [
        *arrays,
        *plain,
        *(form(part) for form in (sparse.csr_array, sparse.csc_array) for part in (square, almost)),
        *(Views((square,), np.array([[True], [has]])) for has in (True, False)),
        *map(np.random.default_rng, (0, 1)),
        *map(SourceLinear, (1.0, 2.0)),
        SourceLinear(1.0).fit([[0.0], [1.0]], [0, 1], X_target=[[0.0]]),
    ]


def test_each_distinct_content_is_computed_once(in_use):
    stage, runs = counted()
    first = distinct_values()
    for value in [*first, *distinct_values()]:
        stage(value)
    assert list(map(id, runs)) == list(map(id, first))


def test_classes_and_functions_of_one_name_are_kept_apart(in_use):
    (one, runs), (other, other_runs) = counted(), counted()
    one(new_class()()), one(new_class()()), one(1), other(1)
    assert (len(runs), len(other_runs)) == (3, 1)


def test_how_an_argument_is_passed_does_not_matter(in_use):
    stage, runs = counted(lambda value, scale: value * scale)
    assert [stage(2), stage(2, 1), stage(scale=1, value=2), stage(2, 3)] == [2, 2, 2, 6]
    assert len(runs) == 2


def test_nothing_is_shared_outside_the_block_or_in_another_thread():
    stage, runs = counted()
    with SharedStages().in_use():
        stage(1)
        thread = threading.Thread(target=stage, args=[1])
        thread.start()
        thread.join()
    stage(1), stage(1)
    assert len(runs) == 4


def test_changing_a_result_or_an_argument_spoils_no_later_call(in_use):
    stage, runs = counted(lambda value, _: {"same": value})
    for _ in range(3):
        given = np.ones(3)
        result = stage(given)
        assert result["same"].tolist() == [1, 1, 1]
        result["same"] += 1
        given += 1
    assert len(runs) == 1


def test_a_repeat_leaves_a_generator_where_computing_would():
    stage, runs = counted(lambda rngs, _: rngs[0].random() + rngs[0].spawn(2)[1].random())

    def draws():
        rng = np.random.default_rng(0)
        return stage([rng]), stage([rng]), rng.random(), rng.spawn(1)[0].random()

    afresh = draws()
    with SharedStages().in_use():
        assert draws() == draws() == afresh
    assert len(runs) == 4


def test_steps_come_one_by_one_unless_they_are_shared():
    made = []

    @shared_steps
    def count(stop):
        for number in range(stop):
            made.append(number)
            yield number

    assert (next(count(3)), made) == (0, [0])
    with SharedStages().in_use():
        assert list(count(3)) == list(count(stop=3)) == [0, 1, 2]
    assert made == [0, 0, 1, 2]


def test_a_repeat_warns_again(in_use):
    stage, runs = counted(lambda *_: warnings.warn("no convergence", RuntimeWarning, stacklevel=1))
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="no convergence"):
            stage(1)
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("argument", "result"), [(np.random.RandomState(0), 1), (len, 1), (1, lambda: None)]
)
def test_what_cannot_be_read_or_kept_is_computed_afresh(in_use, argument, result):
    stage, runs = counted(lambda *_: result)
    assert stage(argument) == stage(argument) == result
    assert len(runs) == 2


def test_a_failure_is_not_kept(in_use):
    stage, runs = counted(lambda value, _: 1 / value)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            stage(0)
    assert len(runs) == 2


def test_the_results_used_least_lately_make_room():
    stage, runs = counted(lambda _, scale: np.zeros(scale * 40_000, np.uint8))
    with SharedStages(limit=100_000).in_use():
        for value in "abacab":
            stage(value)
        assert len(stage("huge", 3)) == len(stage("huge", 3)) == 120_000
        stage("a")
    assert runs == ["a", "b", "c", "b", "huge", "huge"]


def test_a_reused_stage_is_charged_what_it_took_with_the_stages_inside_it(in_use, monkeypatch):
    waits = []
    monkeypatch.setattr(sharing, "time", SimpleNamespace(perf_counter=lambda: sum(waits)))
    inner, _ = counted(lambda *_: waits.append(5))
    outer, _ = counted(lambda *_: (inner(0), waits.append(2)))
    readings = []
    for stage in (inner, inner, outer, outer):
        stage(0)
        readings.append(unshared_clock())
    assert (readings, waits) == ([5, 10, 17, 24], [5, 2])
