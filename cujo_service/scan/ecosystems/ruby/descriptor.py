"""Ruby projects and gems."""

from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects, RegistrySetting
from cujo_service.scan.ecosystems.ruby import credentials, discovery
from cujo_service.scan.ecosystems.ruby.examine import GemResolution
from cujo_service.scan.ecosystems.ruby.job_support import JOB_SUPPORT
from cujo_service.scan.ecosystems.ruby.needs import needed_tools
from cujo_service.scan.ecosystems.ruby.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.ruby.scripts import GEM_FOLDER, package_at
from cujo_service.scan.ecosystems.ruby.waking import RubyLanguage
from cujo_service.scan.model.traits import Traits

_LANGUAGE = RubyLanguage()

RUBY = Ecosystem(
    name="gem",
    title="Ruby",
    sources=(".rb",),
    manifests=r"(^|/)(Gemfile(\.lock)?|gems\.locked|[^/]+\.gemspec|gemfiles/[^/]+\.gemfile(\.lock)?)$",
    registry_settings=(
        # Every Gemfile names its source, the default one too, so a new Gemfile is no news. A box reaches no other.
        RegistrySetting(r"(^|/)(Gemfile|gems\.rb|[^/]+\.gemfile)$", r"\bsource\b", is_lock=True, omits_default=True),
        # A source's address ends in a slash there, and a git repository's does not.
        RegistrySetting(r"(^|/)(Gemfile\.lock|gems\.locked)$", r"remote: \S+/$", is_lock=True),
        RegistrySetting(r"(^|/)(\.bundle/config|\.gemrc)$", r"mirror|sources"),
    ),
    registry_variables=r"BUNDLE_MIRROR__|bundle config.* mirror\.|\bgem (sources|install.* --source)\b",
    install_commands=("gem install", "bundle add"),
    run_commands=("gem exec",),
    loader_variables=("RUBY", "GEM", "BUNDLE"),
    traits=Traits(
        package_at=package_at,
        package_folder=GEM_FOLDER,
        credentials=(credentials.KEY,),
        credential_readers=credentials.READERS,
        installers=("bundle", "bundler", "gem"),
        interpreter="ruby",
        interpreter_options=("-I", "-r", "-C", "-E"),
        stack_endings=(".rb", ".rake", ".gemspec", "/Gemfile", "/Rakefile"),
        hook_managers=("overcommit", "lefthook"),
    ),
    jobs=JOB_SUPPORT,
    projects=Projects(discovery.find_project, needed_tools, discovery.role, discovery.dependents),
    dependencies=Dependencies(discovery.dependency_folders, GemResolution, discovery.reads),
    coverage=_LANGUAGE,
    waking=_LANGUAGE,
    one_package=ONE_PACKAGE,
)
