import re
from pathlib import Path

from cujo_service.scan.analysis import rules


def test_every_rule_has_a_heading_in_the_manual_and_no_other_does():
    code = "".join(path.read_text() for path in Path(rules.__file__).parent.glob("*.py"))
    manual = (Path(__file__).parents[4] / "docs" / "rules.md").read_text()
    assert set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', code)) == set(re.findall(r"^### (.+)", manual, re.MULTILINE))
