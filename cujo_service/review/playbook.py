"""What the reviewer has learnt about one repository. It is advice in a prompt, and steers nothing on the host."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from textwrap import indent

from sqlalchemy import select, true
from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.store.database import Database, lock, now
from cujo_service.store.playbook import PENDING, PlaybookEdit, PlaybookVersion, count_edits, pending_edits, versions
from cujo_service.store.runs import Run
from cujo_service.text import one_line, visible

SECTIONS = ("review_notes", "probe_hints")
MAX_SECTION_CHARS = 8_000
MAX_EDITS_A_RUN = 8
MAX_EDITS_AN_HOUR = 40
MAX_PENDING = 200
MAX_HISTORY = 10  # shown; all are kept


class Playbook:
    """A repository's playbook in the hands of one principal. Every change and every refusal is in the audit log."""

    def __init__(self, db: Database, repository: str, principal: Principal, cause: str) -> None:
        self._db, self._repository, self._principal, self._cause = db, repository, principal, cause

    def version(self, number: int | None = None) -> PlaybookVersion:
        """The current one, unless a number is given. Version 0 is the empty playbook."""
        with self._db.read() as session:
            return self._version(session, number)

    def describe(self, number: int | None = None) -> str:
        """A version's text, the latest versions, and the edits that wait, as plain text."""
        with self._db.read() as session:
            shown, history = self._version(session, number), versions(session, self._repository, MAX_HISTORY)
        parts = [f"Version {shown.number} of the playbook of {one_line(self._repository)}"]
        parts += [f"{name}\n{_quoted(text)}" for name, text in shown.sections.items()]
        if history:
            rows = (f"  {row.number}  {row.created_at:%Y-%m-%d %H:%M}  {row.author}  {row.reason}" for row in history)
            parts.append("\n".join(["Versions", *rows]))
        for edit in self.pending():
            change = f"replace\n{_quoted(edit.replaces)}\n  with" if edit.replaces else "add"
            parts.append(
                f"Edit {edit.id} waits, from run {edit.run_id}. In {edit.section}, {change}\n{_quoted(edit.text)}"
            )
        return "\n\n".join(parts)

    def pending(self) -> Sequence[PlaybookEdit]:
        with self._db.read() as session:
            return pending_edits(session, self._repository)

    def propose(self, run_id: str, section: str, text: str, replaces: str, *, apply: bool) -> PlaybookEdit:
        # Whoever approves must see all that a later model will read.
        text = redact(visible(text)).strip()
        edit = PlaybookEdit(repository=self._repository, run_id=run_id, section=section, text=text, replaces=replaces)
        with self._change("propose", run_id, section=section, text=text, replaces=replaces) as (session, facts):
            if section not in SECTIONS:
                raise CujoError(f"{one_line(section, 40)!r} is locked. Only {' and '.join(SECTIONS)} can be edited.")
            self._check_caps(session, run_id)
            _edited(self._version(session).sections, edit)
            session.add(edit)
            session.flush()
            facts["edit"] = edit.id
            if apply:
                facts["version"] = self._apply(session, edit)
        return edit

    def approve(self, edit_id: int) -> int:
        """Apply a pending edit, once. Returns the new version's number."""
        with self._change("approve", edit=edit_id) as (session, facts):
            facts["version"] = number = self._apply(session, self._pending(session, edit_id))
        return number

    def reject(self, edit_id: int) -> None:
        with self._change("reject", edit=edit_id) as (session, _):
            self._pending(session, edit_id).state = "rejected"

    def rollback(self, to: int) -> int:
        """Returns the number of a new version that has the old one's text."""
        with self._change("rollback", to=to) as (session, facts):
            sections = self._version(session, to).sections
            if sections == self._version(session).sections:
                raise CujoError(f"The playbook already has the text of version {to}.")
            facts["version"] = number = self._add(session, sections, f"rollback to {to}")
        return number

    @contextmanager
    def _change(
        self, verb: str, run_id: str | None = None, **facts: object
    ) -> Iterator[tuple[Session, dict[str, object]]]:
        def record(store: Database | Session, action: str) -> None:
            audit.append(
                store,
                action,
                self._principal,
                cause=self._cause,
                run_id=run_id,
                repository=self._repository,
                playbook=verb,
                **facts,
            )

        try:
            with self._db.begin() as session:
                lock(session, f"playbook {self._repository}")
                yield session, facts
                record(session, "playbook")
        except CujoError as error:
            facts["reason"] = str(error)
            record(self._db, "refusal")
            raise

    def _check_caps(self, session: Session, run_id: str) -> None:
        for condition, cap, span in (
            (PlaybookEdit.run_id == run_id, MAX_EDITS_A_RUN, "in one review"),
            (PlaybookEdit.created_at > now() - timedelta(hours=1), MAX_EDITS_AN_HOUR, "in an hour"),
            (PlaybookEdit.state == PENDING, MAX_PENDING, "waiting for approval"),
        ):
            if count_edits(session, self._repository, condition) >= cap:
                raise CujoError(f"The playbook takes at most {cap} edits {span}.")

    def _version(self, session: Session, number: int | None = None) -> PlaybookVersion:
        empty = PlaybookVersion(number=0, review_notes="", probe_hints="")
        latest = next(iter(versions(session, self._repository, 1)), empty)
        if number is None:
            return latest
        if not 0 <= number <= latest.number:
            raise CujoError(
                f"The playbook of {self._repository} has no version {number}; the latest is {latest.number}."
            )
        return session.get(PlaybookVersion, (self._repository, number)) or empty

    def _pending(self, session: Session, edit_id: int) -> PlaybookEdit:
        edit = session.get(PlaybookEdit, edit_id)
        if edit is None or edit.repository != self._repository:
            raise CujoError(f"{self._repository} has no edit {edit_id}. `cujo playbook show` lists those that wait.")
        if edit.state != PENDING:
            raise CujoError(f"Edit {edit_id} was already {edit.state}.")
        return edit

    def _apply(self, session: Session, edit: PlaybookEdit) -> int:
        edit.state = "approved"
        return self._add(
            session, _edited(self._version(session).sections, edit), f"edit {edit.id} of run {edit.run_id}"
        )

    def _add(self, session: Session, sections: Mapping[str, str], reason: str) -> int:
        number, author = self._version(session).number + 1, str(self._principal)
        session.add(
            PlaybookVersion(repository=self._repository, number=number, author=author, reason=reason, **sections)
        )
        return number


def is_known(db: Database, repository: str) -> bool:
    """Runs expire, and edits do not."""
    runs = select(Run.id).where(Run.repository == repository).limit(1)
    with db.read() as session:
        return bool(count_edits(session, repository, true()) or session.scalar(runs))


def _quoted(text: str) -> str:
    """Marks every line, so that a note cannot pass for Cujo's own words."""
    return indent(text, "  │ ", lambda _: True) or "  (empty)"


def _edited(sections: Mapping[str, str], edit: PlaybookEdit) -> dict[str, str]:
    before = sections[edit.section]
    if edit.replaces and before.count(edit.replaces) != 1:
        raise CujoError(f"The text to replace must be in the current {edit.section} exactly once.")
    after = (before.replace(edit.replaces, edit.text) if edit.replaces else f"{before}\n{edit.text}").strip()
    if after == before:
        raise CujoError("The edit changes nothing.")
    if len(after) > MAX_SECTION_CHARS:
        raise CujoError(f"{edit.section} would pass {MAX_SECTION_CHARS:,} characters. Replace or remove an older note.")
    return {**sections, edit.section: after}
