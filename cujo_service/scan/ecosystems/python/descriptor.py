"""Python projects and PyPI packages."""

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects
from cujo_service.scan.ecosystems.python import credentials, discovery
from cujo_service.scan.ecosystems.python.conda import conda_notices
from cujo_service.scan.ecosystems.python.dependencies.locations import package_at
from cujo_service.scan.ecosystems.python.honest_hooks import is_honest_hook
from cujo_service.scan.ecosystems.python.job_support import JOB_SUPPORT
from cujo_service.scan.ecosystems.python.locks.mismatches import mismatches
from cujo_service.scan.ecosystems.python.manifests.dependents import dependents
from cujo_service.scan.ecosystems.python.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.python.registry_settings import REGISTRY_SETTINGS, REGISTRY_VARIABLES
from cujo_service.scan.ecosystems.python.scripts import PACKAGES
from cujo_service.scan.ecosystems.python.waking import PythonLanguage
from cujo_service.scan.model.traits import Traits

_LANGUAGE = PythonLanguage()

PYTHON = Ecosystem(
    name="pypi",
    title="Python",
    sources=(".py",),
    manifests=(
        r"(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)$"
        r"|(^|/)(pyproject\.toml|setup\.(py|cfg)|tox\.(ini|toml)|Pipfile(\.lock)?|(uv|poetry|pdm)\.(lock|toml)"
        r"|noxfile\.py|hatch\.toml|pylock(\.[^/]+)?\.toml)$"
    ),
    registry_settings=REGISTRY_SETTINGS,
    registry_variables=REGISTRY_VARIABLES,
    install_commands=("pip install", "pip3 install", "pipx install", "uv tool install", "session.install"),
    run_commands=("uvx", "pipx run", "uv tool run"),
    loader_variables=("PYTHON", "UV_", "PIP_"),
    traits=Traits(
        package_at=package_at,
        normal_name=canonicalize_name,
        package_folder=f"{PACKAGES}/[^/]+",
        credentials=(credentials.TOKEN,),
        credential_readers=credentials.READERS,
        installers=("uv", "pip", "poetry"),
        downloads_with=(("-m", "pip"),),
        interpreter="python",
        interpreter_options=("-W", "-X"),
        stack_endings=(".py", ".pth"),
        is_honest_hook=is_honest_hook,
        hook_managers=("pre_commit", "pre-commit"),
        noted_hosts=("www.python.org", "download.pytorch.org"),
    ),
    jobs=JOB_SUPPORT,
    projects=Projects(discovery.find_project, discovery.needed_tools, discovery.role, dependents, discovery.blank),
    dependencies=Dependencies(
        discovery.dependency_folders,
        discovery.resolve,
        discovery.reads,
        lambda tree, path: [*mismatches(tree, path)],
        conda_notices,
    ),
    coverage=_LANGUAGE,
    waking=_LANGUAGE,
    one_package=ONE_PACKAGE,
)
