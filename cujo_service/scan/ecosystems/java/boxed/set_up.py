"""Sets Java up for the build in the working folder. Each argument names one of the `_PARTS`, which run in order."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

_HERE = Path(__file__).parent
_COMPONENT = (
    "<component-set><components><component><role>org.apache.maven.AbstractMavenLifecycleParticipant</role>"
    "<role-hint>ci</role-hint><implementation>CiResolver</implementation></component></components></component-set>"
)
# These win over a project's own.
_GRADLE_PROPERTIES = """\
systemProp.javax.net.ssl.trustStore={root}/trust.jks
systemProp.maven.repo.local={root}/repository
org.gradle.daemon=false
org.gradle.caching=false
org.gradle.configuration-cache=false
org.gradle.unsafe.configuration-cache=false
org.gradle.unsafe.isolated-projects=false
org.gradle.configureondemand=false
org.gradle.vfs.watch=false
org.gradle.welcome=never
org.gradle.java.installations.auto-download=false
kotlin.compiler.execution.strategy=in-process
"""


def tools(root: Path) -> None:
    """Write the wrappers and the tools' settings."""
    wrappers = Path(os.environ["CI_JAVA_WRAPPERS"])
    for folder in (wrappers, root / "runs", root / "class-paths", root / "gradle/init.d"):
        folder.mkdir(parents=True, exist_ok=True)
    (root / "trust.jks").write_bytes(trust_store(Path(os.environ["SSL_CERT_FILE"]).read_text()))
    (root / "gradle/gradle.properties").write_text(_GRADLE_PROPERTIES.format(root=root))
    shutil.copyfile(_HERE / "init.gradle", root / "gradle/init.d/ci.gradle")
    for program in ("mvn", "gradle"):
        shutil.copyfile(_HERE / "wrapper.sh", wrappers / program)
        (wrappers / program).chmod(0o755)
        _redirect(Path(f"{program}w"), wrappers / program)


def _redirect(script: Path, wrapper: Path) -> None:
    """Have the project's own wrapper start the store's tool, since it could not download one."""
    line = f'exec {wrapper} "$@"\n'.encode()
    if script.is_file() and not script.is_symlink() and line not in (text := script.read_bytes()):
        first, _, rest = text.partition(b"\n")
        script.write_bytes(first.rstrip() + b"\n" + line + rest)
        subprocess.run(["git", "update-index", "--skip-worktree", str(script)], check=False)


def trust_store(bundle: str) -> bytes:
    """Return a bundle's certificates in the JKS format. A JDK reads no other bundle, and `keytool` adds one a start."""
    certificates = [base64.b64decode(body) for body in re.findall(r"BEGIN CERTIFICATE-+([^-]+)", bundle)]
    store = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, certificate in enumerate(certificates):
        alias = str(number).encode()
        store += struct.pack(f">IH{len(alias)}sQH5sI", 2, len(alias), alias, 0, 5, b"X.509", len(certificate))
        store += certificate
    return store + hashlib.sha1("changeit".encode("utf-16-be") + b"Mighty Aphrodite" + store).digest()


def extension(root: Path) -> None:
    """Build CiResolver against the Maven that will load it."""
    path = os.environ["PATH"].replace(f"{os.environ['CI_JAVA_WRAPPERS']}:", "")
    maven = Path(shutil.which("mvn", path=path) or "mvn").resolve().parent.parent
    _compile("CiResolver", root / "extension", "-cp", f"{maven}/lib/*")
    (root / "extension/META-INF/plexus").mkdir(parents=True, exist_ok=True)
    (root / "extension/META-INF/plexus/components.xml").write_text(_COMPONENT)


def caller(root: Path) -> None:
    _compile("CiCaller", root / "caller")


def _compile(name: str, folder: Path, *options: str) -> None:
    """Compile for Java 8, since the projects of one box may have different JDKs."""
    if not (folder / f"{name}.class").exists():
        folder.mkdir(parents=True, exist_ok=True)
        level = ("-source", "8", "-target", "8", "-Xlint:none", "-proc:none", "-J-XX:TieredStopAtLevel=1")
        subprocess.run(["javac", *level, *options, "-d", str(folder), str(_HERE / f"{name}.java")], check=True)


_PARTS = {part.__name__: part for part in (tools, extension, caller)}


def main() -> None:
    for name in sys.argv[1:]:
        _PARTS[name](Path(os.environ["CI_JAVA"]))
