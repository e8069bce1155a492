"""The parts of Go's and Rust's measuring and waking that need no box."""

import json
import sys
from types import SimpleNamespace

import pytest

from cujo_service.scan.ecosystems.boxed.replays import Measurement
from cujo_service.scan.ecosystems.go.boxed import wake
from cujo_service.scan.ecosystems.rust.boxed.profiles import counters_in
from cujo_service.scan.ecosystems.rust.boxed.sources import written_functions
from tests.scan.shapes import as_on_windows

RUST = """\
trait Loud {
    fn declared(&self);
    fn shout(&self) {}
}
pub(crate) async unsafe fn long(
    name: &str,
) -> u8 {
    fn nested() {}
    1
} // the end
#[cfg(test)]
mod tests {
    fn helper() {}
}
fn last() {}
"""


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_rust_functions_are_found_by_their_layout(tmp_path, save):
    (tmp_path / "lib.rs").write_text(save(RUST))
    found = [(name, lines[0], lines[-1]) for name, lines in written_functions(str(tmp_path / "lib.rs"))]
    assert found == [("shout", 3, 3), ("long", 5, 10), ("last", 15, 15)]


def test_a_profile_of_an_unknown_version_is_not_read():
    with pytest.raises(KeyError):
        list(counters_in(bytes(8) + (99).to_bytes(8, "little") + bytes(200)))


@pytest.mark.parametrize(("recorded_status", "is_usable"), [(0, False), (1, True)])
def test_tests_that_fail_only_when_measured_measure_nothing(tmp_path, recorded_status, is_usable):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/one").write_text(f"{recorded_status}\0{tmp_path}\0001\0./...\0NAME=a=b\0")
    request = {"runs": f"{tmp_path}/runs", "within": str(tmp_path), "paths": [], "seconds": 60}
    (tmp_path / "request").write_text(json.dumps(request | {"rows": f"{tmp_path}/rows"}))
    measurement = Measurement(f"{tmp_path}/request")
    run = next(measurement.runs())
    command = [sys.executable, "-c", "import os, sys; sys.exit(os.environ['NAME'])"]
    assert run.arguments == ["./..."]
    if is_usable:
        assert measurement.repeat(run, command) == "a=b\n"
    else:
        with pytest.raises(RuntimeError, match="fail when they are measured"):
            measurement.repeat(run, command)


def test_few_packages_that_the_project_does_not_use_are_woken(tmp_path, monkeypatch):
    monkeypatch.setattr(wake, "list_packages", lambda _pattern: [])
    monkeypatch.setattr(wake, "undo_edits", lambda: None)
    (tmp_path / "settings").write_text(json.dumps({"module": "pad", "variables": {}, "linked": ["pad/used"]}))
    folders = [*(f"/code/{number}" for number in range(wake.MAX_UNLINKED + 1)), "/code/used"]
    files = [{"path": f"{folder}/a.go"} for folder in folders]
    task = SimpleNamespace(root="/code", sites=[str(tmp_path), f"{tmp_path}/settings"], files=files)
    builder = wake.GoBuilder(task, tmp_path, is_dependency=True)
    reasons = {folder: builder.build(folder, ["a.go"], tmp_path).failed["a.go"] for folder in folders}
    assert [folder for folder, why in reasons.items() if "no build" in why] == [f"/code/{wake.MAX_UNLINKED}"]
