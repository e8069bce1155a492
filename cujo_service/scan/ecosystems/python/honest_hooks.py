"""Knows the `.pth` lines of honest tools by what they say. A file's name is its author's to choose."""

import hashlib
import re

# Under the length at which the sensor cuts a hook's code, so that nothing can hide past the cut.
_LONGEST = 4_000

# The SHA-256 of a line, and the package that ships it. One that loads a module is only as honest as that module.
_SHIPPED_BY = {
    "2cbb286eeaf39b2cd7d68cb09c1bc3cfb0cc8d27da949004d0c22698f127f270": "coverage",
    "c3b8d29a0e339d512307ed96990c65f1a8d157b35f698902fb9172e5ebab42ca": "coverage",
    "b8e1b828090bfec4b25656d04cd0948d3e70221ea8281ac0e12569eef48ae2a6": "pytest-cov",
    "2f70c2fa9227e9db9348215d9c7b246d2786aac7516f86d71a5952c7c225aa16": "setuptools",
}
# setuptools' lines for a namespace package of the old kind, without the package's name. They load nothing.
_NAMESPACE_LINES = {
    "607f4a30d175bd7b0e02a9509af51ca2c712194b0dae65ba1a0cff12cc88de68",
    "811962c75fb6c7a6438c960a3df03c1823110dd5090c3808a2ec2955c3588fad",
    "f95e486118944a7a896cda891e1aad2f416a9f597c95a33c4c9cd5b0391fd91a",
    "fd6203fb9aaae4dbc806b34b773f2bf29473ca3af4edde1b45ab65351a20250e",
}
_NAMESPACE = re.compile(r"\*\(((?:'\w+',? ?){1,9})\)\);")
_EDITABLE = re.compile(r"import (_\w+)(; \1\.install\(\))?")


def is_honest_hook(file: str, code: str, changed_package: str | None) -> bool:
    return file.endswith(".pth") and is_honest(code, changed_package)


def is_honest(code: str, changed_package: str | None) -> bool:
    """`changed_package` is the one that ships the file, if this change brings it in."""
    return len(code) < _LONGEST and all(_is_honest_line(line.strip(), changed_package) for line in code.split("\n"))


def _is_honest_line(line: str, changed_package: str | None) -> bool:
    if owner := _SHIPPED_BY.get(_digest(line)):
        return changed_package in (None, owner)
    if _digest(_without_namespace(line)) in _NAMESPACE_LINES:
        return True
    # An editable install of the repository's own project, or a new virtual environment.
    return changed_package is None and _EDITABLE.fullmatch(line) is not None


def _without_namespace(line: str) -> str:
    if not (found := _NAMESPACE.search(line)):
        return line
    parts = re.findall(r"\w+", found[1])
    line = line.replace(found[0], "*();")
    for name in (".".join(parts), ".".join(parts[:-1]), parts[-1]):
        line = line.replace(repr(name), "NAME")
    return line


def _digest(line: str) -> str:
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()
