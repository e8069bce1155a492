"""Where Ruby's things lie in a box, and the files of `boxed` that a step takes along."""

import re
import shlex

from cujo_sandbox.tools.catalogue import GEM_HOME
from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.compiled import boxed_script

ROOT = f"{SCRATCH}/ruby"
HELPERS = f"{ROOT}/helpers"
RESULTS = f"{ROOT}/results"
# What every step that may start Bundler takes along, for `VARIABLES` to load.
PRELOADED = ("preload.rb", "rows.rb", "results.rb", "minitest.rb", "test_unit.rb", "rspec.rb")
VARIABLES = {
    "RUBYOPT": f"${{RUBYOPT}} -r{HELPERS}/preload.rb",
    "PATH": f"{GEM_HOME}/bin:${{PATH}}",
    # Or `bundle exec` would run the project's code in Bundler's own process, where it would pass for an installer's.
    "BUNDLE_DISABLE_EXEC_LOAD": "true",
    "BUNDLE_RETRY": "1",
}

# RubyGems' layout, in the box's folder of gems, in Ruby's own, or in one that a project names for Bundler.
_GEMS = r"/(?:ruby/home|ruby/resolving|(?:ruby|gems)/\d+\.\d+\.\d+)"
_INSTALLED = re.compile(
    rf"{_GEMS}/(?:gems/([^/]+?)-\d+(?:\.\w+)*(?:-[a-z][\w-]*)?|bundler/gems/([^/]+)-[0-9a-f]{{12}})/"
)
GEM_FOLDER = rf"{GEM_HOME}/(?:bundler/)?gems/[^/]+"


def helpers(*names: str) -> dict[str, str]:
    """Return these scripts by their paths in a box."""
    return {f"{HELPERS}/{name}": boxed_script(__package__, name) for name in names}


def helper_command(name: str, *arguments: str) -> str:
    return shlex.join(["ruby", f"{HELPERS}/{name}", *arguments])


def package_at(path: str) -> str | None:
    """Return the installed gem that holds this path. One from git goes by the name of its repository."""
    found = _INSTALLED.search(path)
    return found[1] or found[2] if found else None
