"""How Maven and Gradle are set up in a box."""

from cujo_sandbox.registries.maven import BOX_SETTINGS
from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.compiled import BoxedProgram, Recorder

RECORDER = Recorder(__package__, "java")
REPOSITORY = f"{RECORDER.root}/repository"
GRADLE_FILES = f"{RECORDER.root}/gradle/caches/modules-2/files-2.1"
SET_UP = BoxedProgram(__package__, "set_up")
_WRAPPERS = f"{SCRATCH}/tools/java"  # below the folder whose programs count as package managers
VARIABLES = {
    "CI_JAVA": RECORDER.root,
    "CI_JAVA_WRAPPERS": _WRAPPERS,
    "CI_MAVEN_SETTINGS": BOX_SETTINGS,
    "PATH": f"{_WRAPPERS}:${{PATH}}",
}
