from .auto.estimator import Auto as Auto
from .dlrc.estimator import DLRC as DLRC
from .dlrc.plus import DLRCPlus as DLRCPlus
from .mvt_dae.estimator import MVTDAE as MVTDAE
from .mvt_dae.plus import MVTDAEPlus as MVTDAEPlus
