"""Boxes as Docker containers."""

import hashlib
import os
import secrets
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import docker
from docker.context import ContextAPI
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig, Mount, Ulimit

from cujo_sandbox.box import CHUNK, MAX_COMPLAINT, SCRATCH_MOUNTS, Kind, Launch, SandboxError
from cujo_sandbox.options import Options
from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.probing import probe_script, probed_tools
from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import HOME, HOSTNAME, UID

ENGINE_SECONDS = 60
PING_SECONDS = 5
INSTALLATION_LABEL = "cujo.installation"
RUN_LABEL = "cujo.run"
_FRAME = struct.Struct(">BxxxL")  # the stream and the length of what follows
_STDOUT = 1


def _engine_address() -> str:
    """As Docker's own command chooses it."""
    try:
        return str(os.environ.get("DOCKER_HOST") or ContextAPI.kwargs_from_context().get("base_url") or "unix://")
    except (DockerException, OSError, ValueError) as error:
        raise SandboxError(f"cannot read Docker's current context ({error}); check `docker context ls`") from error


def connect() -> docker.DockerClient:
    if not _engine_address().startswith(("unix://", "http+unix://")):
        raise SandboxError(
            "a box mounts the gateway's socket, so its engine must be local; set DOCKER_HOST to unix://…, "
            "or choose a local engine with `docker context use`"
        )
    try:
        client = docker.from_env(timeout=PING_SECONDS)
    except (DockerException, OSError) as error:
        denied = "Permission denied" in str(error)
        raise SandboxError(
            "this user may not use the Docker engine; join the `docker` group, or use `--sandbox bubblewrap`"
            if denied
            else "no Docker engine answers; start one, point DOCKER_HOST at one, or use `--sandbox bubblewrap`"
        ) from error
    client.api.timeout = ENGINE_SECONDS
    return client


class Docker:
    kind: Kind = "docker"
    has_cgroups = True
    python = "/usr/bin/python3"

    def __init__(self, options: Options) -> None:
        self._options = options
        self._client = connect()
        self._api = self._client.api
        try:
            # By id, so that base and head get the same image even if it is rebuilt between them.
            self.identity = str(self._client.images.get(options.image).id)
        except ImageNotFound as error:
            raise SandboxError(f"the Docker engine has no image {options.image}; run `cujo image build`") from error
        except (DockerException, OSError) as error:
            raise SandboxError(f"cannot inspect the image {options.image} ({error}); check CUJO_BOX_IMAGE") from error
        home = options.home and options.home.resolve()
        self._installation = hashlib.sha256(repr(home).encode()).hexdigest()[:16]
        self._probed = ""

    def start(self, launch: Launch) -> "Container":
        created = self._api.create_container(
            self.identity,
            entrypoint=list(launch.command),
            environment=dict(launch.environment),
            user=f"{UID}:{UID}",
            hostname=HOSTNAME,
            working_dir=HOME,
            labels={INSTALLATION_LABEL: self._installation, RUN_LABEL: launch.run_id},
            stdin_open=True,  # it closes when we go, and the supervisor then ends the box
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # the user's proxy settings may hold credentials
            host_config=self._confinement(launch),
        )
        return Container(self._api, created["Id"])

    def _confinement(self, launch: Launch) -> Any:
        options = self._options
        scratch = f"exec,nosuid,nodev,uid={UID},gid={UID},size={options.disk_mb}m"
        sysctls = {"net.ipv4.ip_unprivileged_port_start": "0"}  # for the resolver and the relay
        if os.path.exists("/proc/sys/net/ipv6"):
            sysctls["net.ipv6.conf.all.disable_ipv6"] = "0"  # older engines leave loopback without ::1
        return self._api.create_host_config(
            network_mode="none",
            sysctls=sysctls,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            ipc_mode="private",
            init=False,  # the supervisor is safe from signals only as PID 1
            read_only=True,
            tmpfs={folder: f"{scratch},mode={mode}" for folder, mode in SCRATCH_MOUNTS.items()},
            mounts=[Mount(target, str(source), "bind", read_only=True) for target, source in launch.mounts.items()],
            mem_limit=f"{options.memory_mb}m",
            memswap_limit=f"{options.memory_mb}m",
            cpu_period=100_000,
            cpu_quota=int(options.cpus * 100_000),
            pids_limit=options.processes,
            ulimits=[Ulimit(name="core", soft=0, hard=0)],
            log_config=LogConfig(type="none"),
            runtime=options.runtime,
            auto_remove=True,
        )

    def own_tools(self, name: str) -> list[Tool]:
        self._probed = self._probed or self._probe()
        return [tool for tool in probed_tools(self._probed) if tool.name == name]

    def _probe(self) -> str:
        """Asking takes a container, so an image's answer is kept."""
        script, home = probe_script(TOOLS), self._options.home
        key = hashlib.sha256((self.identity + script).encode()).hexdigest()[:16]
        kept = home / "boxes" / f"image-tools-{key}" if home else None
        if kept and kept.exists():
            return kept.read_text()
        printed = self.output_of("bash", "-c", script) or ""
        if kept and printed:
            with suppress(OSError):
                draft = kept.with_suffix(f".{secrets.token_hex(4)}")
                draft.write_text(printed)
                draft.rename(kept)
        return printed

    def output_of(self, *command: str) -> str | None:
        with suppress(OSError):
            box = self.start(Launch("image", command, {"HOME": HOME}, {}))
            try:
                return b"".join(box.output()).decode(errors="replace")
            finally:
                box.destroy()
        return None

    def sweep(self, is_live: Callable[[str], bool]) -> None:
        ours = {"label": f"{INSTALLATION_LABEL}={self._installation}"}
        with suppress(OSError):  # an engine that is down runs no box, and the next sweep finds what it kept
            for container in self._api.containers(all=True, filters=ours):
                if not is_live(container["Labels"].get(RUN_LABEL, "")):
                    _remove(self._api, container["Id"])

    def close(self) -> None:
        self._client.close()


class Container:
    """The SDK's errors, like those of the HTTP library below it, are all OSErrors."""

    def __init__(self, api: docker.APIClient, name: str) -> None:
        self._api = api
        self._name = name
        self._complaint = b""
        try:
            attached: Any = api.attach_socket(name, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._channel = socket.socket(fileno=os.dup(attached.fileno()))
            attached._response.close()
            self._channel.setblocking(True)
            api.start(name)
        except BaseException:
            _remove(api, name)
            raise

    def send(self, data: bytes) -> None:
        self._channel.sendall(data)

    def output(self) -> Iterator[bytes]:
        while len(header := self._channel.recv(_FRAME.size, socket.MSG_WAITALL)) == _FRAME.size:
            stream, length = _FRAME.unpack(header)
            while length and (data := self._channel.recv(min(length, CHUNK))):
                length -= len(data)
                if stream == _STDOUT:
                    yield data
                else:
                    self._complaint = (self._complaint + data)[-MAX_COMPLAINT:]

    def last_words(self) -> str:
        return self._complaint.decode(errors="replace").strip()

    def interrupt(self) -> None:
        self._hang_up()
        with suppress(OSError):
            self._api.kill(self._name)

    def destroy(self) -> None:
        self._hang_up()
        _remove(self._api, self._name)
        self._channel.close()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)


def _remove(api: docker.APIClient, name: str) -> None:
    try:
        api.remove_container(name, force=True, v=True)
    except OSError:
        # The engine is removing it already, or is gone and will when it is back.
        with suppress(OSError):
            api.wait(name, timeout=PING_SECONDS, condition="removed")
