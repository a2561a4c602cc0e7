"""DSAN: the deep subdomain adaptation network."""

from dataclasses import dataclass

import torch
from scipy.stats import loguniform
from torch import Tensor
from torch.nn.functional import one_hot

from viewshift.baselines import deep
from viewshift.baselines.deep_network import Bottleneck, ramp

# Multiples of the mean squared distance between the batch's rows.
BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
TINY = 1e-12


@dataclass(eq=False, repr=False)
class DSAN(deep.JointClassifier):
    """A network trained to give each class's features the same distribution in both domains.

    The distance is the maximum mean discrepancy. A target row counts towards each class by its
    predicted probability.

    Its other parameters are those of `DANN`.

    Parameters
    ----------
    weight : float, default=0.5
        The distance's weight, reached gradually. With 0, only the source's loss counts.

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
    Zhu, Zhuang, Wang, Ke, Chen, Bian, Xiong and He, "Deep subdomain adaptation network for image
    classification", IEEE TNNLS 32(4), 2021.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import DSAN
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=0.3, noise=0.3)
    >>> model = DSAN(n_units=32, max_iter=20, random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    """

    search_space = {"weight": loguniform(0.03, 3), **deep.TRAINING_SPACE}

    weight: float = 0.5

    def _penalty(self, network: Bottleneck) -> deep.Penalty:
        def distance(batch: deep.DomainBatch) -> Tensor:
            probabilities = batch.logits.detach().chunk(2)[1].softmax(dim=1)
            gap = local_mmd(batch.features, batch.source_labels, probabilities)
            return self.weight * ramp(batch.progress) * gap

        return deep.Penalty(distance)


def local_mmd(features: Tensor, source_labels: Tensor, target_probabilities: Tensor) -> Tensor:
    """The mean over classes of v'K v, where v is a class's source weights and minus its target's.

    `features` holds the source's rows, then the target's. A class counts if it is some source row's
    label and some target row's likeliest.
    """
    n_classes = target_probabilities.shape[1]
    members = one_hot(source_labels, n_classes).to(features)
    predicted = one_hot(target_probabilities.argmax(dim=1), n_classes)
    shared = members.any(dim=0) & predicted.any(dim=0)
    source, target = members[:, shared], target_probabilities[:, shared]
    contrasts = torch.cat([source / source.sum(dim=0), -target / target.sum(dim=0)])
    return (contrasts * (_kernel(features) @ contrasts)).sum() / shared.sum().clamp(min=1)


def _kernel(features: Tensor) -> Tensor:
    lengths = features.square().sum(dim=1)
    squared = torch.addmm(lengths[:, None] + lengths, features, features.T, alpha=-2).relu()
    typical = squared.detach().sum() / (len(squared) * (len(squared) - 1)) + TINY
    rates = -1 / (typical * typical.new_tensor(BANDWIDTHS))
    return torch.exp(squared * rates[:, None, None]).sum(dim=0)
