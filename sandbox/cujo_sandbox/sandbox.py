"""The way in: open a sandbox once, then take turns in it, each in a fresh box."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from cujo_sandbox.box import SUPERVISOR, Form, Kind, Launch, SandboxError
from cujo_sandbox.bubblewrap import Bubblewrap
from cujo_sandbox.credentials import CREDENTIALS, Credential
from cujo_sandbox.environment import box_environment
from cujo_sandbox.gateway.archives import Archives
from cujo_sandbox.gateway.client import Door, Gateway
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.kit import CA_BUNDLE, Kit
from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.discovery import Registries, discover
from cujo_sandbox.registries.interface import History, OnOutage, Release
from cujo_sandbox.steps import Code
from cujo_sandbox.tools.tool import Tool
from cujo_sandbox.tools.toolbox import Toolbox
from cujo_sandbox.turn import Turn
from cujo_sensors.layout import GATEWAY_SOCKET, LENT_ARCHIVES
from cujo_sensors.network.addresses import is_local

REDISCOVER_SECONDS = 60
SYSTEM_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


class Sandbox:
    """Threads may share one."""

    def __init__(self, form: Form, gateway: Gateway, kit: Kit, options: Options, pool: ThreadPoolExecutor) -> None:
        self.kind = form.kind
        self.has_cgroups = form.has_cgroups
        self._form = form
        self.gateway = gateway
        self._kit = kit
        self._options = options
        self._pool = pool
        self.tools = Toolbox(options, options.tool_store or (options.home or kit.folder) / "tools", form.own_tools)
        self._sensors = pool.submit(kit.pack)
        self._discover()

    def _discover(self) -> None:
        self._discovered_at = time.monotonic()
        self._discovery = self._pool.submit(discover, self._options, self._form.output_of)

    def _registries(self, tools: Sequence[Tool] = (), *, logins: bool = False) -> Registries:
        # A mirror that was down when the service started must not stay half known.
        if not self._discovery.result().complete and time.monotonic() > self._discovered_at + REDISCOVER_SECONDS:
            self._discover()
        registries = self._discovery.result().with_tools(tools, self._options)
        return registries if logins else registries.without_logins()

    @classmethod
    @contextmanager
    def open(cls, kind: Kind | None, options: Options) -> Iterator[Self]:
        """Returns at once: the gateway, the registries and the sensors get ready in the background."""
        with ExitStack() as stack:
            with _working_files():
                gateway = stack.enter_context(closing(Gateway()))
                form = stack.enter_context(closing(_choose(kind, options)))
                kit = stack.enter_context(closing(Kit(options, form.python)))
            yield cls(form, gateway, kit, options, stack.enter_context(ThreadPoolExecutor(2, "sandbox")))

    @property
    def registries(self) -> tuple[str, ...]:
        """The hosts that every step may reach."""
        return self._registries().hosts

    def main_addresses(self) -> dict[str, str]:
        """For each kind of registry that every box may reach, the address that is used if the project names none."""
        return self._registries().main_addresses

    def usual_sources(self) -> list[str]:
        """The same addresses as a repository's files would spell them. They are for no box and no report."""
        registries = self._registries()
        return [site.spelt_out for site in registries.sites if site.url in registries.main_addresses.values()]

    @property
    def fingerprint(self) -> str:
        """Changes when the tools, sensors, registries or caps of a box do."""
        options = self._options
        caps = (options.memory_mb, options.disk_mb, options.cpus, options.processes, options.runtime)
        with _working_files():
            parts = (self.kind, self._form.identity, self._sensors.result(), self._registries(), caps)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @contextmanager
    def turn(
        self,
        code: Code,
        *,
        run_id: str,
        sensitive: Sequence[str] = (),
        credentials: Sequence[Credential] = CREDENTIALS,
        package_folders: Sequence[str] = (),
        cancel: threading.Event | None = None,
        supervisor: tuple[str, ...] = SUPERVISOR,
        tools: Sequence[Tool] = (),
        host_names: Sequence[str] = (),
        logins: bool = False,
        checksums: Collection[str] = (),
    ) -> Iterator[Turn]:
        """A fresh box with the code checked out, which is destroyed on any exit.

        `tools` are mounted, and each step puts those that it wants on its PATH. `host_names` stand for the box itself.
        `credentials` are planted as decoys. `package_folders` are the patterns by which sensors tell packages apart.
        With `logins`, the gateway adds the host's to the box's requests to registries.
        The archives with these SHA-512 `checksums` are in `LENT_ARCHIVES`, as far as the gateway has kept them.
        """
        with ExitStack() as stack:
            with _working_files():
                self._sensors.result()
                mounts = stack.enter_context(self.tools.mounted(tools)) | self._kit.mounts
                registries = self._registries(tools, logins=logins)
                service = self._service(registries)
                door = Door(self.gateway, self._kit.folder, registries.endpoints, service)
                if checksums and service.archives:
                    mounts[LENT_ARCHIVES] = lent = Path(stack.enter_context(TemporaryDirectory(dir=self._kit.folder)))
                    Archives(Path(service.archives), service.archive_bytes).lend(service.sites, checksums, lent)
                mounts[GATEWAY_SOCKET] = stack.enter_context(closing(door)).path
                mounts |= {path: self._kit.settings_file(text) for path, text in registries.files.items()}
            if self.kind == "docker" or (
                os.path.realpath(SYSTEM_BUNDLE) == SYSTEM_BUNDLE and os.path.isfile(SYSTEM_BUNDLE)
            ):
                mounts[SYSTEM_BUNDLE] = mounts[CA_BUNDLE]  # for programs that are started without our variables
            launch = Launch(run_id, supervisor, box_environment(registries), mounts)
            turn = stack.enter_context(closing(Turn(door, self._options, cancel or threading.Event())))
            header: dict[str, object] = {
                "run_id": run_id,
                "registries": registries.hosts,
                "sensitive": list(sensitive),
                "decoys": [planting for credential in credentials for planting in credential.plantings()],
                "package_folders": list(package_folders),
                "host_names": list(host_names),
                "loopback_registries": [endpoint[:2] for endpoint in registries.served if is_local(endpoint.host)],
            }
            if not self.has_cgroups:
                header["memory_bytes"] = self._options.memory_mb * 2**20
            turn.registries = registries.hosts
            turn.begin(lambda: self._form.start(launch), code, header)
            yield turn

    def _service(self, registries: Registries) -> Service:
        home, megabytes = self._options.home, self._options.archive_cache_mb
        return Service(
            sites=registries.sites,
            authority_key=self._kit.authority_key,
            trusted=str(self._kit.host_trust),
            storage=registries.endpoints,
            archives=str(home.absolute() / "archives") if home and megabytes else None,
            archive_bytes=megabytes * 2**20,
        )

    def histories(
        self, releases: Sequence[Release], *, logins: bool = False, on_outage: OnOutage | None = None
    ) -> dict[Release, History]:
        """For each kind, name and version: when that version and the package's others were uploaded.

        A release is left out if its registry does not say, or not in time.
        """
        from cujo_sandbox.registries.questions import histories  # httpx is slow to import

        return histories(releases, self._registries_for(releases, logins), self._options, on_outage)

    def requirements(self, releases: Sequence[Release], *, logins: bool = False) -> dict[Release, dict[str, str]]:
        """For each kind, name and version: the ranges that it asks for, where its registry says."""
        from cujo_sandbox.registries.questions import requirements

        return requirements(releases, self._registries_for(releases, logins), self._options)

    def _registries_for(self, releases: Sequence[Release], logins: bool) -> Registries:
        asked = {kind for kind, _, _ in releases}
        needed = [kind.tool for kind in KINDS if kind.tool and kind.name in asked]
        return self._registries([tool for name in needed for tool in self.tools.at_hand(name)[:1]], logins=logins)

    def sweep(self, is_live: Callable[[str], bool]) -> None:
        """Remove this installation's leftover boxes whose run id is not live."""
        self._form.sweep(is_live)


def _engine_is_likely() -> bool:
    """Rootless Docker and Colima are found through a context."""
    contexts = os.path.join(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"), "contexts")
    return bool(os.environ.get("DOCKER_HOST")) or any(map(os.path.exists, ("/var/run/docker.sock", contexts)))


def _choose(kind: Kind | None, options: Options) -> Form:
    if kind == "docker" or (kind is None and _engine_is_likely()):
        from cujo_sandbox.container import Docker  # the SDK takes 0.14 s to import

        try:
            return Docker(options)
        except SandboxError:
            if kind:
                raise
    return Bubblewrap(options)


@contextmanager
def _working_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(
            f"cannot write the boxes' working files ({error}); free some disk space, or set CUJO_HOME to another folder"
        ) from error
