import re
from pathlib import Path

from cujo_service.scan.analysis import rules


def test_every_rule_has_a_heading_in_the_manual_and_no_other_does():
    # obstacles.py makes no findings, and its hyphenated words are the gateway's.
    files = [path for path in Path(rules.__file__).parent.glob("*.py") if path.name != "obstacles.py"]
    code = "".join(path.read_text() for path in files)
    manual = (Path(__file__).parents[4] / "docs" / "rules.md").read_text()
    assert set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', code)) == set(re.findall(r"^### (.+)", manual, re.MULTILINE))
