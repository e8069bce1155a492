"""Who acts. A name means something only with its kind: a GitHub user called `operator` is not the operator."""

import os
import pwd
from dataclasses import dataclass
from typing import Literal, Self

Kind = Literal["operator", "github", "discord", "model", "mcp", "cujo"]


@dataclass(frozen=True)
class Principal:
    kind: Kind
    name: str
    id: str = ""  # unlike a name, it is never passed on to someone else

    @classmethod
    def operator(cls) -> Self:
        """Whoever runs the command line, and so can read the settings and the database."""
        uid = os.getuid()
        try:
            return cls("operator", pwd.getpwuid(uid).pw_name, str(uid))
        except KeyError:  # a container may run under a uid that has no name
            return cls("operator", str(uid), str(uid))

    @classmethod
    def github(cls, login: str, user_id: int | str = "") -> Self:
        return cls("github", login, str(user_id))

    @classmethod
    def discord(cls, name: str, user_id: int | str) -> Self:
        return cls("discord", name, str(user_id))

    @classmethod
    def model(cls, name: str) -> Self:
        return cls("model", name)

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


CUJO = Principal("cujo", "service")
# Cujo cannot tell whether a person or a model is behind `cujo mcp`, so it has the rights of neither.
MCP_CLIENT = Principal("mcp", "client")
