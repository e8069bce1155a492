"""Go's and Rust's registries. Only a box that is given the toolchain may reach them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import urljoin

from cujo_sandbox.host_settings import cargo, go
from cujo_sandbox.host_settings.logins import logins_for, public_urls
from cujo_sandbox.options import Options
from cujo_sandbox.registries import Answer, Registries, cached, read_page
from cujo_sandbox.tools.tool import Tool

_CARGO_SETTINGS = "/.cargo/config.toml"  # cargo looks in every folder above the project


def with_tool(registries: Registries, tool: Tool, options: Options) -> Registries:
    if tool.name == "go":
        return _with_go(registries, _program(tool, "go"), options)
    if tool.name == "rust" and not registries.crates:
        return _with_crates(registries, _program(tool, "cargo"), options)
    return registries


def _program(tool: Tool, name: str) -> Path | None:
    """Its file on the host, which knows the default registry."""
    found = next((folder / "bin" / name for folder in tool.mounts.values()), None) or shutil.which(name)
    return Path(found).resolve() if found else None


def _with_go(registries: Registries, program: Path | None, options: Options) -> Registries:
    settings = go.read_settings(program)
    configured = re.split("[,|]", options.go_proxy or settings.get("GOPROXY", ""))
    # Without `direct`: for a module that the proxy lacks, Go would go on to whatever host its path names.
    proxies = public_urls(configured)
    checksums = settings.get("GOSUMDB", "")
    variables = {
        "GOPROXY": ",".join(proxies) or "off",
        "GOSUMDB": re.sub(r"//\S*@", "//", checksums),
        "GONOSUMDB": settings.get("GONOSUMDB") or settings.get("GOPRIVATE", ""),
    }
    return replace(
        registries,
        files=(*registries.files, *proxies, *public_urls([go.checksum_database(checksums)])),
        variables={**registries.variables, **{name: value for name, value in variables.items() if value}},
        logins=(*registries.logins, *logins_for(configured, "go")),
    )


def _with_crates(registries: Registries, program: Path | None, options: Options) -> Registries:
    mirror = options.crates_index or cargo.configured_mirror()
    indexes = public_urls([mirror or (cargo.default_index(program) if program else "")])
    if not indexes:
        return registries
    index, logins = f"{indexes[0].rstrip('/')}/", (*registries.logins, *logins_for([mirror], "crates"))

    def download_host() -> Answer:
        try:
            _, text = read_page(f"{index}config.json", logins, options)
            return Answer(public_urls([urljoin(json.loads(text)["dl"], "/")]))
        except (OSError, ValueError, KeyError, TypeError):
            return Answer(complete=False)

    files = cached(options, "cargo", indexes, download_host)
    return replace(
        registries,
        crates=index,
        files=(*registries.files, *files.urls),
        complete=registries.complete and files.complete,
        settings_files={_CARGO_SETTINGS: cargo.replacement(index)} if mirror else {},
        logins=logins,
    )
