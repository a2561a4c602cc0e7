from .dlrc.estimator import DLRC as DLRC
from .mvt_dae.estimator import MVTDAE as MVTDAE
