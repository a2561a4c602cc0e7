"""The methods that lose to always naming the commonest class, and where the manual says why."""

_PAGE = "methods/shortfalls.md"

# The suite (None for any), the section, and the methods.
EXPLAINED = [
    (None, f"{_PAGE}#Under the commonest class", ["mvt-dae-literal"]),
    (
        "msrc-voc",
        f"{_PAGE}#On `msrc-voc`",
        [
            *("source-nn", "source-cosine", "tca", "jda", "ltsl", "guma", "imt", "dlrc"),
            *("deep-coral", "shot", "ot"),
        ],
    ),
    (
        "urban-nearby",
        f"{_PAGE}#On air quality",
        [
            *("source-nn", "gfk", "dasa", "msda", "guma", "imt", "dlrc", "dlrc-plus", "tca", "tjm"),
            *("jda", "spl", "cmms", "gtl", "mtrick", "source-cosine", "gfk-pls"),
        ],
    ),
]


def cause_of(suite, method):
    links = (link for on, link, methods in EXPLAINED if on in (None, suite) and method in methods)
    return next(links, None)
