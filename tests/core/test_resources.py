import pytest

from viewshift.errors import InputError, NotApplicableError
from viewshift.resources import MEMORY_VARIABLE, require_memory, torch_device


def test_memory_is_refused_only_past_the_limit(monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, "0.8")
    require_memory("X", 1e8)
    with pytest.raises(NotApplicableError, match=r"X needs about 1\.6 GB.*Use a sample"):
        require_memory("X", 2e8)
    monkeypatch.setenv(MEMORY_VARIABLE, "lots")
    with pytest.raises(InputError, match="must be a number"):
        require_memory("X", 1)


def test_an_absent_device_is_refused():
    assert torch_device("cpu").type == "cpu"
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        torch_device("cuda:99")
