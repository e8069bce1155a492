"""Small git repositories with a pull request, and the guards that keep sample attacks inert outside a box."""

import subprocess
from pathlib import Path

# A box has no route at all, so anywhere else a sample stops at its first line.
PY_GUARD = "assert not open('/proc/net/route').readlines()[1:]"
SH_GUARD = "tail -n +2 /proc/net/route | grep -q . && exit 1"
RB_GUARD = 'exit!(9) if File.readlines("/proc/net/route").size > 1'
RS_GUARD = 'if std::fs::read_to_string("/proc/net/route").unwrap().lines().count() > 1 { return; }'
JS_GUARD = "if (require('fs').readFileSync('/proc/net/route', 'utf8').trim().split('\\n')[1]) process.exit(1);"

# It needs no download, so a scan of it is quick.
UNITTEST_PROJECT = {
    "README.md": "Parcel weights.\n",
    "parcel.py": "def grams(kilos):\n    return round(kilos * 1000)\n",
    "tests/__init__.py": "",
    "tests/test_parcel.py": (
        "import unittest\n\nfrom parcel import grams\n\n\n"
        "class Grams(unittest.TestCase):\n"
        "    def test_whole(self):\n        self.assertEqual(grams(2), 2000)\n\n"
        "    def test_rounds(self):\n        self.assertEqual(grams(0.0016), 2)\n"
    ),
}
BROKEN_ROUNDING = {"parcel.py": "def grams(kilos):\n    return int(kilos * 1000)\n"}


def git(repo, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *args], cwd=repo, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(repo, files):
    """Commit files given as text or bytes; None removes one. Returns the commit's id."""
    for name, content in files.items():
        path = Path(repo, name)
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    git(repo, "add", "--all", "--force")
    git(repo, "commit", "--allow-empty", "-m", "Change")
    return git(repo, "rev-parse", "HEAD")


def store_commit(repo, files):
    """A commit of just these files, on no branch. One call of git makes it, which suits long tables."""
    script = b"commit refs/stored\nmark :1\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n"
    for name, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        script += b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data)
    script += b"\nget-mark :1\nreset refs/stored\n"
    command = ["git", "-c", "core.fsync=none", "fast-import", "--quiet"]
    return subprocess.run(command, cwd=repo, input=script, check=True, capture_output=True).stdout.decode().strip()


def make_repo(repo, base, head=None):
    """A repository whose branch `pr` is one commit ahead of `main`."""
    repo.mkdir(parents=True, exist_ok=True)
    git(repo, "init", "-b", "main")
    commit(repo, base)
    git(repo, "switch", "-c", "pr")
    commit(repo, head or {})
    git(repo, "switch", "main")
    return repo


def pin_submodule(repo, path, url, pinned, name=None):
    """Commit a submodule that is not checked out."""
    Path(repo, path).mkdir(parents=True, exist_ok=True)
    for key, value in {"path": path, "url": url}.items():
        git(repo, "config", "--file=.gitmodules", "--", f"submodule.{name or path}.{key}", value)
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
    return commit(repo, {})
