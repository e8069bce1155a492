"""Why a scan could not look, with the one line that mends it."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from cujo_sandbox.reports import FreeText

# A pattern, in any letter case, for how programs say that there is no Docker.
NO_DOCKER_SIGN = (
    r"Docker(Exception| daemon| environment)|docker\.sock|working container runtime|Docker not found|has no Docker"
    r"|\bdocker(-compose)?\b['\"]?(: (command )?not found|: executable file not found| ENOENT)"
    r"|No such file or directory: 'docker(-compose)?'|while fetching server API version"
    r"|Command\W{1,12}docker(-compose)?\b"
)


class CauseKind(StrEnum):
    """Why a scan could not look. An earlier one often brings on the later ones, so it leads."""

    BOX = "box"  # it died, or a sensor did
    CAP = "cap"  # it ran out of memory, disk or processes
    TOOL = "tool"  # a toolchain, program or library that the box lacks
    REGISTRY = "registry"  # down, private or in want of a login
    HOST = "host"  # refused
    SERVICE = "service"  # such as a database
    VARIABLE = "variable"  # of the environment
    SETUP = "set-up"  # a step that makes what the tests need
    FILES = "files"  # of a submodule, or of Git LFS
    TIMEOUT = "timeout"
    INSTALL = "install"
    TESTS = "tests"
    DEPENDENCY = "dependency"
    LEFT_OUT = "left-out"


class Cause(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: CauseKind
    text: FreeText  # one line
    remedy: FreeText = ""  # the one line that mends it
    needs: str = ""  # the host, service or variable that `.cujo.yml` would have to name
    allow: str = ""  # the line under `allow:` that would open that host to its caller alone

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}".strip()


def past_limit(text: str) -> Cause:
    """The cause for input that may be right, and of which Cujo does not read so much."""
    return Cause(kind=CauseKind.LEFT_OUT, text=text, remedy="Split or shorten it, or review the change by hand.")


def box_lacks(text: str, remedy: str = "") -> Cause:
    """The cause for a toolchain, program or library that the box does not have."""
    return Cause(kind=CauseKind.TOOL, text=text, remedy=remedy)
