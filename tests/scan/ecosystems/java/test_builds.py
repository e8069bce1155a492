"""What is read from a build's files with no box: its root, its tools, its commands and its sources."""

import pytest

from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.java.descriptor import JAVA
from cujo_service.scan.ecosystems.java.needs import WRAPPER_SETTINGS
from tests.scan.shapes import as_on_windows, quickly

TOP = '<project xmlns="urn:pom"><modules><module>core</module><module>./apps/web/pom.xml</module></modules></project>'
BUILDS = {
    "pom.xml": TOP,
    "core/pom.xml": "<project/>",
    "core/src/it/case/pom.xml": "<project/>",
    "apps/web/pom.xml": "<project/>",
    "apart/pom.xml": "<project/>",
    "app/settings.gradle.kts": 'includeBuild("logic")',
    "app/buildSrc/settings.gradle.kts": "",
    "app/logic/settings.gradle.kts": "",
    "app/lib/build.gradle.kts": "",
    "app/gradle/libs.versions.toml": "",
    "alone/build.gradle": "",
}


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_a_module_belongs_to_the_build_that_names_it(tree_with, saved):
    tree = tree_with({path: saved(text) for path, text in BUILDS.items()})
    folders = {path.rpartition("/")[0] for path in BUILDS}
    assert {folder for folder in folders if JAVA.projects.find(tree, folder)} == {"", "apart", "app", "alone"}
    for path, roots in {
        "apps/web/pom.xml": [""],
        "app/gradle/libs.versions.toml": ["app"],
        "app/logic/settings.gradle.kts": ["app"],
        "core/src/it/case/pom.xml": [],
    }.items():
        assert JAVA.dependencies.folders(tree, tree, [path]) == roots


def gradle(version, script=""):
    address = f"distributionUrl=https\\://downloads.invalid/gradle-{version}-bin.zip\r\n"
    return {"build.gradle": script, WRAPPER_SETTINGS["gradle"]: address}


@pytest.mark.parametrize(
    ("files", "preferences"),
    [
        ({"pom.xml": "<project/>"}, [("java", "21||17")]),
        ({"pom.xml": "<maven.compiler.source>1.7</maven.compiler.source>"}, [("java", "17||11")]),
        ({"pom.xml": "<java.version>25</java.version>"}, [("java", "25")]),
        ({"pom.xml": "<release>22</release>"}, [("java", "25")]),
        ({"pom.xml": "", ".java-version": "temurin64-1.8.0\n"}, [("java", "8"), ("java", "21||17")]),
        (gradle("7.6.1"), [("gradle", "7.6.1"), ("java", "17||11")]),
        (gradle("8.10", "kotlin { jvmToolchain(11) }"), [("gradle", "8.10"), ("java", "11")]),
        (gradle("9.2.1", "JavaLanguageVersion.of(11)"), [("gradle", "9.2.1"), ("java", "21||17")]),
    ],
)
def test_the_tools_fit_the_build(tree_with, files, preferences):
    needs = JAVA.projects.needs(tree_with(files), "")
    assert [(need.tool, need.versions) for need in needs if need.is_preference] == preferences


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("./mvnw -B -P ci verify", Role.TEST),
        ("mvn install -DskipTests", Role.BUILD),
        ("mvn clean package -D maven.test.skip=true", Role.BUILD),
        ("mvn compile -D test", Role.BUILD),
        ("mvn -pl test dependency:go-offline", Role.INSTALL),
        ("mvn spotless:check", Role.CHECK),
        ("./gradlew :lib:integrationTest", Role.TEST),
        ("gradle build -x test", Role.BUILD),
        ("gradle --version", None),
        ("make test", None),
    ],
)
def test_a_command_has_its_role(command, role):
    assert JAVA.projects.role(None, commands(command)[0]) is role


POM = "<project><properties><at>https://{}.invalid/m2</at></properties>\n{}</project>"
LISTED = "<repositories><repository><url>${at}</url></repository></repositories>"
UPLOADED = "<distributionManagement><repository><url>${at}</url></repository></distributionManagement>"
SCRIPT = 'repositories {\n  // maven("https://old.invalid") }\n  maven { url = uri("https://me:pw@new.invalid/") }\n}'


@pytest.mark.parametrize(
    ("path", "before", "after", "told"),
    [
        ("pom.xml", POM.format("old", LISTED), POM.format("new", LISTED), [("https://new.invalid/m2", 1)]),
        ("pom.xml", POM.format("old", LISTED), POM.format("old", LISTED + UPLOADED), []),
        ("pom.xml", POM.format("old", ""), POM.format("new", UPLOADED), []),
        ("build.gradle.kts", "", SCRIPT, [("https://new.invalid", 3)]),
        ("build.gradle", "", f'publishing {{ {SCRIPT} }}\nurl "https://home.invalid"', []),
        ("gradle-wrapper.properties", "", "#\ndistributionUrl=https\\://a.invalid/g", [("https://a.invalid/g", 2)]),
        (".mvn/wrapper/maven-wrapper.jar", "PK1", "PK2", [("wherever its new code says", None)]),
    ],
)
def test_a_new_source_is_told(change_of, path, before, after, told):
    base, head, [change] = change_of({path: before}, {path: after})
    assert [(notice.subject, notice.line) for notice in JAVA.dependencies.notices(base, head, change)] == told


NEW = "https://new.invalid"
BY_NAME = {"build.gradle": "repositories { maven { url = uri(project.ours) } }\n", "gradle.properties": ""}
WRAPPER = "gradle/wrapper/gradle-wrapper.properties"


@pytest.mark.parametrize("saved", [str, as_on_windows])
@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        ("build.gradle", f"def at = '{NEW}'\nrepositories {{ maven {{ url \"$at\" }} }}", [NEW]),
        ("build.gradle", f"def at = '{NEW}'\nrepositories {{ mavenCentral() /* not at */ }}", []),
        ("build.gradle", f"apply from: '{NEW}/a.gradle'", [f"{NEW}/a.gradle"]),
        ("gradle.properties", f"home=https://home.invalid\nours = {NEW}\n", [NEW]),
        (WRAPPER, "# a \\\ndistribution\\u0055rl https\\://new.\\\n  invalid\n", [NEW]),
        (".mvn/settings.xml", f"<settings><mirrors><mirror><url>{NEW}</url></mirror></mirrors></settings>", [NEW]),
        ("gradlew", "#!/bin/sh\n", ["wherever its new code says"]),
    ],
)
def test_a_source_is_told_however_it_is_written(change_of, saved, path, text, told):
    base, head, [change] = change_of(BY_NAME, {path: saved(text)})
    assert [notice.subject for notice in JAVA.dependencies.notices(base, head, change)] == told


@pytest.mark.parametrize("piece", ["\n", " ", "a", "a=", "\\", "'a://", "repositories{"])
def test_long_files_are_read_quickly(change_of, piece):
    base, head, changes = change_of({"pom.xml": ""}, dict.fromkeys((*BY_NAME, WRAPPER), piece * 50_000))
    with quickly():
        assert len([notice for change in changes for notice in JAVA.dependencies.notices(base, head, change)]) <= 2
