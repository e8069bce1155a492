"""Puts the environments of several projects and tools together."""

from collections.abc import Mapping, Sequence

from cujo_sensors.preload import PREFIXES
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.model.testing import merged


def joined(shells: Sequence[Shell]) -> Shell:
    """One shell with the tools of all. A variable that two of them extend, such as PATH, gets both extensions."""
    return Shell(
        env=layered(*(shell.env for shell in shells)),
        files={path: text for shell in shells for path, text in shell.files.items()},
        collect=tuple(pattern for shell in shells for pattern in shell.collect),
        results=lambda report: merged([shell.results(report) for shell in shells]),
    )


def layered(*layers: Mapping[str, str]) -> dict[str, str]:
    """Later variables replace earlier ones, or extend them where they name them as `${NAME}`."""
    env: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.items():
            extends = f"${{{name}}}" in value
            if name in PREFIXES and not extends and env.get(name, value) != value:
                value = PREFIXES[name][1].join(filter(None, (env[name], value)))
            env[name] = value.replace(f"${{{name}}}", env.get(name, f"${{{name}}}"))
    return env
