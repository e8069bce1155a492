"""What every ecosystem must do. A new one needs only a row in samples.py."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.registries.catalogue import KINDS
from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.planning.projects import PlannedProject
from tests.scan.ecosystems.samples import SAMPLES
from tests.scan.ecosystems.toy.descriptor import TOY
from tests.scan.ecosystems.toy.registry import ToyRegistry
from tests.scan.scripted import BOX_DIED, WORKS, ScriptedRunner, fails
from tests.scan.shapes import as_on_windows, few

EVERY_ECOSYSTEM = [*ECOSYSTEMS, TOY]


def those_with(part):
    chosen = [ecosystem for ecosystem in EVERY_ECOSYSTEM if getattr(ecosystem, part)]
    rows = [pytest.param(ecosystem, SAMPLES[ecosystem.name], id=ecosystem.name) for ecosystem in chosen]
    return pytest.mark.parametrize(("ecosystem", "sample"), rows)


@those_with("projects")
def test_it_owns_its_own_files_and_no_others(ecosystem, sample):
    assert [other for other in EVERY_ECOSYSTEM if other.is_manifest(sample.manifest)] == [ecosystem]
    assert [other for other in EVERY_ECOSYSTEM if sample.source.endswith(other.sources)] == [ecosystem]
    assert not ecosystem.is_manifest(f"{sample.manifest}.md")


@those_with("projects")
def test_it_fills_the_shared_lists(ecosystem, sample):
    assert ecosystem.traits.installers
    assert ecosystem.loader_variables
    assert ecosystem.name in [kind.name for kind in (*KINDS, ToyRegistry())]
    assert ecosystem.traits.package_at(sample.installed) == sample.package
    assert ecosystem.traits.package_at(f"{CHECKOUT}/{sample.source}") is None


@those_with("projects")
@pytest.mark.parametrize("folder", ["", "services/api", "external/api"])
@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_it_finds_its_project_and_its_tests(tree_with, ecosystem, sample, folder, saved):
    tree = tree_with({path: saved(text) for path, text in sample.at(folder).items()})
    assert PlannedProject(ecosystem, folder).has_tests(tree)
    assert [other for other in EVERY_ECOSYSTEM if PlannedProject(other, folder).found_in(tree)] == [ecosystem]


@those_with("dependencies")
@pytest.mark.parametrize("folder", ["", "services/api", "external/api", ".ci/tools", "examples/shop"])
def test_a_bump_is_examined_wherever_it_is(change_of, ecosystem, sample, folder):
    if not ecosystem.projects:
        folder = ""
    base, head, changes = change_of(sample.at(folder), sample.at(folder, "2"))
    assert list(ecosystem.dependencies.folders(base, head, [change.new for change in changes])) == [folder]
    assert list(ecosystem.dependencies.folders(base, base, ["README.md"])) == []


@those_with("dependencies")
@pytest.mark.parametrize("answer", [BOX_DIED, fails("error: no"), WORKS], ids=["dead", "failing", "silent"])
def test_a_package_that_the_box_says_nothing_of_is_not_examined(tree_with, ecosystem, sample, answer):
    resolution = ecosystem.dependencies.resolve(ScriptedRunner(otherwise=answer), tree_with(sample.at("")), "")
    [examined] = resolution.examine(resolution.packages)
    assert (examined.package.name, examined.package.path) == (sample.package, sample.manifest)
    assert examined.reason
    assert not examined.other_platform


@those_with("projects")
@pytest.mark.parametrize("answer", [BOX_DIED, fails("error: no")], ids=["dead", "failing"])
def test_a_step_that_fails_is_never_clean(tree_with, ecosystem, sample, answer):
    project = PlannedProject(ecosystem, "").found_in(tree_with(sample.at("")))
    runner = ScriptedRunner(otherwise=answer)
    assert not project.install(runner).ok
    assert not project.test(runner).is_clean


@those_with("dependencies")
@few
@given(data=st.data())
def test_a_damaged_manifest_raises_nothing_but_a_clear_error(tree_with, ecosystem, sample, data):
    files = sample.at("")
    text = files[sample.manifest]
    cut = data.draw(st.integers(0, len(text)))
    tree = tree_with(files | {sample.manifest: text[:cut] + data.draw(st.text(max_size=4)) + text[cut + 2 :]})
    with suppress(CujoError):
        PlannedProject(ecosystem, "").has_tests(tree)
    resolution = ecosystem.dependencies.resolve(ScriptedRunner(otherwise=fails()), tree, "")
    assert all(examined.reason for examined in resolution.examine(resolution.packages))
