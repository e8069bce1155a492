"""What a workflow's steps need of Node in a box."""

from collections.abc import Sequence
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction
from cujo_service.scan.ecosystems.node.failures import NO_BROWSER, lacks_browser
from cujo_service.scan.ecosystems.node.install import PNPM_VARIABLE
from cujo_service.scan.ecosystems.node.scripts import TOOLS
from cujo_service.scan.ecosystems.node.tasks import Tasks
from cujo_service.scan.ecosystems.node.tests.script import CHECKS, TestScript, note_browser_suites
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.repository.tree import Tree

_NODE = SetupAction("node", "node-version")
# The project was installed just before its job, and `npm ci` would delete that to do the same again.
_NPM = """\
if [[ $1 =~ ^(ci|i|install|clean-install)$ && node_modules/.package-lock.json -nt package.json ]]; then
  for word in "${@:2}"; do [[ $word != -* || $word =~ ^(-g|--global|--prefix.*|--location.*)$ ]] && exec npm "$@"; done
  [[ package-lock.json -nt node_modules/.package-lock.json ]] || exit 0
fi
exec npm "$@"
"""
# The box has the manager that `packageManager` names.
_COREPACK = '[[ $1 =~ ^(npm|pnpm|yarn) ]] && exec "${1%@*}" "${@:2}"\nexit 0\n'


class OpenedScripts:
    """The scripts of package.json that chain several suites or linters. A manager puts their programs first on PATH."""

    collect: Sequence[str] = (f"{CHECKS}/*.log",)

    def __init__(self, tree: Tree) -> None:
        self._tree, self._script = tree, TestScript(tree)

    def script_for(self, command: Command) -> str | None:
        roles = Tasks(self._tree).roles(command)
        is_mixed = roles.count(Role.TEST) > 1 or Role.CHECK in roles or Role.BROWSER_TEST in roles
        return self._script.write([(command.as_text(), command.folder)]) if is_mixed and command.is_literal else None

    def amend(self, runner: Runner, run: TestRun, report: StepReport) -> TestRun:
        if lacks_browser(run, report):
            return replace(run, obstacle=NO_BROWSER, is_beyond_box=True)
        note_browser_suites(runner, self._script.browser_suites)
        return replace(self._script.by_suite(run, report), chores=tuple(self._script.chores(report)))


JOB_SUPPORT = JobSupport(
    setup_actions={
        "actions/setup-node": _NODE,
        "ljharb/actions/node/install": _NODE,
        "oven-sh/setup-bun": SetupAction("bun", "bun-version"),
        "denoland/setup-deno": SetupAction("deno", "deno-version"),
        "pnpm/action-setup": SetupAction(version_input="version", variable=PNPM_VARIABLE),
    },
    needless_actions="npm-install",
    images={"node": "node", "node_js": "node", "bun": "bun", "deno": "deno"},
    reserved_variables=(
        r"(P?NPM_CONFIG|YARN|BUN_CONFIG)_(\w*REGISTRY\w*|CACHE\w*|PREFIX|USERCONFIG|ENABLE_IMMUTABLE_INSTALLS)"
    ),
    installer_variables=r"(P?NPM_CONFIG|YARN|BUN_CONFIG)_\w+",
    variables={"npm_config_prefix": TOOLS, "PATH": f"{TOOLS}/bin:${{PATH}}"},
    wrappers=lambda: {"npm": _NPM, "corepack": _COREPACK},
    tools_for=lambda command: {command.program: ""} if command.program in ("bun", "deno") else {},
    open_commands=OpenedScripts,
)
