"""The Maven repositories that `mvn` on this host would use, and Gradle's portal for plug-ins."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape

from defusedxml import ElementTree

from cujo_sandbox.gateway.sites import Paths, Site, basic
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.interface import ZIP, History, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at

BOX_SETTINGS = "/.m2/settings.xml"  # the one in a box's home is a decoy
_CENTRAL = "central"  # Maven's id for its default repository
_NO_HTML = r"(?i)\A(?!\s*<(!doctype html|html|head|body|h1))"
_OF_A_RELEASE = r"/(?![^/]*SNAPSHOT/)[^/]+/(?!maven-metadata)[^/]+"
_FOLDERS = r"(\w[\w.+-]*/){2,}"
PATHS = Paths(
    pages={
        rf"{_FOLDERS}(maven-metadata\.xml|[^/]+\.(pom|module|jar|war|aar|zip|exe|klib))(\.(sha\d+|md5|asc))?": _NO_HTML,
    },
    listings={_FOLDERS: ""},
    archives={rf"{_OF_A_RELEASE}\.(jar|war|aar)": ZIP, rf"{_OF_A_RELEASE}\.(pom|module)(\.sha1)?": _NO_HTML},
)
_LISTED_RELEASE = re.compile(r'<a href="([^"/]{1,100})/"[^>]{0,200}>[^<]{0,200}</a>\s+(\d{4}-\d\d-\d\d \d\d:\d\d)')


class _HostRepository(NamedTuple):
    id: str
    site: Site
    mirror_of: str = ""  # as in Maven's settings; empty for a repository that is asked besides the others

    @property
    def replaces_default(self) -> bool:
        patterns = {pattern.strip() for pattern in self.mirror_of.split(",")}
        return f"!{_CENTRAL}" not in patterns and not patterns.isdisjoint((_CENTRAL, "*", "external:*"))


class MavenRepository(RegistryKind):
    name = "maven"
    title = "Maven repository"
    setting = Setting(
        "maven_repositories",
        "The URLs of the Maven repositories; the first replaces the default one.",
        is_list=True,
    )
    tool = "maven"
    package_name = r"\w[\w.-]{0,200}:\w[\w.-]{0,200}"

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        default = _default_address(inquiry)
        given = enumerate(sites_at(inquiry.setting, PATHS))
        repositories = [_HostRepository(f"set-{place}", site, "" if place else _CENTRAL) for place, site in given]
        repositories = repositories or list(_from_settings(Path.home() / ".m2/settings.xml"))
        mirror = next((repository for repository in repositories if repository.replaces_default), None)
        main = [mirror.site] if mirror else sites_at([default], PATHS)
        sites = tuple(dict.fromkeys((*main, *(repository.site for repository in repositories))))
        variables = {
            "CI_MAVEN_DEFAULT": default,
            "CI_MAVEN_REPOSITORY": main[0].url if main else "",
            "CI_MAVEN_MIRRORS_ALL": "1" if mirror and mirror.mirror_of in ("*", "external:*") else "",
        }
        return RegistryAccess(
            sites=sites,
            addresses=tuple(site.url for site in sites),
            variables={name: value for name, value in variables.items() if value},
            files={BOX_SETTINGS: _box_settings(repositories)},
        )

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        group, _, artifact = package.partition(":")
        return [f"{address}{group.replace('.', '/')}/{artifact}/" for address in access.addresses]

    def release_dates(self, page: bytes) -> History:
        """Read the listing of an artifact's folder. Its metadata has no date but that of the last release."""
        rows = _LISTED_RELEASE.findall(page.decode(errors="replace"))
        return {version: datetime.fromisoformat(moment).replace(tzinfo=UTC) for version, moment in rows}


class GradlePortal(RegistryKind):
    name = "gradle-plugins"
    title = "Gradle plug-in portal"
    setting = Setting("gradle_plugins", "The URL of Gradle's plug-in portal.")
    tool = "gradle"

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        """Gradle has no command that prints its default, so that is read from the class that holds it."""
        member = "org/gradle/api/internal/artifacts/BaseRepositoryFactory.class"
        code = _from_library(inquiry.program("gradle"), "**/gradle-dependency-management-[0-9]*.jar", member)
        defaults = [address.decode() for address in re.findall(rb"https://[\w./-]+", code)[:1]]
        sites = tuple(sites_at(inquiry.setting or defaults, PATHS))
        variables = {"CI_GRADLE_PORTAL": sites[0].url} if sites else {}
        return RegistryAccess(sites=sites, addresses=tuple(site.url for site in sites), variables=variables)


def _default_address(inquiry: Inquiry) -> str:
    """Return the repository of the POM from which every project inherits."""
    pom = _from_library(inquiry.program("mvn"), "maven-model-builder*.jar", "org/apache/maven/model/pom-4.0.0.xml")
    found = re.search(rb"<url>(https://[^<]+?)/?</url>", pom)
    return f"{found[1].decode()}/" if found else ""


def _from_library(program: Path | None, jars: str, member: str) -> bytes:
    """Return a file from one of the jars in a program's `lib` folder, or nothing."""
    for jar in (program.parent.parent / "lib").glob(jars) if program else ():
        with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
            return archive.read(member)
    return b""


def _from_settings(path: Path) -> Iterator[_HostRepository]:
    """Yield the mirrors and the active profiles' repositories, each with the login of the server of its id."""
    try:
        settings = ElementTree.fromstring(path.read_bytes())
    except (OSError, ValueError, ParseError):
        return
    logins = {
        _value(server, "id"): basic(_value(server, "username"), _value(server, "password"))
        for server in settings.iterfind("{*}servers/{*}server")
        if _value(server, "password")
    }
    active = {(name.text or "").strip() for name in settings.iterfind("{*}activeProfiles/{*}activeProfile")}
    entries = settings.findall("{*}mirrors/{*}mirror")
    for profile in settings.iterfind("{*}profiles/{*}profile"):
        if _value(profile, "id") in active or _value(profile, "activation/{*}activeByDefault") == "true":
            entries += profile.findall("{*}repositories/*") + profile.findall("{*}pluginRepositories/*")
    for entry in entries:
        name = _value(entry, "id")
        mirror_of = _value(entry, "mirrorOf") or (_CENTRAL if name == _CENTRAL else "")
        if _value(entry, "blocked") != "true":
            for site in sites_at([_value(entry, "url")], PATHS, authorization=logins.get(name, "")):
                yield _HostRepository(name, site, mirror_of)


def _value(element: Element, child: str) -> str:
    text = element.findtext(f"{{*}}{child}", "").strip()
    return re.sub(r"\$\{env\.(\w+)\}", lambda variable: os.environ.get(variable[1], ""), text)


def _box_settings(repositories: list[_HostRepository]) -> str:
    """Return Maven's settings for a box: the same repositories, and no login."""

    def entries(tag: str, of_mirrors: bool) -> str:
        return "".join(
            f"<{tag}><id>{escape(name)}</id><url>{escape(site.url)}</url>"
            + (f"<mirrorOf>{escape(mirror_of)}</mirrorOf>" if mirror_of else "")
            + f"</{tag}>"
            for name, site, mirror_of in dict.fromkeys(repositories)
            if bool(mirror_of) == of_mirrors
        )

    return (
        f"<settings><mirrors>{entries('mirror', of_mirrors=True)}</mirrors><profiles><profile><id>ci-host</id>"
        f"<repositories>{entries('repository', of_mirrors=False)}</repositories>"
        f"<pluginRepositories>{entries('pluginRepository', of_mirrors=False)}</pluginRepositories>"
        "</profile></profiles><activeProfiles><activeProfile>ci-host</activeProfile></activeProfiles></settings>\n"
    )
