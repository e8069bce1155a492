import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_claim_names_a_test_and_every_named_test_exists():
    page = (ROOT / "docs/threat-model.md").read_text()
    sources = "\n".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    defined = set(re.findall(r"^(?:async )?def (test_\w+)", sources, re.MULTILINE))
    assert set(re.findall(r"`(test_\w+)`", page)) - defined == set()

    claims = "".join(re.findall(r"^\| Claim \| Test \|\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)).splitlines()
    assert claims
    assert [claim for claim in claims if "`test_" not in claim] == []
