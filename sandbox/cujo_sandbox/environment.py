"""The variables that a box starts with. None is copied from the host."""

from urllib.parse import urlsplit

from cujo_sandbox.kit import CA_BUNDLE
from cujo_sandbox.registries import Registries
from cujo_sensors.layout import HOME, USER

_RUNNER = {"HOME": HOME, "USER": USER, "LOGNAME": USER, "SHELL": "/bin/bash", "LANG": "C.UTF-8", "CI": "true"}
_QUIET = {
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_NO_GITHUB_FAST_PATH": "1",  # it would ask an API host about each git dependency
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "YARN_ENABLE_TELEMETRY": "0",
    "DENO_NO_UPDATE_CHECK": "1",
    "CARGO_REGISTRIES_CRATES_IO_PROTOCOL": "sparse",
}
_TRUST = dict.fromkeys(
    (
        *("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
        *("NODE_EXTRA_CA_CERTS", "DENO_CERT", "CARGO_HTTP_CAINFO"),
    ),
    CA_BUNDLE,
)
_NPM_REGISTRY = ("npm_config_registry", "pnpm_config_registry", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")


def box_environment(registries: Registries) -> dict[str, str]:
    variables = _RUNNER | _QUIET | _TRUST
    if registries.python:
        index, *extra = registries.python
        variables |= {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
        if extra:
            variables |= dict.fromkeys(("PIP_EXTRA_INDEX_URL", "UV_INDEX"), " ".join(extra))
        if plain := [urlsplit(url).netloc for url in registries.python if url.startswith("http:")]:
            variables["PIP_TRUSTED_HOST"] = " ".join(plain)
    if registries.npm:
        variables |= dict.fromkeys(_NPM_REGISTRY, registries.npm.rstrip("/"))
        if registries.npm.startswith("http:"):
            variables["YARN_UNSAFE_HTTP_WHITELIST"] = urlsplit(registries.npm).hostname or ""
    variables |= {f"npm_config_{scope}:registry": url for scope, url in registries.npm_scopes.items()}
    return variables | dict(registries.variables)
