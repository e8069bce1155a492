"""What a repository and its maintainers allow a scan to do."""

import hashlib
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict

from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.result import Mode


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True)

    install: str | None = None
    test: str | None = None
    boot: str | None = None
    smoke: tuple[str, ...] = ()  # URLs
    timeout: int | None = None
    allow_hosts: tuple[str, ...] = ()
    mode: Mode = "enforce"
    wake: bool = True
    tools: dict[str, str] = {}  # name to version
    services: tuple[str, ...] = ()  # each a server's name, with `:VERSION` or without
    env: dict[str, str] = {}
    setup: str | None = None
    regressions: Literal["block", "warn"] = "block"
    allow: tuple[Allowance, ...] = ()

    def allowances(self, day: date) -> list[Allowance]:
        """Return the entries that have not lapsed."""
        return [entry for entry in self.allow if not entry.has_lapsed(day)]

    def hosts_for_some(self, day: date) -> list[str]:
        """Return the hosts that one package or file may reach. A box cannot tell who calls, so the rules do."""
        return sorted({entry.host for entry in self.allowances(day) if entry.host})

    def allowance_for_test(self, test_id: str, day: date) -> Allowance | None:
        """Return the entry that names a test, with its parameters or without."""
        for entry in self.allowances(day):
            if entry.test and (test_id == entry.test or (test_id.startswith(f"{entry.test}[") and test_id[-1] == "]")):
                return entry
        return None

    @property
    def declares_commands(self) -> bool:
        return bool(self.install or self.test)

    @property
    def digest(self) -> str:
        """Of what the file means: comments and layout do not count, nor do keys that a later Cujo adds."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


@dataclass(frozen=True)
class HostException:
    """Lets the code, or one package, reach one host."""

    host: str
    package: str | None = None
    grant: str = ""  # names the grant in the finding that it settles
