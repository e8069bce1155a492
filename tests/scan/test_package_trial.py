from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS, ecosystem_named
from cujo_service.scan.package_trial import PackageSpec, trial_request
from cujo_service.scan.planning.plan import Plan
from cujo_service.settings import Settings
from tests.scan.scripted import WORKS, ScriptedRunner, fails

TRIABLE = [ecosystem for ecosystem in ECOSYSTEMS if ecosystem.one_package]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("npm:left-pad@1.3.0", ("npm", "left-pad", "1.3.0")),
        (" NPM:@types/node@22.0.0-rc.1\n", ("npm", "@types/node", "22.0.0-rc.1")),
        ("npm:@types/node", ("npm", "@types/node", None)),
        ("pypi:requests[socks]==2.32.3", ("pypi", "requests[socks]", "2.32.3")),
        ("pypi:Flask@1!3.0+local", ("pypi", "Flask", "1!3.0+local")),
        ("go:example.invalid/A/b/v2@v2.0.0+incompatible", ("go", "example.invalid/A/b/v2", "v2.0.0+incompatible")),
    ],
)
def test_a_spec_is_read_as_people_write_it(text, parts):
    spec = PackageSpec.parse(text)
    assert (spec.ecosystem, spec.name, spec.version) == parts


@pytest.mark.parametrize(
    ("text", "previous", "message"),
    [
        ("left-pad", None, "starts with no ecosystem"),
        ("npm:", None, "is not a name"),
        ("pypi:requests>=2", None, "is not a name"),
        ("pypi:-e.", None, "is not a name"),
        ("pypi:a\n--index-url=x", None, "is not a name"),
        ("go:../x", None, "is not a name"),
        ("npm:" + "a" * 400, None, "is not a name"),
        ("npm:pad@^1", None, "not a range"),
        ("npm:pad@", None, "is not one version"),
        ("npm:pad@https://a.invalid/x.tgz", None, "is not one version"),
        ("crates:pad@1", '1"\nx = "2', "is not one version"),
        ("npm:pad@1.0.0", "1.0.0", "changes nothing"),
    ],
)
def test_anything_but_a_name_and_a_version_is_refused(text, previous, message):
    with pytest.raises(CujoError, match=message):
        PackageSpec.parse(text, previous)


@given(st.sampled_from(TRIABLE), st.text("a1.@=/-[] \n\"';$é:", max_size=8))
def test_what_is_accepted_cannot_break_out_of_a_manifest(ecosystem, text):
    with suppress(CujoError):
        spec = PackageSpec.parse(f"{ecosystem.name}:{text}")
        assert not set(f"{spec.name}{spec.version}") & set(" \n\"';$é:=")


@pytest.mark.parametrize("name", [ecosystem.name for ecosystem in TRIABLE if not ecosystem.one_package.locking])
def test_an_ecosystems_example_plans_its_dependencies_and_nothing_else(name, tmp_path):
    settings, spec = Settings(home=tmp_path / "home"), f"{name}:{ecosystem_named(name).one_package.example}"
    plan = Plan.of(trial_request(settings, PackageSpec.parse(spec, "0.1.0"), tmp_path, "r1"), settings.scan)
    planned = {ecosystem: folders for ecosystem, folders in plan.dependency_folders.items() if folders}
    assert planned == ({} if ecosystem_named(name).automation else {name: [""]})
    assert (plan.projects("head"), plan.skipped) == ({}, ())


def test_gos_own_tool_writes_the_module_file():
    locking = ecosystem_named("go").one_package.locking
    written = {"go.mod": "module a\n", "go.sum": "sums\n"}
    answer = WORKS.model_copy(update={"collected": {f"{CHECKOUT}/{path}": text for path, text in written.items()}})
    assert locking(ScriptedRunner(otherwise=answer), "a.invalid/pad", "1.2.0") == written
    with pytest.raises(CujoError, match=r"could not get a\.invalid/pad: no such version"):
        locking(ScriptedRunner(otherwise=fails("no such version")), "a.invalid/pad", None)
