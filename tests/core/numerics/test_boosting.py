import pytest

from viewshift.numerics.boosting import later_half


@pytest.mark.parametrize(
    ("n_rounds", "first", "first_strictly"), [(1, 1, 1), (2, 1, 2), (5, 3, 3), (20, 10, 11)]
)
def test_the_rounds_from_the_middle_one_vote(n_rounds, first, first_strictly):
    rounds = range(1, n_rounds + 1)
    assert later_half(rounds) == range(first, n_rounds + 1)
    assert later_half(rounds, strictly=True) == range(first_strictly, n_rounds + 1)
