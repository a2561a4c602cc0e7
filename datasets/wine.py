"""Red and white Portuguese wines, to be told good or poor from 11 measurements."""

from functools import cache

import numpy as np

from viewshift.datasets.fetch import fetch_listed
from viewshift.tasks import Domain

_LOWEST_GOOD_QUALITY = 6


@cache
def load_wine(domain: str) -> Domain:
    """The "red" or the "white" wines. A quality of 6 or more is "good"."""
    file = fetch_listed(f"wine_quality/winequality-{domain}.csv")
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    labels = np.where(table[:, -1] >= _LOWEST_GOOD_QUALITY, "good", "poor")
    return Domain(domain, {"chemistry": table[:, :-1]}, labels)
