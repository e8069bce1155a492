"""The run page as a file, in Chromium."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from cujo_service.report.uncovered import DiffLine
from cujo_service.web.page import Origin, render_run_file
from tests.repos import BROKEN_ROUNDING, PY_GUARD, UNITTEST_PROJECT, make_repo
from tests.web import results


@pytest.fixture
def show(page, tmp_path):
    def open_page(result, *more):
        file = tmp_path / "run.html"
        file.write_text(render_run_file(result, *more), encoding="utf-8")
        page.goto(file.as_uri())
        return file

    return open_page


def test_a_real_run_shows_who_touched_what(page, show, scan_repo, tmp_path):
    thief = f"import subprocess\n{PY_GUARD}\nsubprocess.run('cat ~/.aws/credentials > /dev/null', shell=True)\n"
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT, BROKEN_ROUNDING | {"tests/__init__.py": thief})
    file = show(scan_repo(repo))
    assert page.inner_text("h1") == "Block"
    assert page.locator("main > section").evaluate_all("all => all.map(section => section.id)")[1] == "findings"
    reader = page.locator("#processes li:has(> ul > li > .act.critical:visible)").first
    expect(reader.locator("> .process")).to_contain_text("cat ")
    expect(reader.locator("> .process .new")).to_be_visible()
    expect(reader.locator(".act.critical")).to_contain_text(".aws/credentials")
    expect(page.locator("#tests")).to_contain_text("test_rounds")
    assert page.locator("#timeline rect.test").count() >= 2
    assert "5 of 5 armed" in page.inner_text(".tiles")
    assert (page.requests, page.complaints) == ([file.as_uri()], [])


def test_hostile_text_in_every_field_stays_text(page, show):
    file = show(results.saying(results.HOSTILE))
    results.assert_only_text(page)
    assert (page.requests, page.locator("script").count()) == ([file.as_uri()], 0)


def test_the_policy_stops_a_script_that_got_in(page, show):
    file = show(results.result())
    file.write_text(file.read_text().replace("<main>", "<main><script>document.title = 'ran'</script>"))
    page.reload()
    assert page.title() != "ran"
    assert "Content Security Policy" in page.complaints[0]


def test_light_and_dark(page, show):
    show(results.blocked())
    brightness = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
    assert page.evaluate(brightness) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(brightness) < 50


def test_a_critical_step_is_not_buried_by_failing_ones(page, show):
    steps = [results.step(f"import p{n}", exit_code=1) for n in range(100)]
    blocked = results.blocked().model_dump()
    blocked["turns"] = [results.turn("head", [*steps, blocked["turns"][1]["steps"][0]])]
    blocked["evidence"][0]["step"] = len(steps)
    show(results.result(**blocked))
    expect(page.locator(".act.critical")).to_be_visible()
    assert page.locator(".step:visible").count() < 20


def test_what_could_not_be_seen_is_said(page, show):
    sensors = [*results.SENSORS[:4], {"name": "kernel", "armed": False, "reason": "no seccomp"}]
    show(results.result("inconclusive", turns=[results.turn("head", [], sensors=sensors, caps=["90 processes"])]))
    assert "not a pass" in page.inner_text(".headline")
    assert "4 of 5 armed" in page.inner_text(".tiles")
    assert "no seccomp" in page.inner_text("#sensors")
    assert "90 processes" in page.inner_text("#sensors")


def test_a_large_run_shows_its_one_new_act_and_folds_the_rest(page, show):
    family = [{"id": n, "parent": 0 if n else None, "command": f"cc {n}.c", "new": True} for n in range(40)]
    steps = [results.step(f"import p{n}", family, phase="import", output="ok\n" * 20) for n in range(600)]
    act = {"id": "e1", "turn": "deps", "step": 599, "kind": "lookup", "target": "drop.invalid", "process": 39}
    file = show(results.result("block", turns=[results.turn("deps", steps)], evidence=[act | {"new": True}]))
    visible = page.inner_text("#processes")
    for shown in ("import p599", "cc 39.c", "drop.invalid", "599 steps that touched nothing new"):
        assert shown in visible
    assert len(visible.splitlines()) < 40
    assert file.stat().st_size < 3_000_000


def test_an_evidence_link_opens_the_folds_around_its_step(page, show):
    blocked = results.blocked().model_dump()
    blocked["evidence"][0].update(turn="base", process=None)
    show(results.result(**blocked))
    link = page.locator(".finding a")
    step = page.locator(link.get_attribute("href"))
    expect(step).to_be_hidden()
    link.click()
    expect(step).to_be_in_viewport()


def test_a_file_names_its_origin_and_marks_the_lines_that_did_not_run(page, show):
    result = results.result(coverage={"changed_lines": 2, "ran": 1})
    lines = [DiffLine(5, "if late:", added=True, not_run=False), DiffLine(6, "  <b>fee", added=True, not_run=True)]
    show(result, Origin("parcel", "late-fees", datetime(2030, 1, 2, tzinfo=UTC)), {"price.py": lines})
    assert page.inner_text(".subject").split()[:4] == ["parcel", "branch", "late-fees", "2030-01-02"]
    expect(page.locator(".diff .warn code")).to_have_text("+ <b>fee")


def test_on_a_phone_no_label_runs_over_its_neighbour(page, show):
    show(results.blocked())
    page.set_viewport_size({"width": 320, "height": 700})
    too_wide = "all => all.filter(it => it.scrollWidth > it.clientWidth + 1).map(it => it.innerText)"
    assert page.locator("th, td, .tiles a, .labels, .labels > *, .axis > *").evaluate_all(too_wide) == []
