import pytest


@pytest.fixture(autouse=True)
def private_state(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("BJC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
