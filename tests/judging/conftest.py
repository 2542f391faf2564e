import pytest

from tests.support.refunds import ASKING, JUDGE


@pytest.fixture(autouse=True)
def judges(isolated, tmp_path, tmp_path_factory, monkeypatch):
    """Writes judge.bj and asking/judge.bj. These tests share their compiled forms, which saves most of their time."""
    (tmp_path / "judge.bj").write_text(JUDGE)
    (tmp_path / "asking").mkdir()
    (tmp_path / "asking/judge.bj").write_text(ASKING)
    shared = tmp_path_factory.getbasetemp() / "compiled"
    shared.mkdir(exist_ok=True)
    cache = tmp_path_factory.mktemp("cache")
    (cache / "judges").symlink_to(shared)
    monkeypatch.setenv("BJC_CACHE_DIR", str(cache))
    monkeypatch.chdir(tmp_path)
