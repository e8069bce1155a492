import re
from pathlib import Path

from cujo_service.scan.model.rules import Rule


def test_every_rule_has_a_heading_in_the_manual_and_no_other_does():
    manual = (Path(__file__).parents[4] / "docs" / "rules.md").read_text()
    assert sorted(Rule) == sorted(re.findall(r"^### (.+)", manual, re.MULTILINE))
