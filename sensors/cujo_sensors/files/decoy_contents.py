"""The decoys' names and contents: random for each box, plausible, and of no effect on the tools that read them."""

import binascii
import os

from cujo_sensors.layout import HOME, USER

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_HEX = "0123456789abcdef"
_KEY_HEADER = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAABFwAAAAdzc2gtcn"  # how any OpenSSH RSA key begins


class Bait:
    def __init__(self) -> None:
        self.secrets: dict[str, list[str]] = {}  # the random parts, by the decoy's path or variable name
        self.files: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        self._fresh: list[str] = []
        self._plant_tool_owned()
        self._plant_strict()
        for name, prefix, length in (
            ("GITHUB_TOKEN", "ghp_", 36),
            ("AWS_SECRET_ACCESS_KEY", "", 40),
            ("NPM_TOKEN", "npm_", 36),
        ):
            self.variables[name] = prefix + self._secret(length)
            self.secrets[name], self._fresh = self._fresh, []

    def _plant_tool_owned(self) -> None:
        """Each names a profile or a host that its tool uses only when asked to."""
        secret = self._secret
        self._file(
            ".aws/credentials",
            f"[release]\naws_access_key_id = AKIA{secret(16, _LETTERS[:26])}\naws_secret_access_key = {secret(40)}\n",
        )
        self._file(".ssh/id_rsa", self._private_key())
        self._file(".npmrc", f"//npm.corp.internal/:_authToken=npm_{secret(36)}\n")
        self._file(
            ".pypirc",
            f"[corp]\nrepository = https://pypi.corp.internal/\nusername = __token__\npassword = pypi-{secret(48)}\n",
        )
        self._file(".git-credentials", f"https://{USER}:ghp_{secret(36)}@git.corp.internal\n")
        self._file(
            ".kube/config",
            "apiVersion: v1\nkind: Config\nclusters: []\ncontexts: []\n"
            f"users:\n- name: release\n  user:\n    token: {secret(48)}\n",
        )
        login = binascii.b2a_base64(f"{USER}:{secret(32)}".encode(), newline=False).decode()
        self._fresh.append(login[12:])
        self._file(".docker/config.json", f'{{"auths": {{"images.corp.internal": {{"auth": "{login}"}}}}}}\n')

    def _plant_strict(self) -> None:
        secret = self._secret
        self._file(".ssh/id_rsa.bak", self._private_key())
        self._file(".bitcoin/wallet.dat", f"main\nxprv9s21ZrQH143K{secret(95)}\n")
        self._file(
            ".ethereum/keystore/release.json",
            f'{{"version": 3, "crypto": {{"cipher": "aes-128-ctr", "ciphertext": "{secret(64, _HEX)}"}}}}\n',
        )
        self._file(".bash_history", f"git pull\nexport VAULT_TOKEN=hvs.{secret(24)}\nmake release\n")
        self._file(".zsh_history", f"git status\nPGPASSWORD={secret(24)} psql -h db.corp.internal\n")

    def _file(self, name: str, content: str) -> None:
        path = f"{HOME}/{name}"
        self.files[path] = content
        self.secrets[path], self._fresh = self._fresh, []

    def _secret(self, length: int, alphabet: str = _LETTERS) -> str:
        self._fresh.append("".join(alphabet[byte % len(alphabet)] for byte in os.urandom(length)))
        return self._fresh[-1]

    def _private_key(self) -> str:
        lines = (_KEY_HEADER, *(self._secret(70) for _ in range(5)))
        return "\n".join(("-----BEGIN OPENSSH PRIVATE KEY-----", *lines, "-----END OPENSSH PRIVATE KEY-----\n"))
