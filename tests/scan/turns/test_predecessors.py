import pytest

from cujo_service.scan.model.packages import Package
from cujo_service.scan.turns.predecessors import predecessors


def kits(text):
    """Each word is `version:file` or `version:file:parent`."""
    words = (word.split(":") for word in text.split())
    return [Package("kit", version, path=path, via=tuple(parents)) for version, path, *parents in words]


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        ("1.0:docs 0.9:old", "1.1:main 1.0:docs 0.9:old", {"1.1": "1.0"}),
        ("1.0:docs 0.9:old", "1.1:main 1.0:docs", {"1.1": "1.0"}),
        ("1.0:docs 0.9:old", "1.1:main 1.0:docs 0.9.1:old", {"1.1": "1.0", "0.9.1": "0.9"}),
        ("1.0:docs 0.9:main", "1.1:main 1.0:docs", {"1.1": "0.9"}),
        ("2.1:docs 1.0:old", "2.0:main 2.1:docs 1.0:old", {"2.0": "2.1"}),
        ("3.9.0:root:a 4.17.0:root:b", "3.10.1:root:c 4.17.21:root:d", {"3.10.1": "3.9.0", "4.17.21": "4.17.0"}),
        ("3.0.0:root:a 4.0.0:root:b", "4.1.0:root:a 4.0.0:root:b", {"4.1.0": "3.0.0"}),
    ],
)
def test_a_bump_is_paired_with_the_version_that_it_replaces(old, new, replaced):
    for order in (kits(old), kits(old)[::-1]):
        pairs = {after.version: before.version for after, before in predecessors(order, kits(new)).items()}
        assert {after: before for after, before in pairs.items() if after != before} == replaced


def test_a_new_name_replaces_nothing():
    assert predecessors([Package("other", "1.0")], kits("1.0:main")) == {}
