"""The accuracy that `Auto` expects of itself, and probabilities that agree with it."""

import numpy as np
from scipy import optimize

from viewshift.algorithms.auto.blend import WIDE, Opinion, SourceBlend
from viewshift.algorithms.auto.known_labels import LabelCorrection
from viewshift.trust import ExpectedAccuracy, accuracy_from_checks, sharpened
from viewshift.types import Floats

# All in log-odds. A mean of calibrated models is a little less sure than it has a right to be.
MODESTY = 0.1
# The optimism for each unit by which the models disagree more than on the source.
DISAGREEMENT_COST = 4.5
# The doubt with no shift, and what is added to it, up to a limit, for the root of the misfit.
LEAST_DOUBT, MISFIT_COST, MOST_MISFIT_DOUBT = 0.18, 0.6, 0.14
# Among many columns the misfit is small even when the shift is harmful.
WIDE_DOUBT = 0.17
# The more rows get one class, the more the accuracy hangs on that class's unknown share.
LOPSIDED_COST = 1.2
# Leaving out a suggested row leaves its whole group without a label, so checks on this many rows
# say least about the model that has them all, and their slack is the doubt itself.
SPARSEST_CHECKS = 20


def expect(
    rows: Floats, opinion: Opinion, blend: SourceBlend, correction: LabelCorrection | None
) -> ExpectedAccuracy:
    """The accuracy of `opinion` on these target rows."""
    excess = max(0.0, float(opinion.disagreement.mean()) - blend.source_disagreement_)
    optimism = DISAGREEMENT_COST * excess - MODESTY

    shares = opinion.probabilities.mean(axis=0)
    doubt = LEAST_DOUBT + min(MOST_MISFIT_DOUBT, MISFIT_COST * blend.survey_.misfit(rows) ** 0.5)
    doubt += LOPSIDED_COST * (shares.max() - shares.mean()) + WIDE_DOUBT * (rows.shape[1] >= WIDE)

    checked, right = np.zeros(0), np.zeros(0, dtype=bool)
    if correction is not None:
        checked, right = correction.checked_, correction.right_
    ratio = len(right) / SPARSEST_CHECKS
    slack = doubt * (ratio if ratio < 1 else ratio**-0.5)
    confidence = opinion.probabilities.max(axis=1)
    return accuracy_from_checks(confidence, checked, right, optimism, doubt, slack)


def sharpness_for(probabilities: Floats, accuracy: float) -> float:
    """The power of the probabilities at which their mean confidence is nearest to `accuracy`."""

    def gap(sharpness: float) -> float:
        return abs(float(sharpened(probabilities, sharpness).max(axis=1).mean()) - accuracy)

    return float(optimize.minimize_scalar(gap, bounds=(0.1, 3), method="bounded").x)
