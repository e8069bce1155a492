"""A repository is its id. When its name changes, all that is stored under the name moves with it."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.principal import CUJO
from cujo_service.github.app import Installed
from cujo_service.service.context import Service
from cujo_service.store.database import lock
from cujo_service.store.grants import Grant
from cujo_service.store.notifications import Watch
from cujo_service.store.playbook import PlaybookEdit, PlaybookVersion
from cujo_service.store.runs import Run


def is_news(service: Service, repository: Installed) -> bool:
    """Whether Cujo knows this id by another name, or this name by another id."""
    with service.db.read() as session:
        return bool(_former_names(session, repository) or _former_holders(session, repository))


def follow(service: Service, repository: Installed) -> None:
    """`repository` is what GitHub says now. A delivery may be late, and so is not enough."""
    if not is_news(service, repository):
        return
    with service.db.begin() as session:
        lock(session, "renames")
        for holder in _former_holders(session, repository):
            # It was deleted, or has a name that Cujo has yet to hear. No name on GitHub holds a tilde.
            _move(session, holder, repository.name, f"{repository.name}~{holder}")
        names = _former_names(session, repository)
        for name in names:
            _move(session, repository.id, name, repository.name)
        moved = update(Run).filter_by(repository_id=repository.id)
        session.execute(moved.values(installation_id=repository.installation_id))  # a new owner has another
        audit.append(
            session, "rename", CUJO, cause="GitHub", repository=repository.name, id=repository.id, formerly=names
        )
    for name in (*names, repository.name):
        service.mirrors.remove(name)


def _former_names(session: Session, repository: Installed) -> list[str]:
    if repository.id is None:
        return []
    named = select(Run.repository).where(Run.repository_id == repository.id, Run.repository != repository.name)
    return list(session.scalars(named.distinct()))


def _former_holders(session: Session, repository: Installed) -> list[int | None]:
    if repository.id is None:
        return []
    holders = select(Run.repository_id).where(Run.repository == repository.name, Run.repository_id != repository.id)
    return list(session.scalars(holders.distinct()))


def _move(session: Session, repository_id: int | None, old: str, new: str) -> None:
    for by_id in (Run, Grant):
        session.execute(update(by_id).filter_by(repository_id=repository_id, repository=old).values(repository=new))
    for by_name in (PlaybookVersion, PlaybookEdit):
        if session.scalar(select(select(by_name).filter_by(repository=old).exists())):
            session.execute(delete(by_name).filter_by(repository=new))
            session.execute(update(by_name).filter_by(repository=old).values(repository=new))
    already = select(Watch.channel_id).filter_by(repository=new)
    session.execute(
        update(Watch).where(Watch.repository == old, Watch.channel_id.not_in(already)).values(repository=new)
    )
