"""One Ruby project in one box."""

import json
import posixpath
import re
from collections.abc import Sequence
from functools import cached_property, partial

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.ruby.manifests import gemfile_for, gemspecs_in, lock_of
from cujo_service.scan.ecosystems.ruby.results import read_results
from cujo_service.scan.ecosystems.ruby.scripts import PRELOADED, RESULTS, ROOT, VARIABLES, helpers
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import last_lines

# Takes the default source from RubyGems, so that a mirror applies as it does to any Gemfile.
DEFAULT_SOURCE = "source Gem.default_sources.first\n"
_SPEC = re.compile(r"spec/.*_spec\.rb")
_TEST = re.compile(r"test/(.*/)?(test_(?!helper)[^/]*|[^/]*_test)\.rb")
_TEST_TASK = re.compile(r"""Test(Task)?\.(new|create)(?![ (]*[:"'](?!test\b))|\btask[ (]+[:"']?test\b""")
_LOAD_ALL = 'bundle exec ruby -Ilib -I{0} -e \'Dir["{0}/**/{1}.rb"].sort.each {{ |file| require "./#{{file}}" }}\''
_MISSING_HEADER = re.compile(
    r"fatal error: ([\w/.+-]{1,60}\.h): No such file|checking for ([\w/.+-]{1,60}\.h)\.\.\. no"
)


def bundle_of(tree: Tree, folder: str) -> Shell:
    """Return what Bundler needs in a folder. A gem that has no Gemfile is given one, outside the checkout."""
    files = helpers(*PRELOADED)
    if gemfile_for(tree, folder):
        return Shell(VARIABLES, files)
    gemfile = posixpath.join(ROOT, "gemfiles", folder, "Gemfile")
    place = json.dumps(posixpath.join(CHECKOUT, folder), ensure_ascii=False).replace("#", r"\#")
    text = f"{DEFAULT_SOURCE}gemspec path: {place}\n%w[rake minitest test-unit].each {{ |name| gem name unless "
    text += "dependencies.any? { |named| named.name == name } }\n"
    return Shell(VARIABLES | {"BUNDLE_GEMFILE": gemfile}, files | {gemfile: text})


class RubyProject:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.folder = folder
        self._tree = tree

    def describe(self) -> tuple[str, str | None]:
        return "bundle install", " && ".join(self._test_commands) or None

    def prepare(self, runner: Runner) -> Readiness:
        return self._step(runner, "set up Bundler", "true")

    def install(self, runner: Runner) -> Readiness:
        """Install with the gems that Ruby ships where they will do, so that such a project needs no source."""
        gemfile = gemfile_for(self._tree, self.folder)
        # Or one more gem on head would bring newer versions of all the shipped ones than base has.
        preferring = [] if gemfile and lock_of(gemfile) in self._tree else ["--prefer-local"]
        attempts = [f"bundle install {option} >/dev/null 2>&1" for option in ("--local", *preferring)]
        return self._step(runner, "bundle install", " || ".join([*attempts, "bundle install"]))

    def shell(self) -> Shell:
        bundle = bundle_of(self._tree, self.folder)
        return Shell(bundle.env, bundle.files, (f"{RESULTS}/*",), partial(read_results, folder=self.folder))

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        if not (commands := self._test_commands):
            return None
        shell = self.shell()
        script = "".join(f"{command} || failed=1\n" for command in commands) + "exit ${failed:-0}"
        name = " && ".join(command.partition(" -I")[0] for command in commands)
        report = runner.run(
            Phase.TEST, name, script, cwd=self.folder, env=shell.env, files=shell.files, collect=shell.collect
        )
        return shell.results(report) or TestRun(report.ok, complete=False, output=last_lines(report.output))

    def _step(self, runner: Runner, name: str, command: str) -> Readiness:
        bundle = bundle_of(self._tree, self.folder)
        command = f"mkdir -p {RESULTS} && {{ {command}; }}"
        report = runner.run(Phase.INSTALL, name, command, cwd=self.folder, env=bundle.env, files=bundle.files)
        return Readiness(True) if report.ok else Readiness(False, last_lines(report.output), _obstacle(report.output))

    @cached_property
    def _test_commands(self) -> list[str]:
        paths = self._tree.below(self.folder)
        commands = []
        if any(map(_SPEC.fullmatch, paths)):
            commands.append("bundle exec rspec" if self._uses_rspec() else _LOAD_ALL.format("spec", "*_spec"))
        if any(map(_TEST.fullmatch, paths)):
            if "bin/rails" in paths and "config/application.rb" in paths:
                commands.append("bundle exec ruby bin/rails test")
            elif _TEST_TASK.search(self._text("Rakefile")) and self._names("rake"):
                commands.append("bundle exec rake test")
            else:
                commands.append(_LOAD_ALL.format("test", "{test_*,*_test}"))
        return commands

    def _uses_rspec(self) -> bool:
        """Minitest's specs lie in `spec` too."""
        return self._names("rspec") or posixpath.join(self.folder, ".rspec") in self._tree

    def _names(self, gem: str) -> bool:
        gemfile = gemfile_for(self._tree, self.folder)
        paths = [*gemspecs_in(self._tree, self.folder), *([gemfile, lock_of(gemfile)] if gemfile else [])]
        return (gem == "rake" and not gemfile) or any(gem in (self._tree.text(path) or "") for path in paths)

    def _text(self, name: str) -> str:
        return self._tree.text(posixpath.join(self.folder, name)) or ""


def _obstacle(output: str) -> Cause | None:
    if "Failed to build gem native extension" not in output or not (missing := _MISSING_HEADER.findall(output)):
        return None
    header = "".join(missing[-1])
    remedy = f"Install the development package that has {header} on the host, or add it to the image."
    return box_lacks(f"The box lacks {header}, which a gem's extension needs.", remedy)
