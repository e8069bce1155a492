"""What the project finds when it starts: an ordinary home, and its code as a clone would have it."""

import contextlib
import os
import sys
from collections.abc import Iterable

from cujo_sensors.layout import CHECKOUT, HOME, HOSTNAME, SCRATCH, USER
from cujo_sensors.wire import Setup

BRANCH = "main"

_HOME_FILES = {
    ".bashrc": "# Read by interactive shells.\ncase $- in *i*) ;; *) return ;; esac\n\nalias ll='ls -l'\n",
    ".profile": '# Read by login shells.\n[ -n "$BASH_VERSION" ] && [ -f ~/.bashrc ] && . ~/.bashrc\numask 022\n',
    ".gitconfig": f"[user]\n\tname = {USER}\n\temail = {USER}@{HOSTNAME}.internal\n",
}


def write_file(path: str, content: str, mode: int = 0o644) -> None:
    """Replace what is there, and never write through it: an earlier step may have left a link to our own pipe."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(content.encode(errors="surrogateescape"))


def furnish_home() -> None:
    os.makedirs(SCRATCH, exist_ok=True)
    for name, content in _HOME_FILES.items():
        write_file(f"{HOME}/{name}", content)


def check_out(setup: Setup, pack: Iterable[bytes]) -> None:
    os.makedirs(CHECKOUT, exist_ok=True)
    _git("init", "--quiet", f"--initial-branch={BRANCH}", f"--object-format={_object_format(setup.commit)}")
    if setup.shallow:
        write_file(f"{CHECKOUT}/.git/shallow", "".join(f"{commit}\n" for commit in setup.shallow))
    _git("index-pack", "--stdin", feed=pack)
    refs = {f"heads/{BRANCH}": setup.commit} | {f"tags/{name}": target for name, target in setup.tags.items()}
    write_file(f"{CHECKOUT}/.git/packed-refs", "".join(f"{target} refs/{name}\n" for name, target in refs.items()))
    _git("read-tree", "--reset", "-u", "HEAD")
    for path, commit in setup.submodules.items():
        _check_out_submodule(f"{CHECKOUT}/{path}", commit)


def _check_out_submodule(folder: str, commit: str) -> None:
    """A shallow clone that borrows the checkout's objects."""
    _git("init", "--quiet", f"--initial-branch={BRANCH}", f"--object-format={_object_format(commit)}", folder)
    write_file(f"{folder}/.git/objects/info/alternates", f"{CHECKOUT}/.git/objects\n")
    write_file(f"{folder}/.git/shallow", f"{commit}\n")
    write_file(f"{folder}/.git/HEAD", f"{commit}\n")
    _git("-C", folder, "read-tree", "--reset", "-u", "HEAD")


def _object_format(commit: str) -> str:
    return "sha256" if len(commit) == 64 else "sha1"


def _git(*args: str, feed: Iterable[bytes] = ()) -> None:
    """Git's own complaint goes to standard error, which the trusted side quotes when a box does not start."""
    reader, writer = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, reader, 0)]
    pid = os.posix_spawnp("git", ["git", "-C", CHECKOUT, *args], os.environ, file_actions=actions)
    os.close(reader)
    with contextlib.suppress(BrokenPipeError), open(writer, "wb") as pipe:
        pipe.writelines(feed)
    if os.waitpid(pid, 0)[1]:
        sys.exit(f"The code could not be checked out: git {args[0]} failed.")
