import numpy as np
import pytest
from scipy import sparse

from viewshift.numerics.matrices import dense, pooled_moments, split_signed_columns

pytestmark = pytest.mark.parametrize("convert", [np.array, sparse.csr_array])


def test_a_column_is_split_if_either_domain_has_a_negative_value(convert):
    source, target = split_signed_columns(convert([[1.0, 2, -3]]), convert([[4.0, -5, 6]]))
    np.testing.assert_array_equal(dense(source), [[1, 2, 0, 0, 3]])
    np.testing.assert_array_equal(dense(target), [[4, 0, 6, 5, 0]])


def test_moments_pool_the_domains_and_leave_constant_columns_unscaled(convert):
    means, deviations = pooled_moments(convert([[0.0, 0.1, 0]]), convert([[4.0, 0.1, 0]]))
    np.testing.assert_allclose(means, [2, 0.1, 0])
    np.testing.assert_allclose(deviations, [2, 1, 1])
