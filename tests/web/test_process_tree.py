from hypothesis import given
from hypothesis import strategies as st

from cujo_service.web.page import render_run_file
from tests.web import results

ids = st.integers(0, 8)


def page_of(processes, actors):
    act = {"turn": "head", "step": 0, "kind": "lookup", "new": True}
    evidence = [act | {"id": f"e{n}", "target": f"host-{n}.", "process": actor} for n, actor in enumerate(actors)]
    records = [{"id": own, "parent": parent, "command": f"program-{n}."} for n, (own, parent) in enumerate(processes)]
    return render_run_file(
        results.result(turns=[results.turn("head", [results.step("s", records)])], evidence=evidence)
    )


@given(st.lists(st.tuples(ids, st.none() | ids), max_size=20), st.lists(st.none() | ids, max_size=10))
def test_loops_orphans_and_repeated_ids_lose_nothing(processes, actors):
    page = page_of(processes, actors)
    assert all(page.count(f"program-{n}.") == 1 for n in range(len(processes)))
    assert all(page.count(f"host-{n}.") == 1 for n in range(len(actors)))


def test_the_deepest_chain_that_a_box_may_report_is_drawn():
    page = page_of([(n, n - 1) for n in range(5000)], [4999])
    assert page.index("program-4999.") < page.index("host-0.")
