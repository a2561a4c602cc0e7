"""The papers' baselines, the source-only controls, and stronger methods published since."""

import lazy_loader

from viewshift.catalogue.methods import classes_in

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={**classes_in(__name__), "skada_adapter": ["SkadaAdapter"]}
)
