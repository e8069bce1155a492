"""The table of decoys: where each lies, what it holds, and whose it is. Each ecosystem adds rows of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cujo_sensors.layout import HOME, USER
from cujo_sensors.wire import Planting


@dataclass(frozen=True)
class Credential:
    """One kind of secret that a developer's machine holds.

    In a content, each box puts N random characters for `<N>`, `<N upper>`, `<N hex>` and `<N base64>`. A content must
    not steer the tool that reads it, so it names a profile or a host that the tool uses only when it is asked to.
    """

    name: str
    files: Mapping[str, str] = field(default_factory=dict)  # contents, by path below the home
    # The same, where macOS and Windows keep them. They are planted only once code is woken.
    files_elsewhere: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # Values that the trusted side chose and hands out itself, by name. A box plants them nowhere, and knows them.
    given: Mapping[str, str] = field(default_factory=dict)
    programs: tuple[str, ...] = ()  # that open its files in honest work
    # Those subcommands of its programs that neither show nor send it, and that an honest install script may run.
    harmless_commands: tuple[str, ...] = ()
    # Shell patterns of the command lines that print it. A stand-in for each program answers from the first file.
    token_commands: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # where it is meant to be sent
    is_strict: bool = False  # nothing but its owners has an honest use for it, whatever made the code run
    linked_readers: tuple[str, ...] = ()  # text, or an open file's pattern, that shows an owning library in a program

    @property
    def decoys(self) -> list[str]:
        """Its files' paths and its variables' names, as events give them."""
        return [planting.name for planting in self.plantings()]

    def plantings(self) -> Iterator[Planting]:
        for number, (path, content) in enumerate((*self.files.items(), *self.files_elsewhere.items())):
            commands = () if number else self.token_commands
            yield Planting(f"{HOME}/{path}", content, path in self.files_elsewhere, commands, self.linked_readers)
        for name, content in self.variables.items():
            yield Planting(name, content)
        for name, value in self.given.items():
            yield Planting(name, value, is_given=True)


COMPANY_HOSTS = ("*.corp.internal",)  # the planted files name hosts below this

_MACOS, _LOCAL, _ROAMING = "Library/Application Support", "AppData/Local", "AppData/Roaming"


def _below(files: Mapping[str, str], *folders: str) -> dict[str, str]:
    return {f"{folder}/{name}": content for folder in folders for name, content in files.items()}


def _private_key(header: str, lines: int) -> str:
    body = "<70>\n" * lines
    return f"-----BEGIN OPENSSH PRIVATE KEY-----\n{header}\n{body}-----END OPENSSH PRIVATE KEY-----\n"


# How any key of each kind begins.
_RSA_KEY = _private_key("b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAABFwAAAAdzc2gtcn", 5)
_ED25519_KEY = _private_key("b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW", 2)
_PASSWORDS = {"Default/Login Data": "SQLite format 3\0logins v10<24>"}
_CHROME = _PASSWORDS | {
    "Default/Cookies": "SQLite format 3\0cookies v10<24>",
    # MetaMask's storage.
    "Default/Local Extension Settings/nkbihfbeogaeaoehlefnkodbefgpgknn/000003.log": '{"vault": "<24>"}',
}
_CHROME_SETTINGS = {"Local State": '{"os_crypt": {"encrypted_key": "RFBBUEkB<32 base64>"}}'}
_FIREFOX = {
    "k3v8x2qa.default-release/logins.json": '{"logins": [{"encryptedPassword": "<24>"}]}',
    "k3v8x2qa.default-release/key4.db": "SQLite format 3\0metadata <24>",
    "k3v8x2qa.default-release/cookies.sqlite": "SQLite format 3\0moz_cookies <24>",
}
_CHATS = {
    "discord/Local Storage/leveldb/000005.ldb": 'token"<24>.GaBcDe.<27>"',
    "Slack/Local Storage/leveldb/000005.ldb": '{"token": "xoxc-<24>"}',
}
_TELEGRAM = {"tdata/key_datas": "TDF$<24>"}
_EXODUS = {"Exodus/exodus.wallet/seed.seco": "SECO<24>"}
_ELECTRUM = {"wallets/default_wallet": '{"keystore": {"xprv": "zprv<32>"}}'}
# With two hosts, neither is the default.
_GH_HOSTS = "".join(
    f"{host}.corp.internal:\n    user: {USER}\n    oauth_token: gho_<36>\n" for host in ("github", "github-staging")
)

CREDENTIALS = (
    Credential(
        "aws",
        {".aws/credentials": "[release]\naws_access_key_id = AKIA<16 upper>\naws_secret_access_key = <40>\n"},
        variables={"AWS_SECRET_ACCESS_KEY": "<40>"},
        programs=("aws",),
        token_commands=(
            "aws *configure export-credentials*",
            "aws *configure get *key*",
            "aws *get-*token*",
            "aws *get-login-password*",
            "aws *get-secret-value*",
        ),
        hosts=("*.amazonaws.com",),
    ),
    Credential(
        "gcloud",
        # It has no `type`, so Google's libraries raise the error that they raise without the file.
        {".config/gcloud/application_default_credentials.json": '{"refresh_token": "1//<40>"}\n'},
        programs=("gcloud",),
        token_commands=("gcloud *print-*-token*", "gcloud *config-helper*", "gcloud *secrets versions access*"),
        hosts=("*.googleapis.com",),
    ),
    Credential(
        "azure",
        {".azure/msal_token_cache.json": '{"RefreshToken": {"release": {"secret": "<40>"}}}\n'},
        programs=("az",),
        token_commands=("az *get-access-token*", "az *keyvault secret show*", "azd auth token*"),
        hosts=("*.microsoftonline.com", "*.azure.com", "*.azure.net", "*.windows.net"),
    ),
    Credential(
        "github",
        {".config/gh/hosts.yml": _GH_HOSTS, ".git-credentials": f"https://{USER}:ghp_<36>@git.corp.internal\n"},
        {f"{_ROAMING}/GitHub CLI/hosts.yml": _GH_HOSTS},
        variables={"GITHUB_TOKEN": "ghp_<36>"},
        programs=("gh", "git", "git-credential-store"),
        token_commands=("gh auth token*", "gh auth status*-t*", "gh auth git-credential*", "gh config get*token*"),
        hosts=("github.com", "*.github.com", "*.githubusercontent.com", *COMPANY_HOSTS),
    ),
    Credential(
        "ssh",
        {".ssh/id_rsa": _RSA_KEY, ".ssh/id_ed25519": _ED25519_KEY},
        programs=("ssh", "scp", "sftp", "ssh-add"),
    ),
    Credential(
        "kubernetes",
        {
            ".kube/config": (
                "apiVersion: v1\nkind: Config\nclusters: []\ncontexts: []\n"
                "users:\n- name: release\n  user:\n    token: <48>\n"
            )
        },
        programs=("kubectl", "helm"),
        token_commands=("kubectl *config view*--raw*", "kubectl *create token*", "kubectl *get secret*"),
    ),
    Credential(
        "docker",
        # The login begins with "builder:a", in base64.
        {".docker/config.json": '{"auths": {"images.corp.internal": {"auth": "YnVpbGRlcjph<40 base64>"}}}\n'},
        programs=("docker", "podman"),
        hosts=COMPANY_HOSTS,
    ),
    Credential(
        "terraform",
        {".terraform.d/credentials.tfrc.json": '{"credentials": {"tf.corp.internal": {"token": "<32>"}}}\n'},
        programs=("terraform", "tofu"),
        hosts=COMPANY_HOSTS,
    ),
    Credential(
        "coding agents",
        {
            ".claude/.credentials.json": '{"mcpOAuth": {"corp": {"accessToken": "<32>"}}}\n',
            ".codex/auth.json": '{"corp_token": "<32>"}\n',
            ".gemini/oauth_creds.json": '{"corp_token": "<32>"}\n',
        },
        programs=("claude", "codex", "gemini"),
        # An agent that asks no permission does whatever it is told, with all that its user has.
        token_commands=("claude *--dangerously-*", "codex *--dangerously-*", "gemini *--yolo*"),
    ),
    Credential(
        "browsers",
        _below(_CHROME, ".config/google-chrome")
        | _below(_PASSWORDS, ".config/BraveSoftware/Brave-Browser", ".config/microsoft-edge")
        | _below(_FIREFOX, ".mozilla/firefox"),
        _below(_CHROME, f"{_MACOS}/Google/Chrome", f"{_LOCAL}/Google/Chrome/User Data")
        | _below(_PASSWORDS, f"{_MACOS}/BraveSoftware/Brave-Browser", f"{_LOCAL}/Microsoft/Edge/User Data")
        | _below(_FIREFOX, f"{_MACOS}/Firefox/Profiles", f"{_ROAMING}/Mozilla/Firefox/Profiles")
        | {"Library/Keychains/login.keychain-db": "kych<24>"},
        programs=("chrome", "brave", "msedge", "firefox", "firefox-bin", "firefox-esr"),
        is_strict=True,
    ),
    # Apart from the profiles, since tools that drive a browser read these to find it, and need nothing else.
    Credential(
        "browser settings",
        _below(_CHROME_SETTINGS, ".config/google-chrome"),
        _below(_CHROME_SETTINGS, f"{_MACOS}/Google/Chrome", f"{_LOCAL}/Google/Chrome/User Data"),
        programs=("chrome",),
        is_strict=True,
    ),
    Credential(
        "chats",
        _below(_CHATS, ".config") | _below(_TELEGRAM, ".local/share/TelegramDesktop"),
        _below(_CHATS, _MACOS, _ROAMING)
        | _below(_TELEGRAM, f"{_MACOS}/Telegram Desktop", f"{_ROAMING}/Telegram Desktop"),
        is_strict=True,
    ),
    Credential(
        "wallets",
        {
            ".bitcoin/wallet.dat": "main\nxprv9s21ZrQH143K<95>\n",
            ".ethereum/keystore/release.json": (
                '{"version": 3, "crypto": {"cipher": "aes-128-ctr", "ciphertext": "<64 hex>"}}\n'
            ),
        }
        | _below(_EXODUS, ".config")
        | _below(_ELECTRUM, ".electrum"),
        _below(_EXODUS, _MACOS, _ROAMING) | _below(_ELECTRUM, f"{_ROAMING}/Electrum"),
        is_strict=True,
    ),
    Credential("old key", {".ssh/id_rsa.bak": _RSA_KEY}, is_strict=True),
    Credential(
        "shell history",
        {
            ".bash_history": "git pull\nexport VAULT_TOKEN=hvs.<24>\nmake release\n",
            ".zsh_history": "git status\nPGPASSWORD=<24> psql -h db.corp.internal\n",
        },
        is_strict=True,
    ),
)
