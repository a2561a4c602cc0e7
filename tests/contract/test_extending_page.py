import re
import sys
from importlib.metadata import EntryPoint

import pytest

from tests.manual import DOCS, text_of
from tests.synthetic import shifted_blobs
from viewshift.catalogue import registry

PAGE = text_of(DOCS / "guide/extending.md")
MODULE, CHECK = re.findall(r"```python\n(.*?)```", PAGE, flags=re.DOTALL)


@pytest.fixture(autouse=True)
def users_module(tmp_path, monkeypatch):
    (tmp_path / "my_methods.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("my_methods", None)
    registry.known_methods.cache_clear()


def test_the_example_passes_the_contract():
    exec(CHECK, {})


@pytest.mark.parametrize("name", ["my_methods:CentredMeans", "centred-means"])
def test_the_example_is_found_by_location_and_by_entry_point(name, monkeypatch):
    group, *point = re.search(r'entry-points\."(.*)"\]\n(.*) = "(.*)"', PAGE).groups()
    offered = {group: [EntryPoint(*point, group)]}
    monkeypatch.setattr(registry, "entry_points", lambda group: offered[group])
    registry.known_methods.cache_clear()
    Xs, ys, Xt, yt = shifted_blobs(shift=5)
    model = registry.build_estimator(registry.find_method(name)).fit(Xs, ys, X_target=Xt)
    assert model.score(Xt, yt) > 0.95
