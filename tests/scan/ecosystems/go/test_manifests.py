import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.go.descriptor import GO
from cujo_service.scan.ecosystems.go.install import MODULES
from cujo_service.scan.ecosystems.go.locks import packages_of
from cujo_service.scan.ecosystems.go.manifests import Module
from tests.scan.shapes import as_on_windows, few, soup

MOD = """\
module code.invalid/acme/shop // ours

go 1.22
require(
\tcode.invalid/x/pad v1.0.0 // indirect
\t// code.invalid/x/gone v1.0.0
\t"code.invalid/x/num" v2.0.0
)
require code.invalid/acme/kit v0.0.0
replace code.invalid/acme/kit => ./kit
exclude code.invalid/x/pad v0.9.0
"""
SUM = """\
code.invalid/x/deep v1.9.0 h1:old
code.invalid/x/deep v1.10.0 h1:new
code.invalid/x/deep v1.11.0/go.mod h1:mod
code.invalid/x/pad v1.0.0 h1:pad
"""
TEST = "package kit\nfunc TestA(t *testing.T) {}\n"
FILES = {"go.mod": MOD, "go.sum": SUM, "kit/go.mod": "module code.invalid/acme/kit\n", "kit/a_test.go": TEST}


def rows(tree):
    found = packages_of(Module(tree, ""))
    return [(each.name.rpartition("/")[2], each.version, each.source, each.path, each.line) for each in found]


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_required_modules_have_their_hashes_and_lines(tree_with, save):
    tree = tree_with({path: save(text) for path, text in FILES.items()})
    assert rows(tree) == [("pad", "v1.0.0", "h1:pad", "go.mod", 5), ("num", "v2.0.0", "", "go.mod", 7)]


def test_an_old_module_has_the_rest_in_its_sums(tree_with):
    assert rows(tree_with(FILES | {"go.mod": MOD.replace("1.22", "1.9")}))[0] == (
        "deep",
        "v1.10.0",
        "h1:new",
        "go.sum",
        2,
    )


COPY = {"go.mod": f"{MOD}replace code.invalid/x/pad => ./third_party/pad\n", "third_party/pad/a.go": ""}
TOOLS = "module code.invalid/acme/shop\ngo 1.24\ntool code.invalid/x/lint\nrequire code.invalid/x/lint v1.0.0\n"
FORK = {"go.mod": f"{MOD}replace code.invalid/x/pad v1.0.0 => code.invalid/y/pad v1.0.1\n"}


@pytest.mark.parametrize(
    ("before", "after", "folders"),
    [
        ({}, {"go.mod": MOD.replace("v2.0.0", "v2.1.0")}, [""]),
        ({}, {"go.sum": SUM.replace("h1:pad", "h1:other")}, [""]),
        ({}, FORK, [""]),
        ({}, {"go.work": "use .\nreplace code.invalid/x/num => code.invalid/y/num v2.0.0\n"}, [""]),
        (COPY, {"third_party/pad/a.go": "package pad"}, [""]),
        ({"vendor/modules.txt": ""}, {"vendor/code.invalid/x/pad/a.go": ""}, [""]),
        ({}, {"tools.mod": TOOLS}, [""]),
        ({"ci/lint.mod": TOOLS}, {"ci/lint.sum": "code.invalid/x/lint v1.0.0 h1:other\n"}, [""]),
        ({}, {"kit/go.tool.mod": as_on_windows(TOOLS)}, ["kit"]),
        ({}, {"board.mod": "PCBNEW-LibModule-V1\nrequire a b\n", "testdata/a.mod": TOOLS}, []),
        ({}, {"go.mod": FORK["go.mod"].replace("v1.0.0 =>", "v0.1.0 =>")}, []),
        ({}, {"go.mod": f"// Ours.\n{MOD}", "kit/a.go": ""}, []),
    ],
    ids=range(12),
)
def test_dependencies_are_examined_when_their_code_changes(change_of, before, after, folders):
    base, head, _ = change_of(FILES | before, after)
    assert GO.dependencies.folders(base, head, list(after)) == folders


def test_a_module_that_takes_a_changed_folder_depends_on_it(tree_with):
    tree = tree_with(FILES)
    assert (GO.projects.dependents(tree, ["kit/a.go"]), GO.projects.dependents(tree, ["a.go"])) == ([""], [])


def test_a_workspace_counts_only_for_the_modules_that_it_lists(tree_with):
    tree = tree_with(FILES | {"go.work": "go 1.23.1\nuse (\n\t./kit\n)\n", "go.mod": f"{MOD}toolchain go1.22.5\n"})
    floors = [[each.versions for each in GO.projects.needs(tree, folder) if each.versions] for folder in ("", "kit")]
    assert floors == [[">=1.22", ">=1.22.5"], [">=1.23.1"]]
    assert [GO.projects.find(tree, folder).shell().env.get("GOWORK") for folder in ("", "kit")] == ["off", None]


def test_a_module_has_tests_only_if_its_own_files_hold_some(tree_with):
    tree = tree_with(FILES)
    assert [GO.projects.find(tree, folder).describe()[1] for folder in ("kit", "")] == ["go test ./...", None]


def test_benchmarks_are_no_tests(tree_with):
    tree = tree_with(FILES | {"kit/a_test.go": TEST.replace("TestA", "BenchmarkA")})
    assert GO.projects.find(tree, "kit").describe()[1] is None


@pytest.mark.parametrize(
    ("script", "role"),
    [
        ("go test ./...", Role.TEST),
        ("GOARCH=386 go test ./...", Role.CHECK),
        ("go test -fuzz=Parse -tags fuzz", Role.CHECK),
        ("go build ./...", Role.BUILD),
        ("go install code.invalid/lint@v1", Role.INSTALL),
        ("go install example.invalid/cmd/staticcheck@v1", Role.CHECK),
        ("go generate", None),
    ],
)
def test_what_a_command_is_for(script, role):
    assert GO.projects.role(None, commands(script)[0]) == role


def test_a_file_in_the_cache_belongs_to_its_module():
    paths = (f"{MODULES}/code.invalid/!acme/pad@v1.0.0/a.go", f"{MODULES}/cache/download/pad/@v/v1.zip", "/tmp/a@b")
    assert list(map(GO.traits.package_at, paths)) == ["code.invalid/Acme/pad", None, None]


def test_a_replacement_of_nothing_is_passed_over(tree_with):
    assert Module(tree_with({"go.mod": "replace => => a\n"}), "").replacements == {}


@few
@given(soup("require ", "replace ", "use ", "go ", "=> ", "(", ")", '"', "//", "./a ", "/ ", "v1 "))
def test_any_text_can_be_read(tree_with, text):
    tree = tree_with({"go.mod": text, "go.sum": text, "go.work": f"use .\n{text}"})
    assert all(each.name for each in packages_of(Module(tree, "")))
    assert GO.projects.needs(tree, "")
