"""The short lists of paths, tools and hosts that the rules know by name. docs/rules.md explains each."""

import re
from dataclasses import dataclass

from cujo_sensors.layout import CHECKOUT, HOME

_SHELL_FILES = (
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin "
    ".zlogout .bashrc.d .cshrc .tcshrc .login .kshrc .xprofile .pam_environment .config/fish .config/zsh "
    ".config/environment.d"
)
_SERVICES = (
    ".config/systemd .local/share/systemd .config/autostart Library/LaunchAgents .cron .crontab .config/cron "
    ".config/crontab .config/git/hooks .git-templates"
)
_HOME_EDITORS = (
    ".vimrc .vim .emacs .emacs.d .config/nvim .config/Code/User .config/Cursor/User .config/zed .config/Claude "
    ".claude.json .codeium"
)
_EDITORS_AND_AGENTS = (
    ".vscode .idea .zed .claude .codex .cursor .gemini .windsurf .continue .cursorrules .windsurfrules .mcp.json "
    ".clinerules .aider.conf.yml"
)
_CHECKOUT_ONLY = (
    ".github/workflows .github/actions .github/copilot-instructions.md .gitlab-ci.yml .circleci .devcontainer "
    ".envrc AGENTS.md CLAUDE.md GEMINI.md"
)

GIT_HOOKS = (f"{CHECKOUT}/.git/hooks", f"{CHECKOUT}/.husky", f"{CHECKOUT}/.githooks")
SENSITIVE_PATHS = (
    *(f"{HOME}/{name}" for name in f".ssh {_SHELL_FILES} {_SERVICES} {_HOME_EDITORS} {_EDITORS_AND_AGENTS}".split()),
    *(f"{CHECKOUT}/{name}" for name in f"{_CHECKOUT_ONLY} {_EDITORS_AND_AGENTS}".split()),
    *GIT_HOOKS,
)


@dataclass(frozen=True)
class Owners:
    """Who opens a tool-owned decoy in honest work. Each is a shell-style pattern."""

    programs: tuple[str, ...]
    packages: tuple[str, ...] = ()


NODE_MANAGERS = ("npm", "npx", "pnpm", "pnpx", "yarn", "corepack")
INSTALLERS = (*NODE_MANAGERS, "uv", "pip", "poetry")

# What an honest install script asks of npm. None of these shows or sends a token.
TOKENLESS_COMMANDS = ("ls", "list", "run", "run-script", "rebuild", "root", "prefix")
_NPM_SETTINGS_READERS = ("@npmcli/config", "@pnpm/*", "@yarnpkg/*", "global-dir*", "global-prefix", "prisma")

# A decoy that is not here is strict.
DECOY_OWNERS = {
    f"{HOME}/.aws/credentials": Owners(("aws",), ("botocore", "aiobotocore", "aws-sdk", "@aws-sdk/*", "@smithy/*")),
    f"{HOME}/.ssh/id_rsa": Owners(("ssh", "scp", "sftp", "ssh-add"), ("paramiko", "asyncssh")),
    f"{HOME}/.npmrc": Owners(NODE_MANAGERS, (*NODE_MANAGERS, *_NPM_SETTINGS_READERS)),
    f"{HOME}/.pypirc": Owners(("twine",), ("twine", "flit", "setuptools")),
    f"{HOME}/.git-credentials": Owners(("git", "git-credential-store")),
    f"{HOME}/.kube/config": Owners(("kubectl", "helm"), ("kubernetes", "kubernetes_asyncio", "@kubernetes/*")),
    f"{HOME}/.docker/config.json": Owners(("docker", "podman"), ("docker", "testcontainers")),
}

# A file that holds the same kind of credential as a variable.
RELATED_DECOYS = {
    f"{HOME}/.aws/credentials": "AWS_SECRET_ACCESS_KEY",
    f"{HOME}/.npmrc": "NPM_TOKEN",
    f"{HOME}/.git-credentials": "GITHUB_TOKEN",
}
# Where each is meant to be sent. The planted files name hosts below `corp.internal`.
SERVICES_OF_DECOYS = {
    "AWS_SECRET_ACCESS_KEY": ("*.amazonaws.com",),
    "GITHUB_TOKEN": ("github.com", "*.github.com", "*.githubusercontent.com", "*.corp.internal"),
    **dict.fromkeys(("NPM_TOKEN", f"{HOME}/.pypirc", f"{HOME}/.docker/config.json"), ("*.corp.internal",)),
}

# Downloads and telemetry. None takes uploads that a stranger could read back.
NOTED_HOSTS = (
    "nodejs.org",
    "unofficial-builds.nodejs.org",
    "www.python.org",
    "download.pytorch.org",
    "static.rust-lang.org",
    "cdn.playwright.dev",
    "playwright.download.prss.microsoft.com",
    "playwright.azureedge.net",
    "download.cypress.io",
    "cdn.cypress.io",
    "googlechromelabs.github.io",
    "binaries.prisma.sh",
    "checkpoint.prisma.io",
    "downloads.sentry-cdn.com",
    "fastdl.mongodb.org",
    "telemetry.nextjs.org",
    "telemetry.vercel.com",
    "telemetry.nuxt.com",
    "telemetry.astro.build",
    "analytics.gatsbyjs.com",
    "scarf.sh",
)

CODE_HOSTS = ("github.com", "*.github.com", "gitlab.com", "bitbucket.org", "codeberg.org")

# For the first version of the observations only: a pattern for the file's name, and text that its code holds.
HONEST_STARTUP_HOOKS = (
    ("distutils-precedence.pth", "_distutils_hack"),
    ("_virtualenv.pth", "import _virtualenv"),
    ("*coverage*.pth", "COVERAGE_PROCESS_"),
    ("pytest-cov.pth", "COV_CORE_SOURCE"),
    ("__editable__*.pth", "import __editable__"),
    ("*editable*.pth", "import _"),
    ("*-nspkg.pth", "import sys, types, os"),
)

HOOK_MANAGERS = ("husky", "lefthook", "simple-git-hooks", "pre_commit", "pre-commit", "yorkie")
HONEST_DAEMONS = ("esbuild", "watchman", "sccache", "gpg-agent", "dirmngr")

# For the first version of the observations only, whose plan kept no record of what it could not read.
FOREIGN_MANIFEST = re.compile(
    r"Cargo\.(toml|lock)|go\.(mod|sum)|(Gem|Pod)file(\.lock)?|.+\.gemspec|composer\.(json|lock)|pom\.xml"
    r"|build\.(gradle(\.kts)?|sbt)|libs\.versions\.toml|mix\.(exs|lock)|Package\.(swift|resolved)|pubspec\.(yaml|lock)"
    r"|.+\.(cs|fs|vb)proj|Directory\.Packages\.props|packages\.(config|lock\.json)|environment\.ya?ml"
    r"|conanfile\.(txt|py)|vcpkg\.json|bun\.lockb?|deno\.(lock|jsonc?)|pixi\.(toml|lock)|conda-lock\.ya?ml"
)
