"""What is installed, from where, and what errors advise."""

import runpy
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.processes import ROOT
from viewshift.cli import main
from viewshift.errors import install_advice

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]


def test_every_package_is_in_the_wheel():
    found = {
        ".".join([name, *path.parent.relative_to(ROOT / folder).parts])
        for name, folder in FOLDERS.items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(PROJECT["tool"]["setuptools"]["packages"])


def test_the_citation_and_the_command_give_the_package_s_version(capsys):
    project = PROJECT["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out.split()[-1] == project["version"]


def test_no_advice_names_viewshift_as_a_package_on_an_index():
    assert 'pip install ".[images]"' in install_advice("images")
    files = [path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py")]
    files += [ROOT / "README.md", *ROOT.glob("docs/*/*.md")]
    assert not [path for path in files if "viewshift[" in path.read_text(encoding="utf-8")]


def test_every_dependency_has_a_lower_bound_to_test(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / ".ci")
    pins = runpy.run_path(ROOT / ".ci/lowest.py")["lowest_versions"](ROOT / "pyproject.toml")
    assert "pyarrow==17" in pins
    assert all(pin.count("==") == 1 and "," not in pin for pin in pins)


@pytest.mark.slow
def test_the_cpu_build_of_torch_is_fetched_once(tmp_path, monkeypatch):
    script = runpy.run_path(ROOT / ".ci/install.py")
    version = script["TORCH"].partition("==")[2] + "+cpu"
    (tmp_path / "torch").mkdir()
    with zipfile.ZipFile(tmp_path / f"torch/torch-{version}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    for name in ("PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as index:
        monkeypatch.setenv("VIEWSHIFT_TORCH_INDEX", f"http://127.0.0.1:{index.server_port}")
        threading.Thread(target=index.serve_forever).start()
        fetched = script["fetch_cpu_torch"](tmp_path / "wheels")
        index.shutdown()
    assert fetched
    assert script["fetch_cpu_torch"](tmp_path / "wheels")
    assert not script["fetch_cpu_torch"](tmp_path / "elsewhere")
