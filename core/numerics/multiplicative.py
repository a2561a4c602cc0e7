"""The update that keeps the factors of a non-negative factorisation non-negative."""

import numpy as np

from viewshift.types import Floats

# Entries decay geometrically. Below this they are set to 0, before they turn subnormal and slow.
NEGLIGIBLE = 1e-100


def multiplicative_step(factor: Floats, gain: Floats, loss: Floats) -> Floats:
    """factor .* sqrt(gain ./ loss), for a gradient of loss - gain. A zero loss gives 0."""
    updated = gain / np.where(loss > NEGLIGIBLE, loss, np.inf)
    np.sqrt(updated, out=updated)
    updated *= factor
    updated[updated < NEGLIGIBLE] = 0
    return updated
