"""The supported Python interface, as its page shows it."""

import re
from pathlib import Path

import pytest

from cujo_service import api
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, make_repo
from tests.web import results

PAGE = (Path(__file__).parents[1] / "docs/python-api.md").read_text()


@pytest.mark.sandbox
def test_the_example_runs(tmp_path, monkeypatch, capsys):
    make_repo(tmp_path / "shop", UNITTEST_PROJECT, BROKEN_ROUNDING)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUJO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CUJO_SANDBOX", "bubblewrap")
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "Blocked: test-regression\ncritical test-regression tests/test_parcel.py\n"


def test_the_page_names_exactly_what_is_offered():
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)", first_cells)) == sorted(api.__all__)


def test_a_result_is_read_as_an_editor_saves_it_and_other_text_is_refused():
    text = "\ufeff" + results.blocked().model_dump_json(indent=2).replace("\n", "\r\n")
    assert api.read_result(text) == api.read_result(text.encode()) == results.blocked()
    with pytest.raises(api.CujoError, match="not the result of a scan: run_id"):
        api.read_result("{}")
    with pytest.raises(api.BrokenError, match="not a bundle"):
        api.verify_bundle(text[1:].encode())
