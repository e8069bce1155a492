from types import SimpleNamespace

import pytest

from cujo_service.scan.model import testing
from cujo_service.scan.turns.retired_tests import retired_tests
from tests.scan.analysis.recorded import PASSING, judged, side
from tests.scan.findings import loud

FILES = {
    "shop/gift_card.py": "A = 1",
    "shop/price.py": "B = 2",
    "tests/helpers.py": "C = 3",
    "tests/test_gift_card.py": "from shop.gift_card import A",
    "tests/test_vouchers.py": "from shop import gift_card",
    "tests/test_price.py": "import helpers\nfrom shop import price",
    "tests/test_shop.py": "from shop import gift_card, price",
    "legacy/price.py": "D = 4",
    "tests/test_legacy.py": "from legacy import price",
    "tests/data/price.json": "[]",
    "web/total.js": "",
    "web/total.test.js": "import { total } from './total';",
    "web/__snapshots__/total.test.js.snap": "",
    "web/Basket.vue": "",
    "web/basket.test.js": "import Basket from './Basket.vue';",
    "cart/welcome.go": "package cart",
    "cart/welcome_test.go": "func TestGreets(t *testing.T) {}",
}


def run_of(*ids):
    return testing.TestRun(True, True, (*PASSING.cases, *(testing.TestCase(name, "passed") for name in ids)))


@pytest.mark.parametrize(
    ("test_id", "deleted", "is_retired"),
    [
        ("tests/test_gift_card.py::test_a", "tests/test_gift_card.py shop/gift_card.py", True),
        ("tests/test_vouchers.py::test_a", "tests/test_vouchers.py shop/gift_card.py", True),
        ("tests/test_shop.py::GiftCard::test_a", "shop/gift_card.py", True),
        ("cart::TestGreets/twice", "cart/welcome.go cart/welcome_test.go", True),
        ("tests/test_shop.py::test_price", "shop/gift_card.py", False),
        ("tests/test_gift_card.py::test_a", "tests/test_gift_card.py", False),
        ("tests/test_price.py::test_a", "tests/test_price.py shop/gift_card.py", False),
        ("tests/test_price.py::test_a", "tests/test_price.py tests/helpers.py", False),
        ("tests/test_price.py::test_a", "tests/test_price.py tests/data/price.json", False),
        ("web/total.test.js::adds", "web/total.test.js web/__snapshots__/total.test.js.snap", False),
        ("web/basket.test.js::adds", "web/basket.test.js web/Basket.vue", True),
        ("tests/test_price.py::test_a", "tests/test_price.py legacy/price.py", False),
        ("tests/test_legacy.py::test_a", "tests/test_legacy.py legacy/price.py", True),
        ("cart::TestGreets", "cart/welcome_test.go", False),
    ],
)
def test_removed_tests_are_a_note_only_if_what_they_test_is_gone(change_of, test_id, deleted, is_retired):
    base, head, changes = change_of(FILES, dict.fromkeys(deleted.split()))
    plan = SimpleNamespace(base=base, head=head, changes=changes)
    retired = retired_tests(plan, side("base", tests=run_of(test_id)), side("head"))
    result = judged({"tests": run_of(test_id)}, {"retired_tests": retired})
    assert (loud(result), result.tests.removed) == ({} if is_retired else {"tests-removed": "warn"}, (test_id,))
