import sys

import pytest

from tests.benchmarks.experiments.project import write_project
from viewshift.benchmarks.planning.provenance import reread_sources


@pytest.fixture
def forget(monkeypatch):
    """Forget the project's modules and folders, as a new process would."""
    usual = list(sys.path)

    def forget():
        monkeypatch.setattr(sys, "path", list(usual))
        for name in ("mine", "mine_tools"):
            sys.modules.pop(name, None)
        reread_sources()

    forget()
    yield forget
    forget()


@pytest.fixture
def project(tmp_path, inline, forget):
    return write_project(tmp_path / "project")
