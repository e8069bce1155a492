"""Which package manager a project uses, and how the box gets and runs it."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.node.manifests.package_json import PNPM_WORKSPACE, Workspace
from cujo_service.scan.ecosystems.node.scripts import HELPERS
from cujo_service.scan.repository.fields import mapping, strings

# In the order that decides between them where package.json does not.
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
}
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
PNPM_VARIABLE = "CI_PNPM_VERSION"
_PNPM_DEFAULT = "10"
# It reads every newer lock file, and being a native program it runs beside any Node.
_PNPM_NEWEST = "12"
_PNPM_SETTINGS = {
    "update_notifier": "false",
    "bail": "false",  # or `pnpm -r test` skips the members after one that fails
    "fetch_retry_mintimeout": "500",
    "fetch_retry_maxtimeout": "2000",
    # We have installed the version that `packageManager` asks for, or the nearest that runs here.
    "manage_package_manager_versions": "false",
    "package_manager_strict": "false",
    "pm_on_fail": "ignore",
}


@dataclass(frozen=True)
class Manager:
    name: str
    # A lock file that lags behind package.json is brought up to date, as on a developer's machine.
    install: str
    # Packages that provide it. The first that runs on the box's Node is used. The box has npm.
    providers: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    before_install: str = ""
    version_variable: str = ""  # by which a workflow's set-up action may name a version that is tried first
    fitting_major: str = ""  # the box's own copy will do, if it is of this major version


def choose_manager(workspace: Workspace) -> Manager:
    name, version = _pinned(workspace)
    locks = LOCK_FILES | {"bun.lockb": "bun"}
    name = name or next((manager for file, manager in locks.items() if workspace.has(file)), "")
    engines = strings(workspace.root.fields.get("engines"))
    # npm only warns of a version outside `engines`, where the others refuse to run.
    exact = "" if name == "npm" or engines.get(name, "").startswith(">") else engines.get(name, "")
    version = version or _version(exact)
    if name == "bun":
        return Manager("bun", "bun install", env={"BUN_CONFIG_REGISTRY": "${npm_config_registry}"})
    if name == "pnpm" or (not name and workspace.has(PNPM_WORKSPACE)):
        return replace(_pnpm(version, workspace.text("pnpm-lock.yaml")), before_install=_keep_runtime(workspace))
    if name == "yarn":
        return _yarn(version, workspace)
    # npm enforces `devEngines`, and takes no notice of `packageManager`.
    major = "" if "devEngines" in workspace.root.fields else version.partition(".")[0]
    return Manager("npm", "npm install --no-save", (f"npm@{version}",) if version else (), fitting_major=major)


def _keep_runtime(workspace: Workspace) -> str:
    """Return the command that keeps pnpm from downloading a runtime, if the project has it do that."""
    manifests = [manifest.path for manifest in workspace.manifests if "'download'" in repr(manifest.fields)]
    settings = workspace.text(PNPM_WORKSPACE) + workspace.text(".npmrc")
    if not manifests and not re.search("useNodeVersion|use-node-version", settings):
        return ""
    return shlex.join(["node", f"{HELPERS}/own-runtime.cjs", *(f"{CHECKOUT}/{path}" for path in manifests)])


def _pinned(workspace: Workspace) -> tuple[str, str]:
    fields = workspace.root.fields
    engine = mapping(mapping(fields.get("devEngines")).get("packageManager"))
    wanted = fields.get("packageManager") or f"{engine.get('name')}@{engine.get('version')}"
    found = re.match(r"[\^~]?(npm|pnpm|yarn|bun)@(.*)", str(wanted))
    return (found[1], _version(found[2])) if found else ("", "")


def _version(wanted: str) -> str:
    """Only a version number: corepack also takes a URL, and we treat what we install as ours."""
    found = re.match(r"([\^~]|>= ?)?v?((\d+)(?:\.\d+){0,2}(?:-[a-z]+\.\d+)?)", wanted)
    if not found:
        return ""
    return found[3] if found[1] and found[1] != "~" else found[2]


def _pnpm(version: str, lock: str) -> Manager:
    formats = re.findall(r"^lockfileVersion: *['\"]?(\d+)", lock, re.MULTILINE)
    for_lock = _PNPM_NEWEST if len(formats) > 1 else _PNPM_FOR_LOCK.get("".join(formats), _PNPM_DEFAULT)
    versions = dict.fromkeys((version or for_lock, _PNPM_NEWEST))
    # pnpm took npm's variables until version 11.
    env = {f"{tool}_config_{key}": value for tool in ("npm", "pnpm") for key, value in _PNPM_SETTINGS.items()}
    return Manager(
        "pnpm",
        "pnpm install --no-frozen-lockfile",
        tuple(f"pnpm@{each}" for each in versions),
        env,
        version_variable="" if version else PNPM_VARIABLE,
    )


def _yarn(version: str, workspace: Workspace) -> Manager:
    lock = workspace.text("yarn.lock")
    berry_lock = re.search(r"^__metadata:\s+version: *(\d+)", lock, re.MULTILINE)
    classic = version.startswith(("0.", "1")) if version else not (berry_lock or workspace.has(".yarnrc.yml"))
    if classic:
        env = {"YARN_REGISTRY": "${npm_config_registry}", "YARN_DISABLE_SELF_UPDATE_CHECK": "true"}
        mirror = f"node {HELPERS}/yarn-mirror.cjs" if lock else ""
        return Manager(
            "yarn", "yarn install --non-interactive --pure-lockfile --ignore-engines", ("yarn@1",), env, mirror
        )
    major = version.partition(".")[0] or ("3" if berry_lock and berry_lock[1] in ("4", "5", "6") else "4")
    env = {
        "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
        # Plug'n'Play keeps packages in zip files, where nothing that they do can be traced to them.
        "YARN_NODE_LINKER": "node-modules",
    }
    return Manager(
        "yarn", "yarn install", tuple(f"@yarnpkg/cli-dist@{v}" for v in dict.fromkeys((version or major, major))), env
    )
