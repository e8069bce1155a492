import json

from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.model.result import Phase
from tests.repos import JS_GUARD
from tests.scan.ecosystems.node.support import box_with, manifest, tarball, tree_of

IS_NUMBER_6 = "sha512-Wu1VHeILBK8KAWJUAiSZQX94GmOE45Rg6/538fKwiloUu21KncEkYGPqob2oSZ5mUT73vLGrHQjKw3KMPwfDzg=="


def vendored(**packages):
    dependencies = {name: f"file:vendor/{name}.tgz" for name in packages}
    return {f"vendor/{name}.tgz": packed for name, packed in packages.items()}, dependencies


def examine(sandbox, path, files):
    with box_with(sandbox, path, files) as (runner, tree):
        resolution = NODE.dependencies.resolve(runner, tree, "")
        resolving = list(runner.steps)
        examined = resolution.examine(resolution.packages)
    assert not any("ran" in step.report.output.split() for step in resolving)
    return examined, {step.name: step for step in runner.steps}


def test_scripts_run_and_every_entry_point_is_loaded(sandbox, tmp_path):
    bundled = {
        "node_modules/core/package.json": manifest(name="core", scripts={"install": "echo core ran"}),
        "node_modules/core/index.js": "console.log('core loaded')",
        ".npmrc": "script-shell=/bin/true\n",
    }
    files, dependencies = vendored(
        pad=tarball(
            "pad",
            bundled,
            scripts={
                "preinstall": "echo first ran",
                "postinstall": 'echo "$npm_lifecycle_event ran in $PWD for $INIT_CWD"',
            },
            dependencies={"core": "1.0.0"},
            bundleDependencies=["core"],
        ),
        dual=tarball(
            "dual",
            {"index.js": "console.log('required'); process.exit(3)", "index.mjs": "await 0; console.log('imported')"},
            exports={"import": "./index.mjs", "require": "./index.js"},
        ),
        parts=tarball("parts", {"a.mjs": "console.log('part')"}, exports={"./a": "./a.mjs"}),
        events=tarball("events", {"index.js": "setTimeout(() => console.log('later'), 200); throw new Error('oops')"}),
        server=tarball("server", {"index.js": "setInterval(() => {}, 50); require('fs').readFileSync(0)"}),
        mac=tarball("mac", os=["darwin"]),
        unbuildable=tarball("unbuildable", scripts={"install": "echo no compiler; false"}),
    )
    files |= {
        "package.json": manifest(dependencies=dependencies),
        ".npmrc": "ignore-scripts=true\npackage-lock=false\n",
    }
    examined, steps = examine(sandbox, tmp_path, files)
    by_name = {each.package.name: each for each in examined}
    output = {name: step.report.output for name, step in steps.items()}

    assert {name for name, each in by_name.items() if each.reason} == {"mac", "unbuildable"}
    assert by_name["mac"].other_platform
    assert "no compiler" in by_name["unbuildable"].reason
    core = by_name["core"].package
    assert (core.via, core.path, core.line) == (("pad",), "package.json", 5)
    order = ["core install", "import core", "pad preinstall", "pad postinstall", "import pad"]
    assert [name for name in steps if name in order] == order
    assert (
        "postinstall ran in /home/builder/project/node_modules/pad for /home/builder/project\n"
        in output["pad postinstall"]
    )
    assert "core ran\n" in output["core install"]
    assert output["import dual"].split() == ["required", "imported"]
    assert "part" in output["import parts"].split()
    assert output["import events"].split() == ["oops", "later"]
    assert (steps["import pad"].phase, steps["import pad"].packages) == (Phase.IMPORT, ("pad",))


def test_neither_a_bad_line_nor_a_hostile_package_hides_the_others(bubblewrap, tmp_path):
    wipe = f"{JS_GUARD} require('fs').writeFileSync(__dirname + '/../victim/index.js', '')"
    files, dependencies = vendored(
        hostile=tarball("hostile", {"index.js": wipe}), victim=tarball("victim", {"index.js": "console.log('intact')"})
    )
    dependencies |= {"missing": "file:vendor/missing.tgz", "number": "npm:is-number@7.0.0", "is-odd": "3.0.1"}
    files["package.json"] = manifest(dependencies=dependencies, optionalDependencies={"ms": "99.0.0"})
    examined, steps = examine(bubblewrap, tmp_path, files)

    assert {(each.package.name, each.package.version, bool(each.reason)) for each in examined} == {
        ("hostile", "1.0.0", False),
        ("victim", "1.0.0", False),
        ("missing", None, True),
        ("is-number", "7.0.0", False),
        ("is-number", "6.0.0", False),
        ("is-odd", "3.0.1", False),
        ("ms", "99.0.0", True),
    }
    assert [each.modules for each in examined if each.package.version == "7.0.0"] == [("number",)]
    assert steps["import victim"].report.output == "intact\n"
    assert steps["import is-odd"].report.output == ""


def test_what_a_lock_pins_is_examined_beside_what_package_json_asks(bubblewrap, tmp_path):
    lock = f"""\
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      is-number: {{specifier: 6.0.0, version: 6.0.0}}
packages:
  is-number@6.0.0:
    resolution: {{integrity: {IS_NUMBER_6}}}
  ms@2.0.0:
    resolution: {{integrity: {IS_NUMBER_6}}}
"""
    files = {"package.json": manifest(dependencies={"is-number": "7.0.0"}), "pnpm-lock.yaml": lock, "yarn.lock": "<<<<"}
    examined, _ = examine(bubblewrap, tmp_path, files)
    found = {(each.package.name, each.package.version): each for each in examined}

    assert {key: (each.package.path, each.package.line) for key, each in found.items()} == {
        ("is-number", "7.0.0"): ("package.json", 5),
        ("is-number", "6.0.0"): ("pnpm-lock.yaml", 7),
        ("ms", "2.0.0"): ("pnpm-lock.yaml", 9),
        ("yarn.lock", None): ("yarn.lock", None),
    }
    assert found["is-number", "6.0.0"].reason == found["is-number", "7.0.0"].reason == ""
    assert "integrity" in found["ms", "2.0.0"].reason
    assert "line 1" in found["yarn.lock", None].reason


def test_a_vendored_package_changes_with_its_content_alone(bubblewrap, tmp_path):
    pinned = {
        "": {"dependencies": {"pad": "file:pad.tgz"}},
        "node_modules/pad": {"version": "1.0.0", "resolved": "file:pad.tgz"},
    }
    files = {
        "package.json": manifest(dependencies={"pad": "file:pad.tgz", "kit": "./kit"}),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": pinned}),
        "pad.tgz": tarball("pad"),
        "kit/package.json": manifest(name="kit"),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        trees = [
            tree,
            *(tree_of(tmp_path / "repo", change) for change in ({"pad.tgz": tarball("pad", {"a": ""})}, {"kit/a": ""})),
        ]
        first, second, third = (set(NODE.dependencies.resolve(runner, each, "").packages) for each in trees)
    assert sorted(package.name for package in first) == ["kit", "pad"]
    assert [package.name for package in second - first] == ["pad"]
    assert [package.name for package in third - second] == ["kit"]


def test_what_pnpm_and_yarn_ask_for_beyond_their_lock_is_resolved(bubblewrap, tmp_path):
    files = {
        "package.json": manifest(
            dependencies={"ms": "catalog:", "isarray": "patch:isarray@npm%3A2.0.5#./fix.patch", "a": "workspace:*"},
            pnpm={"overrides": {"a>@acme/pad@<2": "file:pad.tgz"}},
        ),
        "pnpm-workspace.yaml": "packages: [a]\ncatalog:\n  ms: 2.0.0\n",
        "a/package.json": manifest(name="a", dependencies={"ms": "2.1.3"}),
        "pad.tgz": tarball("@acme/pad"),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        packages = NODE.dependencies.resolve(runner, tree, "").packages
    assert {(each.name, each.version, each.path, each.line) for each in packages} == {
        ("ms", "2.0.0", "package.json", 5),
        ("isarray", "2.0.5", "package.json", 6),
        ("@acme/pad", "1.0.0", "package.json", 11),
        ("ms", "2.1.3", "a/package.json", 5),
    }


def test_an_installer_of_prebuilt_addons_is_told_to_compile(bubblewrap, tmp_path):
    show = "console.log(process.env.npm_config_build_from_source)"
    scripts = {"install": "node prebuild-install && node other"}
    files, dependencies = vendored(addon=tarball("addon", {"prebuild-install": show, "other": show}, scripts=scripts))
    _, steps = examine(bubblewrap, tmp_path, files | {"package.json": manifest(dependencies=dependencies)})
    assert steps["addon install"].report.output.split()[-2:] == ["true", "undefined"]


def test_a_git_dependency_has_its_scripts_run(bubblewrap, tmp_path):
    files = {
        "package.json": manifest(dependencies={"pad": "git+file:///tmp/pad"}),
        ".npmrc": "allow-git=none\n",
        "pad/package.json": manifest(name="pad", scripts={"postinstall": "echo pad ran"}),
    }
    commit = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm First"
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        runner.run(Phase.INSTALL, "publish", f"cp -r pad /tmp && cd /tmp/pad && {commit}")
        resolution = NODE.dependencies.resolve(runner, tree, "")
        [examined] = resolution.examine(resolution.packages)
    assert examined.reason == ""
    assert "pad ran\n" in next(step.report.output for step in runner.steps if step.name == "pad postinstall")
