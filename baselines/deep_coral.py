"""Deep CORAL: correlation alignment as a network's loss."""

from scipy.stats import loguniform
from torch import Tensor

from viewshift.baselines.deep import TRAINING_SPACE, JointClassifier, Penalty
from viewshift.baselines.deep_network import Bottleneck


class DeepCORAL(JointClassifier):
    """A network trained to give its class scores the same covariance in both domains.

    Its other parameters are those of `DANN`.

    Parameters
    ----------
    weight : float, default=1.0
        The weight of the gap between the covariances. With 0, only the source's loss counts.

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
    Sun and Saenko, "Deep CORAL: correlation alignment for deep domain adaptation", ECCV
    Workshops 2016.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import DeepCORAL
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=0.3, noise=0.3)
    >>> model = DeepCORAL(n_units=32, max_iter=20, random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    """

    search_space = {"weight": loguniform(0.1, 30), **TRAINING_SPACE}

    def _penalty(self, network: Bottleneck) -> Penalty:
        return Penalty(lambda batch: self.weight * coral_loss(*batch.logits.chunk(2)))


def coral_loss(source: Tensor, target: Tensor) -> Tensor:
    """|Cs - Ct|^2 / (4 d^2), for the covariances of two tables of d columns."""
    return (source.T.cov() - target.T.cov()).square().mean() / 4
