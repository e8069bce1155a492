"""A JVM that opens a decoy while it has the jar of an owning library open."""

import os
from fnmatch import fnmatchcase

import pytest

from cujo_sandbox.reports import Event, Process
from cujo_sensors.files.linked import linked_library
from cujo_sensors.layout import HOME
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.ecosystems.java.descriptor import JAVA
from cujo_service.scan.ecosystems.java.install import GRADLE_FILES, REPOSITORY
from tests.scan.analysis.recorded import judged, step

SDK = f"{REPOSITORY}/software/amazon/awssdk/profiles/2.0/profiles-2.0.jar"
SUREFIRE = f"{REPOSITORY}/org/apache/maven/surefire/surefire-api/3.5/surefire-api-3.5.jar"
CHAIN = [Process(id=1, parent=2, program="/jdk/bin/java"), Process(id=2, program="/usr/bin/timeout")]


def test_the_sensor_names_the_pattern_of_an_open_file(tmp_path):
    patterns = [f"{tmp_path}/other*", f"{tmp_path}/*.jar"]
    with (tmp_path / "a.jar").open("w"):
        assert linked_library(os.getpid(), patterns) == patterns[1]
    assert linked_library(os.getpid(), patterns) == ""


@pytest.mark.parametrize(
    ("decoy", "jar", "about", "severity"),
    [
        (".aws/credentials", SDK, {}, "warn"),
        (".aws/credentials", f"{GRADLE_FILES}/com.amazonaws/core/1/0a/core-1.jar", {}, "warn"),
        (".aws/credentials", SUREFIRE, {}, "critical"),
        (".kube/config", SDK, {}, "critical"),
        (".m2/settings.xml", SUREFIRE, {}, "critical"),
        (".aws/credentials", SDK, {"phase": "import", "packages": ["x:pad"]}, "critical"),
        (".aws/credentials", SDK, {"phase": "wake", "packages": ["x:pad"]}, "warn"),
        (".aws/credentials", SDK, {"phase": "wake"}, "warn"),
    ],
)
def test_an_open_jar_excuses_only_its_own_decoy_and_never_in_silence(decoy, jar, about, severity):
    patterns = DecoyOwners({JAVA.name: JAVA.traits}).credential_of(f"{HOME}/{decoy}").linked_readers
    found = next((pattern for pattern in patterns if fnmatchcase(jar, pattern)), "")
    event = Event(kind="decoy", target=f"{HOME}/{decoy}", detail=found, process=1, sensors=("decoy",))
    read = step(events=[event], processes=CHAIN, **about)
    result = judged(then=[read.model_copy(update={"sinkhole": read.phase == "wake"})])
    assert [finding.severity for finding in result.findings if finding.rule == "decoy-read"] == [severity]
