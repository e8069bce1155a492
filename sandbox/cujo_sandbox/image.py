"""Builds the image of Docker boxes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from docker.errors import DockerException
from uv import find_uv_bin

from cujo_sandbox.box import SandboxError
from cujo_sandbox.container import connect
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries import discover


def build_image(base: str, options: Options) -> Iterator[str]:
    """Build `options.image` on `base`, and yield the build's output as it comes."""
    with closing(connect()) as client, tempfile.TemporaryDirectory(prefix="cujo-image-") as folder:
        _write_context(Path(folder), options)
        arguments = {"BASE": base, "NPM_REGISTRY": discover(options, lambda: None).npm or ""}
        try:
            network = None if client.networks.list(names=["bridge"]) else "host"
            for event in client.api.build(
                folder, tag=options.image, buildargs=arguments, network_mode=network, forcerm=True, decode=True
            ):
                if "error" in event:
                    raise DockerException(event["error"])
                yield event.get("stream", "")
        except (DockerException, OSError) as error:
            raise SandboxError(
                f"cannot build the image on {base}: {error}. "
                "`--base` takes a Debian or Ubuntu image that the engine has or can pull"
            ) from error


def _write_context(folder: Path, options: Options) -> None:
    for name in ("Dockerfile", "install-node.sh"):
        shutil.copyfile(Path(__file__).with_name(name), folder / name)
    (folder / "ca-bundle.pem").write_text(certificates(options))
    shutil.copyfile(find_uv_bin(), folder / "uv").chmod(0o755)
