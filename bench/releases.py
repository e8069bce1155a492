"""Popular packages, and manifests that hold their newest release or the one before. No package's code runs here."""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

from cujo_sandbox.options import Options
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.maven import MavenRepository
from cujo_sandbox.tools.tool import version_numbers
from cujo_service.scan.ecosystems.java.one_package import pom_with

Files = dict[str, str]
UV = str(Path(sys.executable).with_name("uv"))


def popular(ecosystem: str) -> list[str]:
    """The lists are model-chosen, from what is commonly depended on."""
    return (Path(__file__).with_name("popular") / f"{ecosystem}.txt").read_text().split()


def output(*command: str, cwd: Path | None = None, stdin: str = "") -> str:
    return subprocess.run(command, cwd=cwd, input=stdin, text=True, capture_output=True, check=True).stdout


def newest_on_pypi(names: Sequence[str]) -> dict[str, str]:
    pins = output(UV, "pip", "compile", "-", "--no-deps", "--no-build", "--no-annotate", stdin="\n".join(names))
    return dict(re.findall(r"^([\w-]+)==(\S+)", pins, re.MULTILINE))


def newest_on_npm(names: Sequence[str]) -> dict[str, str]:
    with ThreadPoolExecutor(4) as pool:
        return dict(
            zip(names, pool.map(lambda name: output("npm", "view", name, "version").strip(), names), strict=True)
        )


def pypi(names: Sequence[str]) -> tuple[Files, Files]:
    """A file for each, since one's newest release may rule out another's."""
    newest = newest_on_pypi(names)
    before, after = (
        {f"requirements/{name}.txt": f"{name}{sign}{newest[name]}\n" for name in names} for sign in ("<", "==")
    )
    return before, after


def npm(names: Sequence[str]) -> tuple[Files, Files]:
    newest = newest_on_npm(names)
    before, after = ({name: sign + newest[name] for name in names} for sign in ("<", ""))
    return {"package.json": package_json(before)}, {"package.json": package_json(after)}


def package_json(dependencies: dict[str, str]) -> str:
    return json.dumps({"name": "sample", "dependencies": dependencies}, indent=2)


def crates(names: Sequence[str]) -> tuple[Files, Files]:
    def files(versions: dict[str, str]) -> Files:
        lines = "".join(f'{name} = "{version}"\n' for name, version in versions.items())
        manifest = f'[package]\nname = "sample"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\n{lines}'
        return {"Cargo.toml": manifest, "src/lib.rs": ""}

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "src").mkdir()
        for path, text in files(dict.fromkeys(names, "*")).items():
            Path(scratch, path).write_text(text)
        output("cargo", "generate-lockfile", cwd=Path(scratch))
        rows = tomllib.loads(Path(scratch, "Cargo.lock").read_text())["package"]
    newest = {row["name"]: row["version"].partition("+")[0] for row in rows}
    before, after = (files({name: sign + newest[name] for name in names}) for sign in ("<", "="))
    return before, after


def go(names: Sequence[str]) -> tuple[Files, Files]:
    sides = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "go.mod").write_text("module sample.invalid/sample\n")
        rows = (line.split() for line in output("go", "list", "-m", "-versions", *names, cwd=folder).splitlines())
        releases = {name: [each for each in versions if "-" not in each] for name, *versions in rows}
        for place in (-2, -1):
            for name in names:
                # A release that needs a newer Go than the host's stays out.
                subprocess.run(
                    ["go", "get", f"{name}@{releases[name][place:][0]}"], cwd=folder, capture_output=True, check=False
                )
            sides.append({name: (folder / name).read_text() for name in ("go.mod", "go.sum")})
    return sides[0], sides[1]


def maven(names: Sequence[str]) -> tuple[Files, Files]:
    """The repository is the one that this host's `mvn` uses."""
    address = MavenRepository().discover(Inquiry("maven", Options(), None, str, str)).addresses[0]
    releases = {}
    for name in names:
        group, artifact = name.split(":")
        with urlopen(f"{address}{group.replace('.', '/')}/{artifact}/maven-metadata.xml", timeout=30) as page:
            finals = re.findall(r"<version>([\d.]+(?:\.Final|-jre)?)</version>", page.read().decode())
        # A few early releases are named by their date, which would sort last.
        releases[name] = sorted([version for version in finals if "." in version[:4]] or finals, key=version_numbers)
    before, after = ({"pom.xml": pom_with({name: releases[name][place] for name in names})} for place in (-2, -1))
    return before, after


BUMPS: dict[str, Callable[[Sequence[str]], tuple[Files, Files]]] = {
    "pypi": pypi,
    "npm": npm,
    "go": go,
    "crates": crates,
    "maven": maven,
}
