"""Makes the bytecode in conda's Python count. It imports nothing of Cujo's: the set-up script uses it too."""

import struct
from pathlib import Path

_HEADER = struct.Struct("<4sLLL")  # PEP 552: the version, flags, and the source's time and size


def restamp(folder: Path) -> None:
    """Packing changed the sources' times. On a read-only mount, every process would compile the library again."""
    for compiled in folder.glob("lib/python3*/**/__pycache__/*.pyc"):
        source = compiled.parent.with_name(f"{compiled.name.partition('.')[0]}.py")
        if not source.exists():
            continue
        status, content = source.stat(), compiled.read_bytes()
        version, flags, time, size = _HEADER.unpack_from(content)
        if not flags and size == status.st_size and time != int(status.st_mtime):
            draft = compiled.with_suffix(".draft")  # the file may be a hard link into rattler's cache
            draft.write_bytes(_HEADER.pack(version, flags, int(status.st_mtime), size) + content[_HEADER.size :])
            draft.replace(compiled)
