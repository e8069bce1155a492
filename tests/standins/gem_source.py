"""A gem source on loopback. It serves real archives through the compact index, with their checksums and dates."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_DEBIANS = Path("/usr/share/rubygems-integration/all/gems")
_ANY_VERSION = "!ruby/object:Gem::Requirement {requirements: [['>=', !ruby/object:Gem::Version {version: '0'}]]}"
_RSPEC = {
    "rspec": ("rspec-core", "rspec-expectations", "rspec-mocks"),
    "rspec-core": ("rspec-support",),
    "rspec-expectations": ("diff-lcs", "rspec-support"),
    "rspec-mocks": ("diff-lcs", "rspec-support"),
    "rspec-support": (),
    "diff-lcs": (),
}


@dataclass
class ServedGem:
    name: str
    version: str
    files: dict = field(default_factory=dict)  # texts by path
    needs: tuple = ()
    days: int = 800  # since it was published

    def archive(self):
        fields = {
            "name": self.name,
            "summary": self.name,
            "authors": ["example.invalid"],
            "platform": "ruby",
            "specification_version": 4,
            "require_paths": ["lib"],
            "files": list(self.files),
            "bindir": "exe",
            "executables": [path.removeprefix("exe/") for path in self.files if path.startswith("exe/")],
            "extensions": [path for path in self.files if path.endswith("/extconf.rb")],
        }
        requirement = f"type: !ruby/symbol runtime, requirement: {_ANY_VERSION}"
        lines = [
            "--- !ruby/object:Gem::Specification",
            *(f"{key}: {json.dumps(value)}" for key, value in fields.items()),
            f"version: !ruby/object:Gem::Version {{version: '{self.version}'}}",
            "dependencies:" if self.needs else "dependencies: []",
            *(f"- !ruby/object:Gem::Dependency {{name: {name}, {requirement}}}" for name in self.needs),
        ]
        contents = _tar({path: text.encode() for path, text in self.files.items()})
        return _tar(
            {"metadata.gz": gzip.compress("\n".join(lines).encode()), "data.tar.gz": gzip.compress(contents, 1)}
        )


def _tar(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def rspec_gems():
    """RSpec and what it needs, from the files that Debian's `ruby-rspec` installs."""
    for name, needs in _RSPEC.items():
        [folder] = _DEBIANS.glob(f"{name}-[0-9]*")
        paths = [path for path in folder.rglob("*") if path.is_file()]
        files = {str(path.relative_to(folder)): path.read_text() for path in paths}
        yield ServedGem(name, folder.name.rpartition("-")[2], files, needs)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.asked.append(self.path)


@contextmanager
def gem_source(folder, gems):
    """Gives its URL, and the list of the paths that it has been asked for."""
    for name in ("gems", "info"):
        (folder / name).mkdir(parents=True)
    pages, versions = {}, {}
    for gem in gems:
        archive = gem.archive()
        (folder / f"gems/{gem.name}-{gem.version}.gem").write_bytes(archive)
        needs = ",".join(f"{name}:>= 0" for name in gem.needs)
        date = datetime.now(UTC) - timedelta(days=gem.days)
        row = f"{gem.version} {needs}|checksum:{hashlib.sha256(archive).hexdigest()},created_at:{date:%FT%TZ}\n"
        pages[gem.name] = pages.get(gem.name, "---\n") + row
        versions.setdefault(gem.name, []).append(gem.version)
    index = "created_at: 2024-01-01T00:00:00Z\n---\n"
    for name, page in pages.items():
        (folder / "info" / name).write_text(page)
        index += f"{name} {','.join(versions[name])} {hashlib.md5(page.encode()).hexdigest()}\n"
    (folder / "versions").write_text(index)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.asked
        finally:
            server.shutdown()
