"""skada's estimators, under this project's contract."""

from collections.abc import Callable
from importlib.util import find_spec
from inspect import signature
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.utils.metadata_routing import get_routing_for_object

from viewshift.base import TransferClassifier
from viewshift.errors import InputError, install_advice, nearest_match
from viewshift.parameters import SEED
from viewshift.problem import Problem
from viewshift.types import Integers, Side
from viewshift.views import Views

DOMAINS = {"source": 1, "target": -2}
MASKED = -1


class SkadaAdapter(TransferClassifier):
    """A classifier or pipeline of the skada library, as a method of this project.

    skada gets fresh dense arrays with the views side by side, the source's rows first, labels coded
    from 0, and -1 for each target label. It needs the `skada` extra.

    Parameters
    ----------
    location : str
        A class or pipeline function, such as "skada:CORAL".
    random_state : int or None, default=None
        The seed of each part of the estimator that takes one.
    **settings : dict
        Its arguments (`reg`), or the parameters of its parts (`svc__C`).

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    estimator_ : estimator
        The fitted skada estimator.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import SkadaAdapter
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = SkadaAdapter("skada:LinearOTMapping", reg=1.0)
    >>> model.fit(X, y, X_target=X_target).score(X_target, y_target)  # doctest: +SKIP
    1.0
    """

    _parameter_constraints = {"location": [str], "random_state": SEED}

    def __init__(self, location: str, random_state: int | None = None, **settings: Any) -> None:
        self.location = location
        self.random_state = random_state
        self.settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the adapter's parameters and the settings for skada.

        Parameters
        ----------
        deep : bool, default=True
            Whether to add skada's defaults, as far as they are plain values.

        Returns
        -------
        dict
            The values by name.
        """
        own = {"location": self.location, "random_state": self.random_state, **self.settings}
        if not deep:
            return own
        parts = {name: value for name, value in self._build().get_params().items() if "__" in name}
        plain = {
            name: value
            for name, value in (self._arguments() | parts).items()
            if value is None or isinstance(value, int | float | str)
        }
        return plain | own

    def set_params(self, **params: Any) -> Self:
        known = self.get_params() | self._arguments()
        for name, value in params.items():
            if name not in known:
                hint = nearest_match(name, known)
                raise InputError(f"{self.location} has no parameter {name!r}. {hint}")
            if name in ("location", "random_state"):
                setattr(self, name, value)
            else:
                self.settings[name] = value
        return self

    def _fit(self, problem: Problem) -> None:
        sizes = [len(problem.source), len(problem.target)]
        X = np.vstack([problem.source.array, problem.target.array])
        y = np.concatenate([problem.labels, np.full(sizes[1], MASKED)])
        self.estimator_ = self._build()
        with _routing():
            self.estimator_.fit(X, y, sample_domain=np.repeat(list(DOMAINS.values()), sizes))

    def _predict(self, views: Views, domain: Side) -> Integers:
        options: dict[str, Any] = {"sample_domain": np.full(len(views), DOMAINS[domain])}
        if domain == "source":
            options["allow_source"] = True
        with _routing():
            if hasattr(self.estimator_, "steps"):
                taken = get_routing_for_object(self.estimator_).consumes("predict", list(options))
            else:
                taken = signature(self.estimator_.predict).parameters
            options = {name: value for name, value in options.items() if name in taken}
            return np.asarray(self.estimator_.predict(views.array.copy(), **options), dtype=np.intp)

    def _build(self) -> Any:
        arguments = {name: value for name, value in self.settings.items() if "__" not in name}
        nested = {name: value for name, value in self.settings.items() if "__" in name}
        with _routing():
            estimator = self._factory()(**arguments)
            seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
            return estimator.set_params(**dict.fromkeys(seeds, self.random_state) | nested)

    def _arguments(self) -> dict[str, Any]:
        parameters = signature(self._factory()).parameters.values()
        return {each.name: each.default for each in parameters if each.default is not each.empty}

    def _factory(self) -> Callable[..., Any]:
        if find_spec("skada") is None:
            raise InputError(f"{self.location} needs skada. {install_advice('skada')}")
        try:
            with _routing():
                factory: Callable[..., Any] = resolve_name(self.location)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"The method {self.location} cannot be loaded: {error}.") from None
        return factory


def _routing() -> Any:
    """skada needs this setting, and turns it on when imported; leaving the block restores it."""
    return config_context(enable_metadata_routing=True)
