"""What is made of Bundler's answer."""

import json

import pytest

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.ruby.descriptor import RUBY
from tests.scan.scripted import ScriptedRunner, fails
from tests.scan.shapes import as_on_windows


class Bundler(ScriptedRunner):
    def __init__(self, gems, declared):
        super().__init__()
        self._answer = json.dumps({"gemfiles": [f"{CHECKOUT}/Gemfile"], "gems": gems, "declared": declared})

    def run(self, phase, name, command, **options):
        report = super().run(phase, name, command, **options)
        return StepReport(exit_code=0, collected={options["collect"][0]: self._answer}) if "lock" in name else report


def gem(name, *needs, **more):
    origin = {} if "root" in more else {"remotes": ["https://gems.invalid/"], "is_from_default": True}
    return {"name": name, "version": "1.0", "platform": "ruby", "needs": needs, "is_for_box": True} | origin | more


@pytest.fixture
def resolve(tree_with):
    def resolve(files, gems, *declared):
        return RUBY.dependencies.resolve(Bundler(gems, declared), tree_with({"Gemfile": ""} | files), "")

    return resolve


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_each_gem_has_the_line_that_brings_it_in(resolve, saved):
    files = {
        "Gemfile": saved("gemspec # gem 'web'\n# gem 'old'\ngem('web', '~> 1')\n"),
        "shop.gemspec": saved("Gem::Specification.new do |s|\n  s.add_runtime_dependency %q<pad>\nend\n"),
    }
    gems = [gem("shop", "pad", root=CHECKOUT, is_path=True), gem("web", "rack"), gem("rack", "web"), gem("pad")]
    assert [(each.name, each.via, each.path, each.line) for each in resolve(files, gems, "shop", "web").packages] == [
        ("web", (), "Gemfile", 3),
        ("pad", (), "shop.gemspec", 2),
        ("rack", ("web",), "Gemfile", 3),
    ]


@pytest.mark.parametrize(
    ("path", "origin"),
    [
        ("vendor/pad/ext/pad.c", {"root": f"{CHECKOUT}/vendor/pad", "is_path": True}),
        ("vendor/cache/pad-0123456789ab/ext/pad.c", {"root": f"{CHECKOUT}/vendor/cache/pad-0123456789ab"}),
        ("vendor/cache/pad-1.0.gem", {}),
    ],
)
def test_a_copy_changes_with_its_files_and_is_no_published_release(resolve, path, origin):
    old, new = (resolve({path: text}, [gem("pad", **origin)], "pad") for text in "ab")
    assert old.packages != new.packages
    assert not new.is_published(*new.packages)


def test_only_the_default_sources_gems_are_published(resolve):
    resolution = resolve({}, [gem("a", "b"), gem("b", is_from_default=False), gem("c")], "a", "c")
    assert [package.name for package in resolution.packages if resolution.is_published(package)] == ["c"]


def test_what_bundler_does_not_take_in_the_box_is_on_record(resolve):
    gemfile = 'gem "pad"\ngem "jar", platforms: :jruby\ngem "mac" if ENV["USER"] == "me"\ngem "db-#{kind}"\n'
    gems = [gem("pad", other_builds=["pad-1.1-arm64-darwin"])]
    resolution = resolve({"Gemfile": gemfile}, gems, "pad", "jar")
    examined = resolution.examine(resolution.packages[1:])
    assert [(row.package.name, row.package.line, row.other_platform, row.only_warns) for row in examined] == [
        ("pad-1.1-arm64-darwin", 1, True, False),
        ("jar", 2, True, False),
        ("mac", 3, False, True),
    ]
    moved = resolve({"Gemfile": gemfile.replace('"mac"', '"mac", "2"')}, gems, "pad", "jar")
    assert [package.name for package in moved.packages if package not in resolution.packages] == ["mac"]


@pytest.mark.parametrize("runner", [ScriptedRunner(otherwise=fails("no")), Bundler([gem("../a; b")], ["../a; b"])])
def test_with_no_usable_answer_the_named_gems_are_missed(tree_with, runner):
    resolution = RUBY.dependencies.resolve(runner, tree_with({"Gemfile": "gem 'pad'"}), "")
    assert [(row.package.name, row.is_missed) for row in resolution.examine(resolution.packages)] == [("pad", True)]
