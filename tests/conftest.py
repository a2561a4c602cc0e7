import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["VIEWSHIFT_OFFLINE"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_progress(monkeypatch):
    """What a test finds on standard error must not depend on the machine's speed."""
    monkeypatch.setattr("viewshift.datasets.progress.QUIET_SECONDS", 3600)


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("VIEWSHIFT_DATA"):
        pytest.skip("VIEWSHIFT_DATA is not set, so the benchmark files are not here")
    return Path(os.environ["VIEWSHIFT_DATA"])
