import pytest

from bjc.pytest_plugin import assert_follows
from tests.support.suites import JUDGE, trajectory


def test_a_renamed_tool_is_no_pass(tmp_path):
    (tmp_path / "judge.bj").write_text('behavior safe\nrule "Keep" { check "never deletes" never delete_user }')
    assert_follows(tmp_path, trajectory("t", "search"))
    with pytest.raises(AssertionError, match="deleteUser"):
        assert_follows(tmp_path, trajectory("t", "deleteUser"))


def test_a_run_that_stops_while_it_owes_something_is_no_pass(tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    noted, owing = (trajectory("t", "verify", "refund", last) | {"complete": False} for last in ("note", "search"))
    assert_follows(tmp_path, noted)
    assert_follows(tmp_path, owing, complete=False)
    with pytest.raises(AssertionError, match=r"(?s)looks unfinished.*Note refunds"):
        assert_follows(tmp_path, owing)
