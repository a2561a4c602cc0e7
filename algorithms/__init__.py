"""MVT-DAE, DLRC, and this project's own methods."""

import lazy_loader

from viewshift.catalogue.methods import classes_in

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=classes_in(__name__))
