"""The short lists of paths, tools and hosts that the rules know by name. docs/rules.md explains each."""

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

CODE_HOSTS = ("github.com", "*.github.com", "gitlab.com", "bitbucket.org", "codeberg.org")

HONEST_DAEMONS = ("esbuild", "watchman", "sccache", "gpg-agent", "dirmngr")

# Where a cloud's machine gets its credentials, and the rows in the table of decoys whose libraries ask there.
METADATA_SERVICES = ("169.254.169.254", "169.254.170.2", "fd00:ec2::254", "metadata.google.internal", "metadata")
CLOUDS = ("aws", "gcloud", "azure")
