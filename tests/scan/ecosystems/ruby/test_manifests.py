"""What is read from a Ruby project's files with no box: its folders, its Ruby, its commands and its sources."""

import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.ruby.bundle import as_named
from cujo_service.scan.ecosystems.ruby.descriptor import RUBY
from cujo_service.scan.planning.routes.survey import Routes
from tests.scan.shapes import as_on_windows, few, soup

SPEC = "Gem::Specification.new do |gem|\n{}\nend\n"
GEMFILE = """\
gem "kit", path: "gems/kit" # not path: "lib"
gem "pad", path: "vendor/pad"
eval_gemfile "Gemfile.shared"
"""
FILES = {
    "Gemfile": GEMFILE,
    "Gemfile.shared": "",
    "gems/kit/kit.gemspec": SPEC,
    "gems/tested/tested.gemspec": SPEC,
    "gems/tested/test/a_test.rb": "",
    "lib/shop/gems.rb": "# gem 'a'\nmodule Gems\n  source = gemspec\nend\n",
    "site/gems.rb": "source 'https://gems.invalid'\n",
    "spec/fixtures/app/Gemfile": "",
    "vendor/pad/pad.gemspec": SPEC,
}


@pytest.fixture(params=[str, as_on_windows])
def saved(request):
    return lambda files: {path: request.param(text) for path, text in files.items()}


def test_a_project_has_a_gemfile_or_tests_of_its_own(tree_with, saved):
    tree = tree_with(saved(FILES))
    folders = ("", "gems/kit", "gems/tested", "lib/shop", "site")
    assert [folder for folder in folders if RUBY.projects.find(tree, folder)] == ["", "gems/tested", "site"]
    assert RUBY.projects.dependents(tree, ["gems/kit/lib/kit.rb"]) == [""]


def test_gems_are_compared_when_a_file_that_decides_them_changes(tree_with, saved):
    tree = tree_with(saved(FILES))
    deciding = ("Gemfile.lock", "Gemfile.shared", "gems/kit/kit.gemspec", "vendor/pad/ext/a.c", "vendor/cache/a-1.gem")
    others = ("gems/kit/lib/kit.rb", "lib/shop/gems.rb", "spec/fixtures/app/Gemfile")
    assert {path: RUBY.dependencies.folders(tree, tree, [path]) for path in (*deciding, *others, "site/gems.rb")} == {
        **{path: [""] for path in deciding},
        **{path: [] for path in others},
        "site/gems.rb": ["site"],
    }


@pytest.mark.parametrize(
    ("files", "needs"),
    [
        ({".ruby-version": "# ours\nruby-3.3.1\n"}, [("3.3.1", True)]),
        ({"Gemfile": 'ruby "3.2.2", patchlevel: "53" # was ">= 3.4"\n'}, [("3.2.2", True)]),
        ({"Gemfile": "ruby '~> 3.1.0', engine: 'jruby', engine_version: '9.4'\n"}, [("~3.1.0", False)]),
        ({"Gemfile": '# ruby "2.7"\nruby file: ".ruby-version"\n'}, []),
        ({"Gemfile": "", "Gemfile.lock": "GEM\n\nRUBY VERSION\n   ruby 3.3.4p94\n"}, [("3.3.4", True)]),
        ({"a.gemspec": SPEC.format('gem.required_ruby_version = ["~> 3.1", "< 4"]')}, [("^3.1", False), ("<4", False)]),
    ],
)
def test_the_ruby_fits_the_project(tree_with, saved, files, needs):
    found = RUBY.projects.needs(tree_with(saved(files)), "")
    assert [(need.versions, need.is_preference) for need in found if need.versions] == needs


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, "bundle exec rspec"),
        ({"Gemfile": "gem 'minitest'", "spec/a_spec.rb": ""}, "bundle exec ruby -Ilib -Ispec"),
        ({"Gemfile": "gem 'rake'", "test/a_test.rb": "", "Rakefile": "Rake::TestTask.new"}, "bundle exec rake test"),
        ({"Gemfile": "gem 'rake'", "test/test_a.rb": "", "Rakefile": ""}, "bundle exec ruby -Ilib -Itest"),
        (
            dict.fromkeys(("Gemfile", "test/a_test.rb", "bin/rails", "config/application.rb"), ""),
            "bundle exec ruby bin/rails test",
        ),
        ({"Gemfile": "", "test/test_helper.rb": ""}, ""),
    ],
)
def test_the_test_command_follows_the_files(tree_with, files, command):
    assert (RUBY.projects.find(tree_with(files), "").describe()[1] or "").partition(" -e ")[0] == command


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("bundle install --jobs 4", Role.INSTALL),
        ("bundle exec rake", Role.TEST),
        ("bin/rails db:test:prepare test", Role.TEST),
        ("bin/rails db:test:prepare", None),
        ("bin/rails test:system", Role.BROWSER_TEST),
        ("bundle exec rubocop --parallel", Role.CHECK),
        ("rake compile", Role.BUILD),
        ("gem push a.gem", None),
    ],
)
def test_a_command_has_its_role(command, role):
    assert RUBY.projects.role(None, commands(command)[0]) is role


OLD, NEW = "https://gems.invalid", "https://other.invalid"
USUAL = f'source "{OLD}"\n'
LOCK = "GIT\n  remote: {}/a.git\n  specs:\n\nGEM\n  remote: {}/\n  specs:\n    a (1)\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "line"),
    [
        ("Gemfile", USUAL, "source 'https://me:pw@other.invalid/' # faster\n", 1),
        ("Gemfile", USUAL, f'{USUAL}source("{NEW}") do\n  gem "a"\nend\n', 2),
        ("gems.rb", 'gem "a"\n', f'gem "a",\n  source: "{NEW}"\n', 2),
        ("Gemfile.lock", LOCK.format(OLD, OLD), LOCK.format(OLD, NEW), 6),
        (".bundle/config", "---\n", f'---\nBUNDLE_MIRROR__ALL: "{NEW}"\n', 2),
        ("Gemfile", USUAL, f'source \'{OLD}/\'\n# source "{NEW}"\ngem "a", git: "{NEW}/a"\n', None),
        ("Gemfile.lock", LOCK.format(OLD, OLD), LOCK.format(NEW, OLD), None),
    ],
)
def test_a_new_source_is_told(change_of, saved, path, before, after, line):
    notices = Routes.of(*change_of(saved({path: before}), saved({path: after}))).notices
    told = [(notice.subject, notice.line) for notice in notices if notice.rule == "source-changed"]
    assert told == ([(NEW, line)] if line else [])


@few
@given(soup("gem ", "ruby ", '"', "'", "path: ", "../", "#", "~> 3", "add_dependency(", "Gem::Specification"))
def test_any_text_can_be_read(tree_with, text):
    tree = tree_with(dict.fromkeys(("Gemfile", "Gemfile.lock", "a.gemspec", ".ruby-version"), text))
    assert RUBY.dependencies.folders(tree, tree, ["a.gemspec"]) == [""]
    assert RUBY.projects.needs(tree, "")
    assert all(package.name for package in as_named(tree, ""))
