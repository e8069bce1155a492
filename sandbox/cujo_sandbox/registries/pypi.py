"""Python's indexes: those that `pip install` would use, from the files and variables that pip documents."""

import configparser
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from urllib.parse import urljoin, urlsplit

from uv import find_uv_bin

from cujo_sandbox.gateway.sites import Paths, Site
from cujo_sandbox.registries.inquiry import Answer, Inquiry, may_lead_to
from cujo_sandbox.registries.interface import TAR, ZIP, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import origins, sites_at

# A project with no files has only a heading, or the mark of the API's version.
_PROJECT_PAGE = r"""(?i)"files"\s*:|pypi:repository-version|Links for|\.(whl|tar\.\w+|tgz|zip|egg)["'#?<]"""
_ARCHIVES = {r"\.(whl|zip)": ZIP, r"\.(tar\.gz|tar\.bz2|tgz)": TAR, r"\.whl\.metadata": "(?im)^Metadata-Version:"}
PATHS = Paths(pages={r"\w[\w.-]*/?": _PROJECT_PAGE}, archives=_ARCHIVES, has_links=True)
_REFUSERS_PATHS = replace(PATHS, guesses="/?")  # a client asks every index for every package
_NO_SUCH_PAGE = "cujo-asks-for-no-such-package/"


class PythonIndex(RegistryKind):
    name = "pypi"
    title = "Python index"
    setting = Setting("python_indexes", "The URLs of Python indexes, the main one first.", True)
    variables = MappingProxyType(
        {
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_NO_GITHUB_FAST_PATH": "1",  # it would ask an API host about each git dependency
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_INPUT": "1",
        }
    )
    trust_variables = ("PIP_CERT", "REQUESTS_CA_BUNDLE")
    usual_page = "pip/"
    history_type = "application/vnd.pypi.simple.v1+json"

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        main, *extra = inquiry.setting or _configured_indexes()
        configured = [main or _default_index(), *extra]
        indexes = sites_at(configured, PATHS, reads_netrc=True)
        addresses = tuple(index.url for index in indexes)
        files = inquiry.remembered(addresses, lambda: self._file_hosts(indexes, inquiry))
        indexes = [replace(index, paths=_REFUSERS_PATHS) if index.url in files.refusers else index for index in indexes]
        sites = (*indexes, *sites_at(files.urls, Paths(archives=_ARCHIVES)))
        return RegistryAccess(sites, addresses, variables=_variables(configured), complete=files.complete)

    def _file_hosts(self, indexes: list[Site], inquiry: Inquiry) -> Answer:
        """Where the indexes send those who want a package that every mirror has, and which say no with 403."""
        answer = Answer()
        for index in indexes:
            try:
                if index is not indexes[0] and _says_no_with_403(index, inquiry):
                    answer.refusers.append(index.url)
                    if inquiry.status(index.url + self.usual_page, indexes) == 403:
                        continue
                url, text = inquiry.read_page(index.url + self.usual_page, indexes)
                if text is not None and not re.search(_PROJECT_PAGE, text):
                    raise ValueError("it is a maintenance page, or the like")
                links = re.findall(r"""href=["']([^"'#?]{1,2000}\.(?:whl|tar\.gz))["'#?]""", text or "")
                hosts = origins(urljoin(url, link) for link in ("", *links))
                answer.urls += [host for host in hosts if may_lead_to(index.url, host)]
            except (OSError, ValueError):
                answer.complete = False
        return answer

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        from packaging.utils import canonicalize_name

        return [f"{index}{canonicalize_name(package)}/" for index in access.addresses]

    def release_dates(self, page: bytes) -> dict[str, datetime]:
        from packaging.utils import parse_sdist_filename, parse_wheel_filename

        dates: dict[str, datetime] = {}
        for file in json.loads(page)["files"]:
            with suppress(ValueError):  # old files have names of other forms
                parse = parse_wheel_filename if file["filename"].endswith(".whl") else parse_sdist_filename
                version, moment = str(parse(file["filename"])[1]), datetime.fromisoformat(file["upload-time"])
                dates[version] = min(moment, dates.get(version, moment))
        return dates

    def normal_version(self, version: str) -> str:
        from packaging.utils import canonicalize_version

        return canonicalize_version(version)


def _says_no_with_403(index: Site, inquiry: Inquiry) -> bool:
    """Whether an index that works answers 403 for what it lacks, as object stores do. One that is closed does not."""
    if inquiry.status(index.url + _NO_SUCH_PAGE, [index]) != 403:
        return False
    with_list = replace(index, paths=Paths(pages={"": ""}))  # so that its list of projects gets the login
    return inquiry.status(index.url, [with_list]) == 200


def _variables(configured: list[str]) -> dict[str, str]:
    """Each address keeps its last slash, or its lack of one: a lock file records an index as it was spelt."""
    spelt = (site.url if url.endswith("/") else site.url[:-1] for url in configured for site in sites_at([url], PATHS))
    addresses = list(dict.fromkeys(spelt))
    main, extra = "".join(addresses[:1]), " ".join(addresses[1:])
    plain = " ".join(urlsplit(url).netloc for url in addresses if url.startswith("http:"))
    variables = {"PIP_INDEX_URL": main, "UV_DEFAULT_INDEX": main, "PIP_EXTRA_INDEX_URL": extra, "UV_INDEX": extra}
    return {name: value for name, value in (variables | {"PIP_TRUSTED_HOST": plain}).items() if value}


def _configuration_files() -> list[Path]:
    """The files that pip reads. The last one wins."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    shared = [Path(folder, "pip") for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    own = [Path.home() / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "pip")]
    folders = [*shared, Path("/etc"), *([] if named and os.path.exists(named) else own), Path(sys.prefix)]
    return [*(folder / "pip.conf" for folder in folders), *([Path(named)] if named else [])]


def _configured_indexes() -> list[str]:
    """pip's indexes, with any logins. The main one is first, and is empty if it is the default."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-").removeprefix("--")  # type: ignore[method-assign]
    for path in _configuration_files():
        with suppress(configparser.Error, UnicodeError):
            parser.read(path, encoding="utf-8-sig")

    def setting(name: str) -> str:
        variable = os.environ.get(f"PIP_{name.upper().replace('-', '_')}")
        return variable or parser.get("install", name, fallback="") or parser.get("global", name, fallback="")

    return [setting("index-url"), *setting("extra-index-url").split()]


def _default_index() -> str:
    """The index that uv and pip share. uv is the quicker to ask."""
    text = subprocess.check_output([find_uv_bin(), "pip", "install", "--help"], env={}, cwd="/", text=True)
    found = re.search(r"--default-index.*?<(https://[^>\s]+)>", text, re.DOTALL)
    return found[1] if found else ""
