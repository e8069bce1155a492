"""Who may do what. Rights come from GitHub at the moment of the command, or from being the operator."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.store.database import Database

WRITERS = ("write", "maintain", "admin")
GRANTERS = ("maintain", "admin")


class RefusedError(CujoError):
    """A command was understood and is not allowed. The message is the answer to whoever gave it."""


@dataclass(frozen=True)
class Person:
    principal: Principal
    role: str = ""  # in the repository, as GitHub names it
    is_bot: bool = False

    def has_role(self, roles: tuple[str, ...]) -> bool:
        return self.principal.kind == "github" and not self.is_bot and self.role in roles


def require_granter(actor: Person) -> None:
    if not (actor.principal.kind == "operator" or actor.has_role(GRANTERS)):
        raise RefusedError("Only a person with the maintain or admin role can grant or revoke a lease.")


def require_accepter(actor: Person, author: Principal, contributor_ids: Set[str] | None) -> None:
    """Refuses all but an admin, or a writer who had no hand in the change. None: its contributors are not all known."""
    if not actor.has_role(WRITERS):
        raise RefusedError("Only a person with write access can accept a run.")
    if actor.role == "admin":
        return
    if actor.principal.id == author.id:
        raise RefusedError("The author cannot accept their own pull request. Ask someone else with write access.")
    if contributor_ids is None:
        raise RefusedError("This pull request has more commits than GitHub lists, so only an admin can accept it.")
    if actor.principal.id in contributor_ids:
        raise RefusedError("You wrote or pushed some of these commits. Ask someone else with write access.")


@contextmanager
def operator_command(db: Database, command: str) -> Iterator[tuple[Session, Person]]:
    """A transaction on the operator's behalf. A refusal undoes it, and is logged."""
    operator = Principal.operator()
    try:
        with db.begin() as session:
            yield session, Person(operator)
    except RefusedError as refusal:
        audit.append(db, "refusal", operator, cause=command, reason=str(refusal))
        raise
