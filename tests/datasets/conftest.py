import pytest

from viewshift import progress


@pytest.fixture
def steps(monkeypatch):
    """Every step of progress that is begun."""
    begun = []

    class Recorded(progress.Step):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            begun.append(self)

    monkeypatch.setattr(progress, "Step", Recorded)
    return begun
