"""The comment commands that let something through: `accept`, `allow`, `grants` and `revoke`."""

from datetime import timedelta

from sqlalchemy import select

from cujo_service.authority import acceptance, leases
from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import Person, RefusedError, require_granter
from cujo_service.github.payloads import PullRequest
from cujo_service.review.markdown import code
from cujo_service.service.commands.comment import CommentCommand
from cujo_service.service.context import Service
from cujo_service.service.intake.new_runs import run_id_for
from cujo_service.service.intake.rescans import current_run, start
from cujo_service.service.jobs import lifecycle
from cujo_service.store.grants import Grant
from cujo_service.store.pushes import pusher_ids
from cujo_service.store.runs import last_finished

_ROUNDING = timedelta(seconds=1)  # GitHub drops the fraction from a comment's time


def accept(service: Service, command: CommentCommand) -> str:
    command.require_write()
    pull = _open_pull(command)
    author = Principal.github(pull.user.login, pull.user.id) if pull.user else Principal.github("ghost")
    current = acceptance.PullRequestNow(
        command.repository, pull.number, author, pull.head.sha, pull.base.ref, _contributor_ids(service, command)
    )
    written_at = command.created_at + _ROUNDING
    with service.db.begin() as session:
        run = acceptance.accept(
            session, _actor(command), current, command.argument, written_at=written_at, cause=command.cause
        )
        lifecycle.republish(service, session, run)
        lifecycle.release_twins(service, session, run)
    return f"Accepted run {code(run.id)} of {code(run.head_sha[:12])}. A new push or a rescan is judged afresh."


def allow(service: Service, command: CommentCommand) -> str:
    require_granter(_actor(command))
    terms = leases.Terms.parse(command.argument)
    _open_pull(command)
    with service.db.begin() as session:
        if not (run := last_finished(session, command.repository, command.number)):
            raise RefusedError("A lease is bound to the policy of a finished scan. Wait for one, then comment again.")
        lease = session.scalar(select(Grant).filter_by(cause=command.cause, repository=command.repository))
        lease = lease or leases.grant(session, _actor(command), run, terms, command.cause)
        findings = result.notable if (result := run.result) else ()
    answer = f"Granted {_describe(lease)}. It ends sooner if `.cujo.yml` changes or its granter loses that role."
    if not any((finding.host, finding.package) == (terms.host, terms.package) for finding in findings):
        return f"{answer}\n\nNo finding of run {code(run.id)} names exactly that host and package, so it settles none."
    wanted = current_run(service, command.remote, command.number, None)
    rescan = start(service, wanted, run_id_for(command.cause), command.principal, command.cause)
    return f"{answer}\n\nScanning again, as run {code(rescan.id)}."


def grants(service: Service, command: CommentCommand) -> str:
    command.require_write()
    with service.db.read() as session:
        found = leases.in_force(session, _repository_id(command))
        latest = last_finished(session, command.repository)
        policy = result.policy_digest if latest and (result := latest.result) else None
    lapsed = " (lapsed: the policy has changed)"
    lines = (f"- {_describe(lease)}{'' if policy in (None, lease.policy_digest) else lapsed}" for lease in found)
    return "\n".join(lines) or "This repository has no leases."


def revoke(service: Service, command: CommentCommand) -> str:
    with service.db.begin() as session:
        lease_id = command.argument.strip("`")
        lease = leases.revoke(session, _actor(command), lease_id, command.cause, _repository_id(command))
    return f"Revoked {_describe(lease)}. Checks that have already concluded stand until their next scan."


def _contributor_ids(service: Service, command: CommentCommand) -> frozenset[str] | None:
    if (author_ids := command.remote.commit_author_ids(command.number)) is None:
        return None
    with service.db.read() as session:
        return frozenset(author_ids | pusher_ids(session, _repository_id(command), command.number))


def _actor(command: CommentCommand) -> Person:
    return Person(command.principal, command.role, command.user.is_bot)


def _repository_id(command: CommentCommand) -> int:
    return command.remote.installed.id or 0


def _open_pull(command: CommentCommand) -> PullRequest:
    if not command.on_pull or (pull := command.remote.pull(command.number)).state != "open":
        raise RefusedError("Write this on the open pull request that it is about.")
    return pull


def _describe(lease: Grant) -> str:
    subject = code(lease.package, 100) if lease.package else "the repository's own code"
    granter = "the operator" if lease.granter_kind == "operator" else code(lease.granter)
    return f"{code(lease.id)}: {code(lease.host)} for {subject} until {lease.expires_at:%Y-%m-%d}, by {granter}"
