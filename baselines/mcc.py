"""MCC: minimum class confusion."""

from scipy.stats import loguniform, uniform
from torch import Tensor

from viewshift.baselines import deep
from viewshift.baselines.deep_network import Bottleneck, certainty_weights
from viewshift.parameters import POSITIVE

TINY = 1e-12


class MCC(deep.JointClassifier):
    """A network trained so that no two classes share the probability of the same target rows.

    It aligns nothing. It favours confident predictions that use every class, so it suits a target
    that has all the source's classes.

    Its other parameters are those of `DANN`.

    Parameters
    ----------
    weight : float, default=1.0
        The weight of the confusion. With 0, only the source's loss counts.
    temperature : float, default=2.5
        Divides the class scores before the confusion is measured, to soften the probabilities.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    layers_ : dict of ndarray
        The weights of the hidden layer and of the classifier. The last row of each is its bias.
    history_ : list of dict
        The terms of the loss after each fifth of the steps.

    References
    ----------
    Jin, Wang, Long and Wang, "Minimum class confusion for versatile domain adaptation", ECCV 2020.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import MCC
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=0.3, noise=0.3)
    >>> model = MCC(n_units=32, max_iter=20, random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    """

    search_space = {
        "weight": loguniform(0.1, 3),
        "temperature": uniform(1, 4),
        **deep.TRAINING_SPACE,
    }
    _parameter_constraints = {**deep.DeepClassifier._parameter_constraints, "temperature": POSITIVE}

    # A dataclass would put the inherited parameters first.
    def __init__(
        self,
        weight: float = 1.0,
        temperature: float = 2.5,
        n_units: int = deep.N_UNITS,
        max_iter: int = deep.N_STEPS,
        batch_size: int = deep.BATCH_SIZE,
        learning_rate: float = deep.LEARNING_RATE,
        weight_decay: float = deep.WEIGHT_DECAY,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            weight, n_units, max_iter, batch_size, learning_rate, weight_decay, device, random_state
        )
        self.temperature = temperature

    def _penalty(self, network: Bottleneck) -> deep.Penalty:
        def confusion(batch: deep.DomainBatch) -> Tensor:
            return self.weight * class_confusion(batch.logits.chunk(2)[1] / self.temperature)

        return deep.Penalty(confusion)


def class_confusion(logits: Tensor) -> Tensor:
    """The mean share of a row of P'W P that lies off the diagonal; W weights the certain rows."""
    probabilities = logits.softmax(dim=1)
    confusion = (probabilities.T * certainty_weights(logits)) @ probabilities
    return 1 - (confusion.diagonal() / (confusion.sum(dim=1) + TINY)).mean()
