"""Repeats the commands that ran tests with JaCoCo's agent in every JVM, and reports the changed files' lines."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from ...boxed.replays import Measurement, RecordedRun
from .class_paths import classes_of, package_folder

JACOCO = "0.8.14"  # it reads classes up to Java 25


def _download(run: RecordedRun, artifact: str, classifier: str, folder: Path) -> Path:
    file = folder / f"{artifact}-{JACOCO}-{classifier}.jar"
    address = f"{run.variables['CI_MAVEN_REPOSITORY']}org/jacoco/{artifact}/{JACOCO}/{file.name}"
    if not file.exists():
        subprocess.run(["curl", "-fsS", "-o", str(file), "--url", address], check=True)
    return file


def _measure(measurement: Measurement, run: RecordedRun) -> None:
    scratch = measurement.scratch
    agent = _download(run, "org.jacoco.agent", "runtime", scratch)
    reporter = _download(run, "org.jacoco.cli", "nodeps", scratch)
    counts, report = scratch / "counts.exec", scratch / "report.xml"
    classes = {path: classes_of(Path(path)) for path in measurement.paths}
    names = ":".join(compiled.name.replace("/", ".") for found in classes.values() for compiled in found.values())
    if not names:
        return
    options = f"{run.variables.get('JAVA_TOOL_OPTIONS', '')} -javaagent:{agent}=destfile={counts},includes={names}"
    measurement.repeat(run, run.arguments, JAVA_TOOL_OPTIONS=options, CI_MEASURING="1")
    files = [word for found in classes.values() for file in found for word in ("--classfiles", str(file))]
    command = ["java", "-XX:TieredStopAtLevel=1", "-jar", str(reporter), "report", str(counts), "--xml", str(report)]
    subprocess.run([*command, *files], check=True)
    packages = {package.get("name"): package for package in ElementTree.parse(report).iter("package")}
    for path in filter(classes.get, classes):
        for source in packages[package_folder(Path(path))].iter("sourcefile"):
            if source.get("name") == Path(path).name:
                lines = {int(line.attrib["nr"]): line.get("ci") != "0" for line in source.iter("line")}
                measurement.report("code", path, lines)
                measurement.report("ran", path, (number for number, has_run in lines.items() if has_run))


def main() -> None:
    measurement = Measurement(sys.argv[1])
    for run in measurement.runs():
        _measure(measurement, run)
