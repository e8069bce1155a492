"""What the slash commands do, and who may use them. None of them can accept a run or allow a host."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import ColumnElement, func, or_, select

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.notify.card import headline
from cujo_service.notify.markdown import escape
from cujo_service.settings.notify import DiscordServer, DiscordSettings, check_repository, covers
from cujo_service.store.database import Database
from cujo_service.store.notifications import Watch
from cujo_service.store.runs import Run, RunKind

MAX_STATUS_RUNS = 5  # lines of under 400 UTF-16 units, in a reply of 2,000
MAX_WATCHES = 500  # in one server


class Rescan(Protocol):
    def __call__(
        self, repository: str, by: Principal, cause: str, /, *, pull: int | None, branch: str | None
    ) -> Run: ...


@dataclass(frozen=True)
class Caller:
    """What Discord says of whoever typed a command."""

    principal: Principal
    roles: frozenset[int]
    server_id: int | None
    channel_id: int
    bot_can_post: bool  # in that channel
    cause: str


class Commands:
    """Each command returns its reply as Discord's Markdown."""

    def __init__(self, settings: DiscordSettings, database: Database, rescan: Rescan) -> None:
        self._settings = settings
        self._database = database
        self._rescan = rescan

    def status(self, caller: Caller, repository: str | None, pull: int | None) -> str:
        def carry_out(server: DiscordServer) -> str:
            patterns = (_tied(server, repository),) if repository else server.repositories
            query = select(Run).where(Run.kind != RunKind.LOCAL, or_(*map(_matching, patterns)))
            if pull:
                query = query.where(Run.pull_number == pull)
            with self._database.read() as session:
                runs = session.scalars(query.order_by(Run.created_at.desc()).limit(MAX_STATUS_RUNS))
                return "\n".join(map(_status_line, runs)) or "No runs yet."

        return self._answer(caller, "status", repository, carry_out, pull=pull)

    def rescan(self, caller: Caller, repository: str, pull: int | None, branch: str | None) -> str:
        def carry_out(server: DiscordServer) -> str:
            name = _tied(server, repository)
            if "*" in name or (pull and branch):
                raise CujoError("Name one repository, and not both a pr and a branch.")
            run = self._rescan(name, caller.principal, caller.cause, pull=pull, branch=branch)
            return f"Queued run `{run.id}` of {escape(run.target)}."

        return self._answer(caller, "rescan", repository, carry_out, pull=pull, branch=branch)

    def watch(self, caller: Caller, repository: str, only_trouble: bool) -> str:
        def carry_out(server: DiscordServer) -> str:
            name = _tied(server, repository)
            if not caller.bot_can_post:
                raise CujoError("Give the bot View Channel, Send Messages and Embed Links here first.")
            with self._database.begin() as session:
                session.merge(
                    Watch(channel_id=caller.channel_id, repository=name, server_id=server.id, only_trouble=only_trouble)
                )
                if (session.scalar(select(func.count()).where(Watch.server_id == server.id)) or 0) > MAX_WATCHES:
                    raise CujoError(f"This server has {MAX_WATCHES} watches already. Remove one first.")
            return f"This channel will hear of {'trouble in' if only_trouble else 'every run of'} {escape(name)}."

        return self._answer(caller, "watch", repository, carry_out, only_trouble=only_trouble)

    def unwatch(self, caller: Caller, repository: str) -> str:
        def carry_out(_server: DiscordServer) -> str:
            with self._database.begin() as session:
                watches = session.scalars(select(Watch).where(Watch.channel_id == caller.channel_id))
                by_name = {watch.repository: watch for watch in watches}
                if (name := repository.strip().lower()) not in by_name:
                    raise CujoError(f"This channel does not watch that. It watches {', '.join(by_name) or 'nothing'}.")
                session.delete(by_name[name])
            return f"This channel no longer watches {escape(name)}."

        return self._answer(caller, "unwatch", repository, carry_out)

    def _answer(
        self,
        caller: Caller,
        command: str,
        repository: str | None,
        carry_out: Callable[[DiscordServer], str],
        **options: object,
    ) -> str:
        details = {"command": command, "server": str(caller.server_id), "channel": str(caller.channel_id), **options}
        try:
            action, reply = "command", carry_out(self._admit(caller))
        except CujoError as error:
            action, reply = "refusal", escape(str(error), 1000)
            details["reason"] = str(error)
        name = repository and repository.strip().lower()
        audit.append(
            self._database, action, caller.principal, cause=caller.cause, run_id=None, repository=name, **details
        )
        return reply

    def _admit(self, caller: Caller) -> DiscordServer:
        server = self._settings.server(caller.server_id)
        if server is None:
            raise CujoError("Cujo takes no commands here. Its operator can add this server.")
        if int(caller.principal.id) not in server.users and caller.roles.isdisjoint(server.roles):
            raise CujoError("You may not use Cujo's commands. Its operator can add you, or one of your roles.")
        return server


def _tied(server: DiscordServer, repository: str) -> str:
    """The refusal is the same whether or not the repository exists."""
    try:
        name = check_repository(repository.strip())
    except ValueError:
        raise CujoError("Name the repository as owner/name.") from None
    if not covers(server.repositories, name):
        raise CujoError(f"That repository is not tied to this server, which has {', '.join(server.repositories)}.")
    return name


def _matching(pattern: str) -> ColumnElement[bool]:
    if pattern.endswith("*"):
        return Run.repository.startswith(pattern.removesuffix("*"), autoescape=True)
    return Run.repository == pattern


def _status_line(run: Run) -> str:
    return f"**{headline(run)}** {escape(run.title, 50)} · `{run.id}` · <t:{run.created_at.timestamp():.0f}:R>"
