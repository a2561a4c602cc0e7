"""Amazon reviews of four kinds of product, from their text. The label is sentiment."""

from functools import cache
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from viewshift.datasets.cache import Arrays, cached_arrays, stored_features
from viewshift.datasets.fetch import fetch_listed, listed_files
from viewshift.datasets.pretrained import MAX_TOKENS, SENTENCE_ENCODER, encode_sentences
from viewshift.tasks import Domain
from viewshift.types import Floats, Matrix

STORED_FEATURES = "amazon_review_text/features.npz"
PRODUCTS = ("books", "dvd", "electronics", "kitchen")
SENTIMENTS = ("negative", "positive")
_REVIEWS_PER_FILE = 1000
_REVIEWS_PER_PRODUCT = len(SENTIMENTS) * _REVIEWS_PER_FILE
_COUNTING = {"ngram_range": (1, 2), "min_df": 2}


@cache
def load_amazon_text(domain: str) -> Domain:
    """Counts of words and word pairs, from which a task picks its own, and the encoder's view."""
    start = PRODUCTS.index(domain) * _REVIEWS_PER_PRODUCT
    views = {
        "words": _term_counts()[start : start + _REVIEWS_PER_PRODUCT],
        SENTENCE_ENCODER.view: sentence_features(domain),
    }
    return Domain(domain, views, np.repeat(SENTIMENTS, _REVIEWS_PER_FILE))


def read_reviews(domain: str) -> list[str]:
    """The negative reviews, then the positive ones."""
    roots = (ElementTree.parse(fetch_listed(file)).getroot() for file in _files(domain))
    return ["".join(review.itertext()) for root in roots for review in root]


def _files(*domains: str) -> list[str]:
    return [f"amazon_review_text/{d}/{label}.parsed" for d in domains for label in SENTIMENTS]


def _checksums(*domains: str) -> list[str]:
    return [listed_files()[file].sha256 for file in _files(*domains)]


@cache
def _term_counts() -> Matrix:
    def count() -> Arrays:
        reviews = [review for product in PRODUCTS for review in read_reviews(product)]
        counts = CountVectorizer(**_COUNTING).fit_transform(reviews).sorted_indices()
        return {part: getattr(counts, part) for part in ("data", "indices", "indptr")}

    key = (_checksums(*PRODUCTS), _COUNTING, version("scikit-learn"))
    parts = cached_arrays("amazon-terms", key, count)
    return sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), dtype=np.float64)


def sentence_features(domain: str) -> Floats:
    """The stored features if they are here, and otherwise the encoder's, which are cached."""

    def encode() -> Arrays:
        return {"features": encode_sentences(read_reviews(domain))}

    def fits(stored: Arrays) -> bool:
        return len(stored.get(domain, [])) == _REVIEWS_PER_PRODUCT

    if stored := stored_features(STORED_FEATURES, "reviews", fits):
        return stored[domain].astype(np.float32)
    key = (_checksums(domain), SENTENCE_ENCODER.version(), MAX_TOKENS)
    return cached_arrays("amazon-sentences", key, encode)["features"]
