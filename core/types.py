"""Names for the array types that cross module boundaries."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]

# A dense array or a SciPy CSR array; SciPy ships no types for the latter.
Matrix: TypeAlias = Any
# What users pass as X: one matrix or data frame, or a list or dict of them, one per view.
ViewsLike: TypeAlias = Any

Side: TypeAlias = Literal["source", "target"]
