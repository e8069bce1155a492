from datetime import UTC, datetime

import pytest

from cujo_sandbox.gateway.sites import basic, package_request, with_login
from cujo_sandbox.options import Options
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.maven import BOX_SETTINGS, MavenRepository

MIRROR = "https://mirror.invalid/all/"
SETTINGS = """\ufeff<settings xmlns="urn:settings">
<servers><server><id>corp</id><username>ci</username><password>${env.CORP_PASSWORD}</password></server></servers>
<mirrors><mirror><id>corp</id><url>https://mirror.invalid/all</url><mirrorOf>*</mirrorOf></mirror></mirrors>
<profiles>
<profile><id>on</id><repositories><repository><id>a</id><url>https://on.invalid</url></repository></repositories></profile>
<profile><id>off</id><repositories><repository><id>b</id><url>https://off.invalid</url></repository></repositories></profile>
</profiles><activeProfiles><activeProfile>on</activeProfile></activeProfiles></settings>"""


@pytest.fixture
def discover(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CORP_PASSWORD", "hunter2")
    (tmp_path / ".m2").mkdir()
    (tmp_path / ".m2/settings.xml").write_text(SETTINGS)
    return lambda **given: MavenRepository().discover(Inquiry("maven", Options(registries=given), None, str, str))


def test_a_box_gets_the_hosts_repositories_and_only_packages_get_the_login(discover):
    access = discover()
    assert access.addresses == (MIRROR, "https://on.invalid/")
    assert f"<url>{MIRROR}</url><mirrorOf>*</mirrorOf>" in access.files[BOX_SETTINGS]
    assert "hunter2" not in repr((access.files, access.variables))
    for path in ("a/b/1/b-1.jar", "a/b/1/b-1.pom.sha1", "a/b/maven-metadata.xml"):
        assert with_login(MIRROR + path, access.sites)[1] == {"Authorization": basic("ci", "hunter2")}
    assert with_login("https://mirror.invalid/api/security/token", access.sites)[1] == {}
    assert with_login(f"{MIRROR}api/tokens/", access.sites)[1] == {}
    assert with_login(f"{MIRROR}a/b/", [site.with_listings() for site in access.sites])[1] != {}


def test_the_operators_setting_replaces_the_hosts(discover):
    assert discover(maven=("https://set.invalid/m2",)).addresses == ("https://set.invalid/m2/",)


def test_only_a_release_is_cached(discover):
    paths = ("a/b/1/b-1.jar", "a/b/1-SNAPSHOT/b-1-SNAPSHOT.jar", "a/b/maven-metadata.xml")
    assert [package_request(MIRROR + path, discover().sites).is_archive for path in paths] == [True, False, False]


def test_a_folders_listing_gives_release_dates():
    page = b'<a href="../">../</a>\n<a href="1.2/" title="1.2/">1.2/</a>     2024-05-19 18:54    -\n'
    assert MavenRepository().release_dates(page) == {"1.2": datetime(2024, 5, 19, 18, 54, tzinfo=UTC)}
