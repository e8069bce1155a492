"""The files that every box is given, in a private folder that lasts as long as one sandbox."""

import compileall
import hashlib
import os
import shutil
import ssl
import threading
from contextlib import ExitStack
from pathlib import Path

import cujo_sensors
from cujo_sandbox.box import SandboxError
from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.scratch import scratch_folder
from cujo_sensors.layout import HOME, HOSTNAME, SENSORS_ROOT, SYSTEM_PYTHON, UID, USER

CA_BUNDLE = f"{SENSORS_ROOT}/ca-bundle.pem"
_ETC = {
    "passwd": (
        "root:x:0:0:root:/root:/bin/bash\n"
        f"{USER}:x:{UID}:{UID}::{HOME}:/bin/bash\n"
        "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"
    ),
    "group": f"root:x:0:\n{USER}:x:{UID}:\nnogroup:x:65534:\n",
    "hosts": f"127.0.0.1 localhost\n127.0.1.1 {HOSTNAME}\n::1 ip6-localhost ip6-loopback\n",
    "hostname": f"{HOSTNAME}\n",
    "machine-id": f"{'c1' * 16}\n",
    "timezone": "Etc/UTC\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nprotocols: files\nservices: files\n",
}


class Kit:
    def __init__(self, options: Options, python: str = "/usr/bin/python3") -> None:
        parent = options.home.absolute() / "boxes" if options.home else None
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        self._closing = ExitStack()
        self.folder = self._closing.enter_context(scratch_folder(parent))
        self._options = options
        self._python = python
        self._writing = threading.Lock()
        self.authority_key = ""  # once packed
        self.host_trust = self.folder / "host-trust.pem"
        self.mounts = {f"/etc/{name}": self.folder / name for name in _ETC} | {
            f"{SENSORS_ROOT}/cujo_sensors": self.folder / "cujo_sensors",
            CA_BUNDLE: self.folder / "ca-bundle.pem",
            os.path.dirname(SYSTEM_PYTHON): self.folder / "python",
        }

    def pack(self) -> str:
        """Write the files, and return a digest of the sensors."""
        source, sensors = Path(cujo_sensors.__file__).parent, self.folder / "cujo_sensors"
        # A box cannot keep bytecode. Beside the source, where we may write there, it also serves the next process.
        compileall.compile_dir(source, quiet=2)
        shutil.copytree(source, sensors, ignore=shutil.ignore_patterns("*.pyc.*"))  # another process's, half written
        compileall.compile_dir(sensors, quiet=2)
        for name, text in _ETC.items():
            (self.folder / name).write_text(text)
        self._write_trust()
        (self.folder / "python").mkdir()
        for mount in self.mounts.values():
            for path in (mount, *mount.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)  # the box's user is not the owner
        (self.folder / "python" / os.path.basename(SYSTEM_PYTHON)).symlink_to(self._python)
        files = sorted(path for path in sensors.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()

    def _write_trust(self) -> None:
        from cujo_sandbox.gateway.authority import Authority

        authority, trusted = Authority.create(), certificates(self._options)
        self.authority_key = authority.key
        self.host_trust.write_text(trusted)
        self.mounts[CA_BUNDLE].write_text(authority.certificate() + trusted)

    def settings_file(self, text: str) -> Path:
        """A file for boxes to mount."""
        path = self.folder / hashlib.sha256(text.encode()).hexdigest()
        with self._writing:
            if not path.exists():
                path.write_text(text)
                path.chmod(0o644)
        return path

    def close(self) -> None:
        self._closing.close()


def trust_variables() -> list[str]:
    """The variables that name a file of certificates to trust."""
    of_clients = (name for kind in KINDS for name in kind.trust_variables)
    return ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", *of_clients]


def certificates(options: Options) -> str:
    """The certificates that the host trusts, without any private key kept in the same file."""
    if options.ca_bundle:
        bundles = [options.ca_bundle]
    else:
        named = [os.environ.get(name) for name in trust_variables()]
        bundles = [Path(name) for name in [_default_bundle(), *named] if name and os.path.isfile(name)]
    try:
        text = "".join(path.read_text(errors="replace") for path in dict.fromkeys(map(Path.resolve, bundles)))
    except OSError as error:
        raise SandboxError(f"cannot read the CA bundle ({error}); set CUJO_BOX_CA_BUNDLE to a PEM file") from error
    bodies = dict.fromkeys(part.partition(ssl.PEM_FOOTER)[0] for part in text.split(ssl.PEM_HEADER)[1:])
    if not bodies:
        raise SandboxError("the CA bundle holds no certificate; set CUJO_BOX_CA_BUNDLE to a PEM file")
    return "".join(f"{ssl.PEM_HEADER}{body}{ssl.PEM_FOOTER}\n" for body in bodies)


def _default_bundle() -> str:
    if system := ssl.get_default_verify_paths().cafile:
        return system
    import certifi

    return certifi.where()
