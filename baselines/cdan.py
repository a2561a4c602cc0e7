"""CDAN: the conditional domain-adversarial network."""

from collections.abc import Callable

import torch
from scipy.stats import loguniform
from torch import Tensor

from viewshift.baselines import deep
from viewshift.baselines.dann import Adversary, reversed_features
from viewshift.baselines.deep_network import Bottleneck, certainty_weights
from viewshift.numerics.networks import to_tensor
from viewshift.parameters import FLAG

WIDEST_EXACT_MAP, RANDOM_MAP_WIDTH = 4096, 1024


class CDAN(deep.JointClassifier):
    """DANN whose adversary sees each feature times each predicted class probability.

    So the domains are aligned class by class, as far as the predictions are right.

    Its other parameters are those of `DANN`.

    Parameters
    ----------
    entropy_weighting : bool, default=False
        Whether rows with confident predictions count for more with the adversary (CDAN+E).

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
    Long, Cao, Wang and Jordan, "Conditional adversarial domain adaptation", NeurIPS 2018.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import CDAN
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=0.3, noise=0.3)
    >>> model = CDAN(n_units=32, max_iter=20, random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    """

    search_space = {
        "weight": loguniform(0.03, 3),
        "entropy_weighting": (False, True),
        **deep.TRAINING_SPACE,
    }
    _parameter_constraints = {
        **deep.DeepClassifier._parameter_constraints,
        "entropy_weighting": FLAG,
    }

    # A dataclass would put the inherited parameters first.
    def __init__(
        self,
        weight: float = 1.0,
        entropy_weighting: bool = False,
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
        self.entropy_weighting = entropy_weighting

    def _penalty(self, network: Bottleneck) -> deep.Penalty:
        joined, width = multilinear_map(network)
        adversary = Adversary(width, self.n_units, network)

        def domain_loss(batch: deep.DomainBatch) -> Tensor:
            features = reversed_features(batch, self.weight)
            losses = adversary.losses(joined(features, batch.logits.detach().softmax(dim=1)))
            if self.entropy_weighting:
                losses = losses * torch.cat([certainty_weights(z) for z in batch.logits.chunk(2)])
            return losses.mean()

        return deep.Penalty(domain_loss, adversary.parameters)


def multilinear_map(network: Bottleneck) -> tuple[Callable[[Tensor, Tensor], Tensor], int]:
    """Each row's outer product of features and probabilities, and its width.

    A wide one is replaced by (f Rf) * (g Rg) / sqrt(width), with Gaussian R, which has the same
    inner products on average.
    """
    n_units, n_classes = network.head.weights.shape
    if n_units * n_classes <= WIDEST_EXACT_MAP:
        return lambda f, g: (g[:, :, None] * f[:, None, :]).flatten(1), n_units * n_classes
    for_features, for_classes = (
        to_tensor(network.rng.standard_normal((height, RANDOM_MAP_WIDTH)), network.device)
        for height in (n_units, n_classes)
    )
    for_classes /= RANDOM_MAP_WIDTH**0.5
    return lambda f, g: (f @ for_features) * (g @ for_classes), RANDOM_MAP_WIDTH
