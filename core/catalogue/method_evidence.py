"""Where a reader can check each built-in method's fidelity: in the manual, and in a test."""

from dataclasses import replace

from viewshift.catalogue import MethodInfo

_FIGURES = "regression/test_published.py::test_"

# fmt: off
_SECTIONS = {
    "index.md#controls-and-groups": (
        "majority", "source-nn", "source-cosine", "source-linear", "source-trees", "persistence",
    ),
    "subspace-baselines.md#departures-from-the-papers": (
        "tca", "gfk", "gfk-pls", "tjm", "msda", "sgf", "dasa", "arrls", "jda", "coral", "linear-ot",
        "meda", "spl", "cmms",
    ),
    **{f"iterative-baselines.md#{name}": (name,)
       for name in ("consensus-svm", "ltsl", "guma", "tsc", "mtrick", "gtl", "imt")},
    "iterative-baselines.md#dismute-style": ("dismute",),
    "multi-view-baselines.md#floral-floral": ("floral", "target-only"),
    "multi-view-baselines.md#car-car": ("car",),
    "multi-view-baselines.md#fine-tuning-fine-tune": ("fine-tune",),
    "deep-baselines.md#the-losses": ("dann", "cdan", "deep-coral", "dsan", "mcc", "shot"),
    **{f"weighting-baselines.md#{name}": (name,)
       for name in ("importance", "kmm", "ot", "em-prior", "bbse", "self-training", "tradaboost")},
    "dlrc.md#departures-from-the-paper": ("dlrc",),
    "dlrc.md#dlrc-plus": ("dlrc-plus",),
    "mvt-dae.md#mvt-dae-plus": ("mvt-dae-plus",),
    "mvt-dae.md#departures-from-the-paper": ("mvt-dae", "mvt-dae-literal"),
    "auto.md": ("auto",),
}

# Any other method's is the file named after its module, under tests/baselines.
_TESTS = {
    f"{_FIGURES}long_2014_table_3_within_one_target_sample": ("source-nn", "tca", "tjm"),
    f"{_FIGURES}gfk_on_caltech_to_amazon": ("gfk",),
    f"{_FIGURES}means_on_office_caltech_full": ("jda", "meda"),
    "baselines/test_plain_controls.py": ("majority", "source-cosine", "source-trees"),
    "baselines/test_source_controls.py": ("source-linear",),
    "datasets/urban/test_samples.py::test_persistence_in_beijing": ("persistence",),
    "baselines/test_floral.py": ("target-only",),
    "baselines/test_deep.py": ("dann", "cdan", "deep-coral", "dsan", "mcc", "shot"),
    "baselines/test_reweighting.py": ("importance", "kmm"),
    "baselines/test_label_shift.py": ("em-prior", "bbse"),
    "algorithms/dlrc/test_estimator.py": ("dlrc",),
    "algorithms/dlrc/test_plus.py": ("dlrc-plus",),
    "algorithms/mvt_dae/test_estimator.py": ("mvt-dae", "mvt-dae-literal"),
    "algorithms/mvt_dae/test_plus.py": ("mvt-dae-plus",),
    "algorithms/test_auto.py": ("auto",),
}
# fmt: on


def with_evidence(method: MethodInfo) -> MethodInfo:
    module = (method.location or "").partition(":")[0].rpartition(".")[2]
    return replace(
        method,
        manual=_place_of(method.name, _SECTIONS),
        test=_place_of(method.name, _TESTS) or f"baselines/test_{module}.py",
    )


def _place_of(name: str, places: dict[str, tuple[str, ...]]) -> str:
    return next((place for place, names in places.items() if name in names), "")
