import tracemalloc

import numpy as np
import pytest

from tests.contract.methods import NAMES, quick_estimator
from viewshift.contract.problems import blobs
from viewshift.contract.trial import Trial
from viewshift.errors import NotApplicableError

N_ROWS = 50_000


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_no_square_matrix_is_allocated(name, monkeypatch):
    """One of single bytes would take 2.5 GB. NumPy's allocations are traced, but not torch's."""
    monkeypatch.setenv("VIEWSHIFT_MEMORY_GB", "1")
    example = blobs(200, N_ROWS, 5)
    tracemalloc.start()
    try:
        predictions = Trial(quick_estimator(name)).fit(example).predict(example.target)
        assert np.isin(predictions, example.source_labels).sum() == N_ROWS
    except NotApplicableError as refusal:
        assert "GB" in str(refusal)  # noqa: PT017 (either outcome is allowed)
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 1e9
