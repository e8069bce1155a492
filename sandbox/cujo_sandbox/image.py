"""Builds the image of Docker boxes."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from docker.errors import DockerException
from uv import find_uv_bin

from cujo_sandbox.box import SandboxError
from cujo_sandbox.container import connect
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries.discovery import discover

QUIET_SECONDS = 900  # that a build may go without output


def build_image(base: str, options: Options) -> Iterator[str]:
    """Build `options.image` on `base`, and yield the build's output as it comes."""
    with closing(connect()) as client:
        arguments = {"BASE": base, **_registry_arguments(options)}
        try:
            network = None if client.networks.list(names=["bridge"]) else "host"
            for event in client.api.build(
                fileobj=_context(options),
                custom_context=True,
                tag=options.image,
                buildargs=arguments,
                network_mode=network,
                forcerm=True,
                decode=True,
                timeout=QUIET_SECONDS,
            ):
                if "error" in event:
                    raise DockerException(event["error"])
                yield event.get("stream", "")
        except (DockerException, OSError) as error:
            raise SandboxError(
                f"cannot build the image on {base}: {error}. "
                "`--base` takes a Debian or Ubuntu image that the engine has or can pull"
            ) from error


def _registry_arguments(options: Options) -> dict[str, str]:
    """The address of each kind of registry for which the Dockerfile has an argument."""
    dockerfile = Path(__file__).with_name("Dockerfile").read_text()
    registries = discover(options)
    addresses = {  # a build has no gateway, so it needs any token in the path
        f"{kind.upper()}_REGISTRY": site.unmasked(url)
        for kind, url in registries.main_addresses.items()
        for site in registries.by_kind[kind].sites[:1]
    }
    return {name: url for name, url in addresses.items() if f"ARG {name}" in dockerfile}


def _context(options: Options) -> io.BytesIO:
    """A tar whose owners and modes do not depend on who builds, so that the engine's cache serves everyone."""
    files = {name: Path(__file__).with_name(name).read_bytes() for name in ("Dockerfile", "install-node.sh")}
    files |= {"ca-bundle.pem": certificates(options).encode(), "uv": Path(find_uv_bin()).read_bytes()}
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if name == "uv" else 0o644
            archive.addfile(member, io.BytesIO(content))
    context.seek(0)
    return context
