"""How each built-in suite is scaled."""

from viewshift.catalogue import Rule, Scaling

UNSCALED = Scaling("none")
UNIT_ROWS = Scaling("none", unit_rows=True)
Z_SCORES = Scaling("per-domain")
UNIT_Z_SCORES = Scaling("per-domain", unit_rows=True)
# For tables, as for a user's own: a difference in level may be a difference in the labels.
BY_SOURCE = Scaling("source")
# The pollutants' level is the label, so both cities must share one scale for it.
_AIR_QUALITY = {"pollutants": BY_SOURCE, "weather": Z_SCORES, "forecast": Z_SCORES}

RULES: dict[str, Rule] = {
    "digits-offline": UNIT_ROWS,
    "office-caltech": Z_SCORES,
    "office-caltech-full": Z_SCORES,
    # Without unit rows, 800 z-scores would outweigh the other view some 28 times in length.
    "office-caltech-views": {"surf": UNIT_Z_SCORES, "inception-resnet": UNIT_ROWS},
    "usps-mnist": UNIT_ROWS,
    "msrc-voc": UNIT_Z_SCORES,
    "reuters": UNIT_ROWS,
    "corel": UNIT_Z_SCORES,
    "urban-cities": _AIR_QUALITY,
    "urban": _AIR_QUALITY,
    "urban-nearby": _AIR_QUALITY,
    "office31": UNIT_Z_SCORES,
    "amazon-reviews": Z_SCORES,
    "amazon-text": {"words": Scaling("none", terms=5000), "sentences": UNIT_ROWS},
    "newsgroups": UNIT_ROWS,
    "mushroom": UNSCALED,
    "phishing": UNSCALED,
    "adult": Scaling("source", numbers=range(5)),
    "wine": BY_SOURCE,
    "heart": BY_SOURCE,
    "gas-drift": BY_SOURCE,
    "weight-lifting": BY_SOURCE,
    # Each person has another phone, whose magnetometer and microphone have levels of their own.
    "extrasensory": Z_SCORES,
}
