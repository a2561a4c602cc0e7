"""The family of each method."""

PAPERS_METHODS = ("dlrc", "mvt-dae", "mvt-dae-literal")
HEADLINE_METHODS = ("dlrc", "mvt-dae", "auto")

# Of the methods that are neither controls nor given target labels.
FAMILIES = {
    "This project": ("auto", "dlrc-plus", "mvt-dae-plus"),
    "The two papers": PAPERS_METHODS,
    "Shared features": ("tca", "gfk", "gfk-pls", "sgf", "dasa", "tjm", "msda", "ltsl", "guma",
                        "tsc", "mtrick", "gtl", "dismute", "imt"),
    "Transport": ("coral", "linear-ot", "ot"),
    "Pseudo-labels": ("jda", "arrls", "meda", "spl", "cmms", "self-training", "consensus-svm"),
    "Deep": ("dann", "cdan", "deep-coral", "dsan", "mcc", "shot", "car", "fine-tune"),
    "Reweighting": ("importance", "kmm"),
    "Label shift": ("em-prior", "bbse"),
}  # fmt: skip
