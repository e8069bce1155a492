"""The short lists of paths, tools and hosts that the rules know by name. docs/rules.md explains each."""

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

CODE_HOSTS = ("github.com", "*.github.com", "gitlab.com", "bitbucket.org", "codeberg.org")

HONEST_DAEMONS = ("esbuild", "watchman", "sccache", "gpg-agent", "dirmngr")
