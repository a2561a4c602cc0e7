import numpy as np
from numpy.testing import assert_allclose

from viewshift.datasets.digits import frame_like_optdigits, gradient_histograms


def test_ink_fills_the_height_and_six_columns_unless_it_is_narrow():
    wide, narrow = np.zeros((2, 28, 28))
    wide[3:23, 5:23] = narrow[3:23, 9:11] = 1
    assert_allclose(frame_like_optdigits(wide), [[0, 1, 1, 1, 1, 1, 1, 0]] * 8, atol=1e-12)
    assert_allclose(frame_like_optdigits(narrow), [[0, 0, 0, 0.5, 0.5, 0, 0, 0]] * 8, atol=1e-12)


def test_a_downward_ramp_votes_for_one_direction_in_every_cell():
    ramp = np.tile(np.arange(8.0)[:, None], (1, 1, 8))
    assert_allclose(gradient_histograms(ramp).reshape(16, 8), [[0, 0, 4, 0, 0, 0, 0, 0]] * 16)
