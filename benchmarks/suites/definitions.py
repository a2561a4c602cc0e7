"""Each suite's name, tasks and options. Its rows come from a function that is imported on use."""

from collections.abc import Mapping
from itertools import combinations, pairwise, product
from typing import Any

from viewshift.benchmarks.suites.built_in import ALL_ROWS, BuiltIn
from viewshift.benchmarks.suites.settings import SETTINGS
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import DataKind, SuiteInfo


def _info(name: str, **facts: Any) -> SuiteInfo:
    return SuiteInfo(name, settings=SETTINGS.get(name, ()), **facts)


def _suite(
    name: str, maker: str, options: Mapping[str, Any] | None = None, no_rest: str = "", **facts: Any
) -> Suite:
    return BuiltIn(_info(name, **facts), options or {}, maker, no_rest=no_rest).suite()


def _loaded(
    name: str,
    description: str,
    tasks: tuple[str, ...],
    options: Mapping[str, Any],
    kind: DataKind,
    shift: str,
    dataset: str = "",
    **facts: Any,
) -> Suite:
    """A suite that needs no code but its loader, which is named after it."""
    module = name.replace("-", "_")
    info = _info(
        name,
        description=description,
        tasks=tasks,
        dataset=dataset or name,
        seed_draws=None,
        kind=kind,
        shift=shift,
    )
    return BuiltIn(info, options, loader=f"{module}:load_{module}", **facts).suite()


def _pairs(sources: str, targets: str) -> tuple[str, ...]:
    return tuple(f"{s}->{t}" for s in sources.split() for t in targets.split() if s != t)


def _city_tasks(**targets_by_source: str) -> tuple[str, ...]:
    return tuple(
        f"{pair}@{hours}h"
        for source, targets in targets_by_source.items()
        for hours in (1, 4, 8, 12, 16, 20, 24, 48)
        for pair in _pairs(source, targets)
    )


def _every_pair(domains: str) -> tuple[str, ...]:
    return _pairs(domains, domains)


def _newsgroup_tasks(halves: str) -> tuple[str, ...]:
    """Two categories are the classes. Half of each one's subgroups are the source."""
    splits = [(half, "".join(sorted(set("1234") - set(half)))) for half in halves.split()]
    return tuple(
        f"{a}{a_source}+{b}{b_source}->{a}{a_target}+{b}{b_target}"
        for a, b in combinations(("comp", "rec", "sci", "talk"), 2)
        for (a_source, a_target), (b_source, b_target) in product(splits, repeat=2)
    )


def _drift_tasks(*numbers: int) -> tuple[str, ...]:
    first, *later = (f"batch{number}" for number in numbers)
    pairs = [*product([first], later), *pairwise(later)]
    return tuple(f"{source}->{target}" for source, target in pairs)


_AIR_QUALITY: dict[str, Any] = {
    "dataset": "urban-air",
    "kind": DataKind.FORECASTS,
    "shift": "another city",
    "paper_methods": ("floral", "consensus-svm", "mvt-dae"),
    "controls": ("persistence",),
}
_TABLE_2_TASKS = _city_tasks(
    Shenzhen="Beijing Guangzhou Tianjin",
    Beijing="Shenzhen Guangzhou Tianjin",
    Tianjin="Beijing Guangzhou Shenzhen",
)
_ROW_COUNTS = {"source_rows": 500, "target_rows": 1000}
_ROW_COUNTS_DRAW = "{source_rows:,} source and {target_rows:,} target rows"
_DLRC_FIGURE_2 = ("tsc", "tca", "gfk", "tjm", "dlrc")

_WITH_OWN_DRAWS = (
    _suite(
        "digits-offline",
        "papers:digits_offline",
        _ROW_COUNTS,
        description="MNIST and OptDigits in three views; needs no download",
        tasks=("MNIST->OptDigits", "OptDigits->MNIST"),
        dataset="digits-offline",
        kind=DataKind.IMAGES,
        shift="another collection",
        seed_draws=_ROW_COUNTS_DRAW,
    ),
    _suite(
        "office-caltech",
        "papers:office_caltech",
        {"rows_per_class": 20},
        description="Office+Caltech SURF features, with a small sample of the source",
        tasks=_pairs("C A W", "A C W D"),
        dataset="office-caltech",
        kind=DataKind.IMAGES,
        shift="camera and setting",
        seed_draws="{rows_per_class} source rows per class",
        mirrors="DLRC Table 1",
        paper_methods=(
            *("sgf", "ltsl", "gfk", "gfk-pls", "tjm"),
            *("dasa", "tca", "msda", "guma", "dlrc"),
        ),
    ),
    _suite(
        "office-caltech-full",
        "papers:office_caltech_full",
        description="Office+Caltech SURF features, with every source row",
        tasks=_pairs("C A W D", "C A W D"),
        dataset="office-caltech",
        kind=DataKind.IMAGES,
        shift="camera and setting",
        seed_draws=None,
        mirrors="the TJM, JDA and MEDA papers",
        paper_methods=("tca", "gfk", "jda", "tjm", "coral", "arrls", "meda"),
    ),
    _suite(
        "office-caltech-views",
        "papers:office_caltech_views",
        {"rows_per_class": 20, "dslr_rows_per_class": 8},
        description="Office+Caltech in two views, SURF and Inception-ResNet",
        tasks=_pairs("C A W D", "C A W D"),
        dataset="office-caltech",
        kind=DataKind.IMAGES,
        shift="camera and setting",
        seed_draws="{rows_per_class} source rows per class ({dslr_rows_per_class} for D)",
    ),
    _suite(
        "usps-mnist",
        "papers:usps_mnist",
        description="USPS and MNIST digits, 16 x 16 pixels",
        tasks=("USPS->MNIST", "MNIST->USPS"),
        dataset="usps-mnist",
        kind=DataKind.IMAGES,
        shift="another collection",
        seed_draws=None,
        mirrors="DLRC Figure 2",
        paper_methods=_DLRC_FIGURE_2,
    ),
    _suite(
        "msrc-voc",
        "papers:msrc_voc",
        description="MSRC and VOC2007 photographs, as 240 visual words",
        tasks=("MSRC->VOC", "VOC->MSRC"),
        dataset="msrc-voc",
        kind=DataKind.IMAGES,
        shift="another collection",
        seed_draws=None,
        mirrors="DLRC Figure 2",
        paper_methods=_DLRC_FIGURE_2,
    ),
    _suite(
        "reuters",
        "papers:reuters",
        no_rest="each pair of categories has its own classes and words",
        description="Reuters-21578 news stories, as sparse word weights",
        tasks=(
            *("orgs->people", "orgs->places", "people->places"),
            *("people->orgs", "places->orgs", "places->people"),
        ),
        dataset="reuters",
        kind=DataKind.TEXT,
        shift="other subclasses",
        seed_draws=None,
        mirrors="DLRC Figure 3",
        paper_methods=("tca", "mtrick", "gtl", "gfk", "arrls", "dlrc"),
    ),
    _suite(
        "corel",
        "papers:corel",
        {"source_share": 0.8, "backbones": "resnet18,resnet50,dinov2"},
        description="Corel photographs of people, animals and transport, in three views",
        tasks=("D1->D2", "D1->D3", "D2->D3", "D2->D1", "D3->D1", "D3->D2"),
        dataset="corel",
        kind=DataKind.IMAGES,
        shift="other subclasses",
        seed_draws="{source_share:.0%} of each source class",
        mirrors="MVT-DAE Tables 1 and 3",
        paper_methods=("fine-tune", "dismute", "imt", "car", "mvt-dae"),
    ),
    _suite(
        "urban-cities",
        "air_quality:urban_cities",
        _ROW_COUNTS,
        description="PM2.5 levels hours ahead in the MVT-DAE paper's four cities, one station each",
        tasks=_TABLE_2_TASKS,
        seed_draws=_ROW_COUNTS_DRAW,
        mirrors="MVT-DAE Table 2",
        **_AIR_QUALITY,
    ),
    _suite(
        "urban",
        "air_quality:urban",
        _ROW_COUNTS,
        description="PM2.5 levels hours ahead in the MVT-DAE paper's four cities, in three views",
        tasks=_TABLE_2_TASKS,
        seed_draws=_ROW_COUNTS_DRAW,
        mirrors="MVT-DAE Table 2",
        **_AIR_QUALITY,
    ),
    _suite(
        "urban-nearby",
        "air_quality:urban_nearby",
        _ROW_COUNTS,
        description="PM2.5 levels hours ahead in Beijing and three cities that are not the paper's",
        tasks=_city_tasks(
            Huizhou="Beijing Foshan Qinhuangdao",
            Beijing="Huizhou Foshan Qinhuangdao",
            Qinhuangdao="Beijing Foshan Huizhou",
        ),
        seed_draws=_ROW_COUNTS_DRAW,
        mirrors="the layout of MVT-DAE Table 2",
        **_AIR_QUALITY,
    ),
)

_WHOLE = {"source_rows": ALL_ROWS, "target_rows": ALL_ROWS}
_TABLE = {"source_rows": 1000, "target_rows": 1000, "scale": "source"}
_PRODUCT_PAIRS = _every_pair("books dvd electronics kitchen")

_LOADED = (
    _loaded(
        "office31",
        "Office-31 photographs, as the features of a frozen ResNet-50",
        _every_pair("amazon dslr webcam"),
        _WHOLE | {"backbones": "resnet50"},
        note="from a frozen network, so not comparable with figures from fine-tuned ones",
        kind=DataKind.IMAGES,
        shift="camera and setting",
    ),
    _loaded(
        "amazon-reviews",
        "Sentiment in reviews of four kinds of product, as 400 terms",
        _PRODUCT_PAIRS,
        _WHOLE,
        kind=DataKind.TEXT,
        shift="another product",
    ),
    _loaded(
        "amazon-text",
        "Sentiment in the same products' reviews, in two views: TF-IDF and a sentence encoder",
        _PRODUCT_PAIRS,
        _WHOLE,
        dataset="amazon-reviews",
        note="from a sentence encoder that may have met such reviews in its training",
        kind=DataKind.TEXT,
        shift="another product",
    ),
    _loaded(
        "newsgroups",
        "20 Newsgroups: two categories across their subgroups, as sparse word weights",
        _newsgroup_tasks("12"),
        _WHOLE | {"splits": "first"},
        every_split=_newsgroup_tasks("12 13 14 23 24 34"),
        no_rest="each pair of categories has its own classes",
        kind=DataKind.TEXT,
        shift="other subclasses",
    ),
    _loaded(
        "mushroom",
        "Edible or poisonous mushrooms, across the shape of the stalk",
        _every_pair("enlarging tapering"),
        _TABLE | {"scale": "none"},
        kind=DataKind.TABLES,
        shift="split by one feature",
    ),
    _loaded(
        "phishing",
        "Phishing websites, across named and IP addresses, in four views",
        _every_pair("named ip"),
        _TABLE | {"scale": "none"},
        kind=DataKind.TABLES,
        shift="split by one feature",
    ),
    _loaded(
        "adult",
        "Income in the US census, across sex and across native country",
        _every_pair("men women") + _every_pair("US abroad"),
        _TABLE,
        no_rest="its domains by sex and by country share their rows",
        kind=DataKind.TABLES,
        shift="another population",
    ),
    _loaded(
        "wine",
        "Wine quality, across red and white",
        _every_pair("white red"),
        _TABLE,
        kind=DataKind.TABLES,
        shift="another population",
    ),
    _loaded(
        "heart",
        "Heart disease across four hospitals, with gaps",
        _every_pair("Cleveland Hungary Switzerland VA"),
        _TABLE | _WHOLE,
        kind=DataKind.TABLES,
        shift="another hospital",
    ),
    _loaded(
        "gas-drift",
        "Six gases, across the months in which the sensors drift, in three views",
        _drift_tasks(1, 2, 3, 4, 5, 6, 8, 9),
        _TABLE,
        note="without batches 7 and 10, so not comparable with published means",
        kind=DataKind.SENSORS,
        shift="drift over months",
    ),
    _loaded(
        "weight-lifting",
        "Faults in a dumbbell curl, from five people to a sixth, in four views",
        _every_pair("adelmo carlitos charles eurico jeremy pedro"),
        _TABLE | {"sources": "rest"},
        kind=DataKind.SENSORS,
        shift="another person",
    ),
    _loaded(
        "extrasensory",
        "Postures in daily life, from seven people to an eighth, in five views that go missing",
        _every_pair(" ".join(f"person{number}" for number in range(1, 9))),
        _TABLE | {"sources": "rest", "scale": "per-domain"},
        kind=DataKind.SENSORS,
        shift="another person",
    ),
)

SUITES: dict[str, Suite] = {suite.info.name: suite for suite in (*_WITH_OWN_DRAWS, *_LOADED)}
PAPER_SUITES = ("office-caltech", "usps-mnist", "msrc-voc", "reuters", "corel", "urban-cities")
"""The two papers' own suites, which `viewshift reproduce` runs when it is given none."""
