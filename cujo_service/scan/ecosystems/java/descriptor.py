"""Maven and Gradle builds, and the artifacts of Maven repositories."""

from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects
from cujo_service.scan.ecosystems.java import credentials, discovery, examine, sources
from cujo_service.scan.ecosystems.java.builds import GRADLE, MANIFESTS, MAVEN
from cujo_service.scan.ecosystems.java.install import GRADLE_FILES
from cujo_service.scan.ecosystems.java.needs import needed_tools
from cujo_service.scan.ecosystems.java.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.java.waking import LANGUAGE
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction
from cujo_service.scan.model.traits import Traits


def _tools_for(command: Command) -> dict[str, str]:
    tools = {"mvn": ("java", MAVEN), "gradle": ("java", MAVEN, GRADLE)}
    return dict.fromkeys(tools.get(command.program.removesuffix("w"), ()), "")


JAVA = Ecosystem(
    name="maven",
    title="Java",
    sources=(".java", ".kt"),
    manifests="|".join(MANIFESTS.values()),
    registry_variables=r"MVNW_REPOURL|remoteRepositories",
    loader_variables=("JAVA_", "_JAVA_", "JDK_", "CLASSPATH", "MAVEN_", "GRADLE_"),
    traits=Traits(
        package_at=discovery.package_at,
        package_folder=f"{GRADLE_FILES}/[^/]+/[^/]+",
        installers=("mvn", "gradle", "java"),
        spawn_helpers=("jspawnhelper",),
        noted_hosts=("services.gradle.org", "api.foojay.io"),
        credentials=(credentials.LOGINS,),
        credential_readers=credentials.READERS,
        library_files=discovery.files_of,
    ),
    jobs=JobSupport(
        setup_actions={
            "actions/setup-java": SetupAction("java", "java-version"),
            "graalvm/setup-graalvm": SetupAction("java", "java-version"),
            "stcarolas/setup-maven": SetupAction(MAVEN, "maven-version"),
        },
        needless_actions=r"^gradle/(actions|gradle-build-action|wrapper-validation-action)",
        images=dict.fromkeys(("eclipse-temurin", "openjdk", "amazoncorretto", "java"), "java"),
        reserved_variables=r"JAVA_HOME|M2_HOME|MAVEN_HOME|GRADLE_USER_HOME",
        launchers=("mvnw", "gradlew"),
        tools_for=_tools_for,
    ),
    projects=Projects(discovery.find_project, needed_tools, discovery.role),
    dependencies=Dependencies(discovery.dependency_folders, examine.resolve, discovery.reads, notices=sources.notices),
    coverage=LANGUAGE,
    waking=LANGUAGE,
    one_package=ONE_PACKAGE,
)
