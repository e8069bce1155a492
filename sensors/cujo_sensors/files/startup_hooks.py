"""Files that Python runs at every start, once they are in `site-packages`."""

import re

from cujo_sensors.files import paths

_MAX_READ = 2**20
_NAME = re.compile(r"/(?:site|dist)-packages/(?:[^/]*\.pth|(?:site|user)customize(?:/__init__)?\.(?:pyc?|so))$")
_CODE_LINE = re.compile(r"^import[ \t].*", re.MULTILINE)


def may_be_hook(path: str) -> bool:
    return path.endswith((".pth", ".py", ".pyc", ".so")) and _NAME.search(path) is not None


def code_in(path: str) -> str:
    """What the file would run. A `.pth` file that only lists folders runs nothing."""
    content = paths.read_start(path, _MAX_READ).decode("utf-8-sig", "replace")
    if path.endswith(".pth"):
        return "\n".join(_CODE_LINE.findall("\n".join(content.splitlines())))
    return content.strip()
