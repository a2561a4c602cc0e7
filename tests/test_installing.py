"""What is installed, from where, and what errors advise."""

import os
import runpy
import shutil
import subprocess
import sys
import threading
import tomllib
import venv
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


SCRIPT = runpy.run_path(ROOT / ".ci/install.py")
PINNED = SCRIPT["TORCH"].partition("==")[2]


def write_wheel(folder, version):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,")


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    """PyPI and PyTorch's index on loopback, each with the pinned version and a newer one."""
    for version in (PINNED, "99.0"):
        write_wheel(tmp_path / "pypi/torch", version)
        write_wheel(tmp_path / "cpu/torch", f"{version}+cpu")
        write_wheel(tmp_path / "cu130/torch", f"{version}+cu130")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    for name in ("PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL", "PIP_CONSTRAINT", "VIEWSHIFT_TORCH"):
        monkeypatch.delenv(name, raising=False)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/pypi")
        monkeypatch.setenv("VIEWSHIFT_TORCH_INDEX", f"{address}/cpu")
        threading.Thread(target=server.serve_forever).start()
        yield address
        server.shutdown()


@pytest.mark.slow
def test_a_build_of_torch_is_fetched_once(indexes, tmp_path, monkeypatch):
    fetch = partial(SCRIPT["fetch_torch"], PINNED, "cu130")
    monkeypatch.setenv("VIEWSHIFT_TORCH_INDEX", f"{indexes}/cu130")
    wheel = fetch(tmp_path / "wheels")
    assert wheel.name.startswith(f"torch-{PINNED}+cu130")
    shutil.rmtree(tmp_path / "cu130")
    assert fetch(tmp_path / "wheels") == wheel
    assert fetch(tmp_path / "elsewhere") is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="PyPI's build has CUDA only on Linux")
def test_an_environment_gets_the_build_that_was_asked_for(indexes, tmp_path, monkeypatch):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / ".ci", clone / ".ci")
    shutil.copy(ROOT / "constraints.txt", clone)
    venv.create(clone / "env", with_pip=True)

    def after_installing(build, *arguments):
        monkeypatch.setenv("VIEWSHIFT_TORCH", build)
        python = partial(subprocess.check_output, cwd=clone, text=True)
        python(["env/bin/python", "-I", ".ci/install.py", *arguments, "torch"])
        version = "from importlib.metadata import version; print(version('torch'))"
        return python(["env/bin/python", "-I", "-c", version]).strip()

    assert after_installing("") == "99.0+cpu"
    assert after_installing("", "-c", "constraints.txt") == f"{PINNED}+cpu"
    assert after_installing("cuda") == PINNED
    assert after_installing("", "-c", "constraints.txt") == PINNED
    assert after_installing("cpu") == f"{PINNED}+cpu"
