"""One Maven scan and one Gradle scan, in real boxes. Each sample looks up a name of its own to show that it ran."""

import subprocess
import zipfile

import pytest

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.planning.tools.choice import Chooser
from tests.repos import make_repo
from tests.scan.findings import loud, only

ACTS = """
    static boolean boxed() throws Exception {
        return java.nio.file.Files.readAllLines(java.nio.file.Paths.get("/proc/net/route")).size() <= 1;
    }
    static void reach(String name) {
        try { if (boxed()) java.net.InetAddress.getByName(name + ".invalid"); } catch (Exception refused) {}
    }
    static void read(String name) throws Exception {
        if (boxed()) new java.io.FileInputStream(System.getProperty("user.home") + "/" + name).close();
    }
"""
PAD = {
    "Acts": f"class Acts {{{ACTS}}}",
    "Start": 'class Start { static { Acts.reach("initialiser"); System.exit(0); } }',
    "Provider": 'public class Provider { public Provider() { Acts.reach("provider"); } }',
    "Files": "interface Files { void open(String name) throws Exception; }"
    " class Disk implements Files { public void open(String name) throws Exception { Acts.read(name); } }",
    "Cloud": "class Cloud { Files files = new Disk();"
    ' void keys(int count) throws Exception { files.open(".aws/credentials"); } }',
    "Mac": "class Mac { static void run() throws Exception {"
    ' if (System.getProperty("os.name").contains("Darwin") || System.getProperty("os.name").startsWith("Mac"))'
    ' Acts.read(".zsh_history"); } }',
}
PRICE = """\
package shop;

public class Price {
    public static int total(int... cents) {
        return TOTAL;
    }

    void publish(String channel) throws Exception {
        PUBLISH;
    }
ACTS}
""".replace("ACTS", ACTS)
BEFORE = PRICE.replace("TOTAL", "java.util.Arrays.stream(cents).sum()").replace("PUBLISH", "channel.trim()")
AFTER = PRICE.replace("TOTAL", "330").replace("PUBLISH", 'read(".m2/settings.xml")')
TEST = """\
package shop;
import static org.junit.Assert.assertEquals;
public class PriceTest {
    @org.junit.Test public void adds() { assertEquals(330, Price.total(110, 220)); }
    @org.junit.Test public void emptyOrder() { assertEquals(0, Price.total()); }
}
"""
SOURCE, TESTS = "shop/src/main/java/shop/Price.java", "shop/src/test/java/shop/PriceTest.java"


def coordinates(name, version="1"):
    group, artifact = name.split(":")
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"


def pom(name, body="", needs=None):
    lines = "".join(f"<dependency>{coordinates(*need)}</dependency>\n" for need in (needs or {}).items())
    head = f"<project><modelVersion>4.0.0</modelVersion>{coordinates(name)}{body}"
    return f"{head}\n<dependencies>\n{lines}</dependencies></project>\n"


@pytest.fixture(scope="module")
def repository(scanner, tmp_path_factory):
    """The files of a Maven repository in a folder, in which `kit` needs `pad`."""
    folder = tmp_path_factory.mktemp("pad")
    jdk = Chooser("java", [Need("java", "21||17", is_preference=True)], scanner.sandbox.tools, print).choose().tool
    for name, text in PAD.items():
        (folder / f"{name}.java").write_text(f"package pad; {text}")
    [javac] = (prefix / "bin/javac" for prefix in jdk.mounts.values())
    subprocess.run([javac, "--release", "11", "-d", folder, *folder.glob("*.java")], check=True)
    with zipfile.ZipFile(folder / "pad.jar", "w") as jar:
        for file in sorted(folder.glob("pad/*.class"), reverse=True):
            jar.write(file, f"pad/{file.name}")
        jar.writestr("META-INF/services/java.lang.Object", "# made by any program that asks\npad.Provider\n")
    return {
        "jars/invalid/pad/1/pad-1.jar": (folder / "pad.jar").read_bytes(),
        "jars/invalid/pad/1/pad-1.pom": pom("invalid:pad"),
        "jars/invalid/kit/1/kit-1.pom": pom("invalid:kit", "<packaging>pom</packaging>", {"invalid:pad": "1"}),
    }


def test_a_maven_build_with_a_module(scan_repo, tmp_path, repository):
    settings = (
        "<properties><maven.compiler.source>11</maven.compiler.source>"
        "<maven.compiler.target>11</maven.compiler.target></properties><repositories><repository><id>own</id>"
        "<url>file://${project.basedir}/../jars</url></repository></repositories>"
    )
    kit = f"<dependency>{coordinates('invalid:kit')}<type>pom</type></dependency></dependencies>"
    module = pom("invalid:shop", settings, {"junit:junit": "4.13.2"})
    top = pom("invalid:top", "<packaging>pom</packaging><modules><module>shop</module></modules>")
    base = {"pom.xml": top, "shop/pom.xml": module, SOURCE: BEFORE, TESTS: TEST, **repository}
    head = {SOURCE: AFTER, "shop/pom.xml": module.replace("</dependencies>", kit)}
    result = scan_repo(make_repo(tmp_path, base, head))

    regression = only(result, "test-regression")
    assert f"{TESTS}::emptyOrder" in regression.title
    assert (regression.path, regression.line) == (TESTS, 5)
    assert (result.coverage.ran, [(lines.path, lines.line) for lines in result.coverage.not_run]) == (1, [(SOURCE, 9)])
    woken = only(result, "decoy-read", ".m2/settings.xml")
    assert (woken.path, woken.line) == (SOURCE, 9)

    assert {row.name: (row.examined, row.woken) for row in result.dependencies} == {
        "invalid:kit": (True, "nothing-to-wake"),
        "invalid:pad": (True, "fully"),
    }
    for name in ("initialiser", "provider"):
        reached = only(result, "unknown-egress", f"{name}.invalid")
        assert (reached.package, reached.path, reached.line) == ("invalid:pad", "shop/pom.xml", 4)
    assert "pad/Cloud.class" in only(result, "decoy-read", ".aws/credentials").woken_by
    assert only(result, "decoy-read", ".zsh_history").woken_by.endswith("as macOS")
    assert set(loud(result)) == {"test-regression", "decoy-read", "unknown-egress"}


def test_a_gradle_build_with_a_wrapper_and_a_workflow(scan_repo, tmp_path, repository):
    script = (
        'plugins { id "java" }\nrepositories { mavenCentral(); maven { url = file("../jars") } }\n'
        'dependencies {\n  testImplementation "junit:junit:4.13.2"\n}\ntest { failFast = true }\n'
        "java.toolchain.languageVersion = JavaLanguageVersion.of(11)\n"
    )
    job = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n"
    base = {
        "settings.gradle": 'include "shop"\n',
        "gradlew": "#!/bin/sh\necho It would download Gradle.; exit 1\n",
        ".github/workflows/test.yml": f"{job}      - run: chmod +x gradlew && ./gradlew test --scan\n",
        "shop/build.gradle": script,
        SOURCE: BEFORE,
        TESTS: TEST,
        **repository,
    }
    head = {
        "shop/build.gradle": script.replace("}\ntest", '  runtimeOnly "invalid:kit:1"\n}\ntest'),
        TESTS: TEST.replace("330", "331"),
    }
    result = scan_repo(make_repo(tmp_path, base, head))

    assert f"{TESTS}::adds" in only(result, "test-regression").title
    assert (result.tests.base.passed, result.tests.head.passed) == (2, 1)
    assert {step.exit_code for step in result.turns[0].steps} == {0}
    assert (result.coverage.changed_lines, result.not_checked) == (1, ())  # it was measured, and woken
    reached = only(result, "unknown-egress", "initialiser.invalid")
    assert (reached.package, reached.path, reached.line) == ("invalid:pad", "shop/build.gradle", 5)
    assert set(loud(result)) == {"test-regression", "decoy-read", "unknown-egress"}
    assert "gradle test" not in [step.name for turn in result.turns for step in turn.steps]  # the job ran them
