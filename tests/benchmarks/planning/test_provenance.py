import sys

import pytest

from viewshift.benchmarks.planning import provenance
from viewshift.benchmarks.planning.provenance import reread_sources, source_digest

FILES = {
    "mine/__init__.py": "",
    "mine/method.py": "import json\nimport beside_mine\nfrom . import steps\n",
    "mine/steps.py": "def step():\n    from mine.deep import x\n",
    "mine/deep.py": "x = 1\n",
    "mine/other.py": "y = 1\n",
    "beside_mine.py": "z = 1\n",
}


@pytest.mark.parametrize(
    ("edited", "text", "changes"),
    [
        ("mine/deep.py", "x = 2\n", True),
        ("beside_mine.py", "z = 2\n", True),
        ("mine/other.py", "y = 2\n", False),
        ("mine/deep.py", '"""Said."""\r\n\r\n# Why.\r\nx = (\r\n    1\r\n)\r\n"""More."""', False),
    ],
)
def test_a_methods_hash_follows_the_code_that_it_imports(
    tmp_path, monkeypatch, edited, text, changes
):
    def digest():
        reread_sources()
        return source_digest(["mine.method"])

    (tmp_path / "mine").mkdir()
    for name, contents in FILES.items():
        (tmp_path / name).write_text(contents)
    monkeypatch.syspath_prepend(tmp_path)
    before = digest()
    (tmp_path / edited).write_bytes(text.encode())
    after = digest()
    del sys.modules["mine"]
    assert (after != before) == changes


@pytest.mark.parametrize(
    ("edited", "changes"), [("viewshift.moved", False), ("viewshift.parameters", True)]
)
def test_forwarding_another_released_name_outdates_no_cell(monkeypatch, edited, changes):
    method, code = ["viewshift.baselines.deep"], provenance._code
    before = source_digest(method)
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "_code", lambda module: code(module) + "!" * (module == edited))
        reread_sources()
        after = source_digest(method)
    reread_sources()
    assert (after != before) == changes
