"""The studies behind the papers' other figures: which variants run on which tasks."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# The MVT-DAE paper's grids. Our losses are means, not sums, so beta also needs smaller values.
LOSS_WEIGHTS = (0.001, 0.01, 0.1, 0.2, 0.5, 0.8, 1.0, 2.0)
DICTIONARY_SIZES = (5, 10, 20, 50, 100, 200, 300, 600)
# The DLRC paper's text gives no grid; these are decades around its alpha = 10 and lambda = 1.
DLRC_WEIGHTS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)

COREL_PAIR = ("D1->D2", "D1->D3")
OFFICE_TRIO = ("C->D", "A->W", "W->C")
MISSING_VIEW_METHODS = ("source-linear", "fine-tune", "consensus-svm", "dismute", "mvt-dae")
COREL_TABLE_METHODS = ("source-linear", "fine-tune", "dismute", "imt", "car", "mvt-dae")
OFFICE_SELECTION_METHODS = ("source-linear", "tca", "gfk", "dasa", "meda")
COREL_SELECTION_METHODS = ("source-linear", "fine-tune", "dismute", "mvt-dae")
OTHER_RULES = ("transfer-cv", "importance", "source-cv", "oracle")


@dataclass(frozen=True)
class StudyVariant:
    """A method by name, with its changed parameters and its selection rule."""

    method: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    selection: str = ""


@dataclass(frozen=True)
class Part:
    """What a study runs on one suite."""

    suite: str
    variants: Sequence[StudyVariant]
    tasks: tuple[str, ...] = ()
    """Empty means all."""
    lost_views: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """The suite's options that it changes."""


def _vary(method: str, parameter: str, values: Iterable[Any]) -> list[StudyVariant]:
    return [StudyVariant(method, {parameter: value}) for value in values]


def _selected(methods: Iterable[str], by_every_rule: Container[str]) -> list[StudyVariant]:
    return [
        StudyVariant(method, selection=rule)
        for method in methods
        for rule in ("", "circular", *(OTHER_RULES if method in by_every_rule else ()))
    ]


# Variants that share stages stand together in one part, so that a worker meets them in a row.
_MVT_DAE_WEIGHTS = [
    *_vary("mvt-dae", "jmmd_weight", LOSS_WEIGHTS),
    *_vary("mvt-dae", "weight_decay", (1e-5, 1e-4, *LOSS_WEIGHTS)),
]
_DLRC_WEIGHTS = [
    *_vary("dlrc", "structure_weight", DLRC_WEIGHTS),
    *_vary("dlrc", "denoising_weight", DLRC_WEIGHTS),
]
_COREL_SELECTION = _selected(COREL_TABLE_METHODS, COREL_SELECTION_METHODS)
_OFFICE_SELECTION = _selected(OFFICE_SELECTION_METHODS, OFFICE_SELECTION_METHODS)
_QUICK_METHODS = (*OFFICE_SELECTION_METHODS, "coral")
_QUICK_SELECTION = _selected(_QUICK_METHODS, _QUICK_METHODS)
# The first task of each other data set that is quick to fit, so that none ranks the rules alone.
_FIRST_TASKS = {
    "digits-offline": "MNIST->OptDigits", "amazon-reviews": "books->dvd",
    "mushroom": "enlarging->tapering", "phishing": "named->ip", "adult": "men->women",
    "wine": "white->red", "heart": "Cleveland->Hungary", "gas-drift": "batch1->batch2",
    "weight-lifting": "rest->adelmo", "extrasensory": "rest->person1",
}  # fmt: skip
_FEW_ROWS = {"source_rows": 400, "target_rows": 400}
_SIZES = _vary("mvt-dae", "n_atoms", DICTIONARY_SIZES)
_CONVERGENCE = [StudyVariant("mvt-dae"), StudyVariant("floral")]

STUDIES: dict[str, list[Part]] = {
    "sensitivity": [
        Part("corel", _MVT_DAE_WEIGHTS, COREL_PAIR),
        Part("office-caltech", _DLRC_WEIGHTS, OFFICE_TRIO),
    ],
    "dictionary-size": [
        Part("corel", _SIZES, COREL_PAIR),
        Part("urban-cities", _SIZES, ("Shenzhen->Beijing@1h", "Shenzhen->Guangzhou@1h")),
    ],
    "convergence": [
        Part("urban-cities", _CONVERGENCE, ("Shenzhen->Guangzhou@1h",)),
        Part(
            "office-caltech",
            [StudyVariant("dlrc", {"n_layers": 1, "n_passes": 60, "tolerance": 0})],
            OFFICE_TRIO,
        ),
    ],
    "depth": [Part("office-caltech", _vary("dlrc", "n_layers", range(1, 9)))],
    "missing-views": [
        Part(
            "corel",
            [StudyVariant(method) for method in MISSING_VIEW_METHODS],
            ("D1->D2",),
            {"missing_share": tenths / 10, "views_lost": views_lost},
        )
        for views_lost in (1, 2)
        for tenths in range(10)
    ],
    "ablation": [
        Part(
            "corel",
            [
                StudyVariant("mvt-dae"),
                StudyVariant("mvt-dae", {"view_rank_weight": 0, "rank_weight": 0}),
                StudyVariant("mvt-dae", {"jmmd_weight": 0}),
                StudyVariant("mvt-dae-literal"),
            ],
        ),
        Part(
            "office-caltech",
            [
                StudyVariant("dlrc"),
                StudyVariant("dlrc", {"structure_weight": 0}),
                StudyVariant("dlrc", {"corruption": 0}),
            ],
        ),
    ],
    "selection": [
        Part("corel", _COREL_SELECTION),
        Part("office-caltech", _OFFICE_SELECTION),
        *(
            Part(suite, _QUICK_SELECTION, (task,), options=_FEW_ROWS)
            for suite, task in _FIRST_TASKS.items()
        ),
    ],
}
