"""Amazon reviews of four kinds of product, as the shares of 400 terms. The label is sentiment."""

from functools import cache

from viewshift.datasets.matlab import as_labels, read_variables
from viewshift.tasks import Domain


@cache
def load_amazon_reviews(domain: str) -> Domain:
    """The reviews of one product: "books", "dvd", "electronics" or "kitchen"."""
    stem = "elec" if domain == "electronics" else domain
    shares, labels = read_variables(f"amazon_review_400/{stem}_400.mat", "fts", "labels")
    return Domain(domain, {"words": shares}, as_labels(labels))
