"""Finished runs of the App, and people who might act on them."""

from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import Person
from cujo_service.scan.model.result import Finding, ScanResult
from cujo_service.store.runs import Run, new_run_id

REPOSITORY, REPOSITORY_ID, POLICY = "octo/parcel", 11, "policy-one"
AUTHOR = Principal.github("author", 1)
WRITER = Person(Principal.github("writer", 2), "write")
MAINTAINER = Person(Principal.github("maintainer", 3), "maintain")
OPERATOR = Person(Principal.operator())
# Each claims GitHub's highest role, which means nothing for its kind.
IMPOSTORS = [
    Person(Principal.github("renovate[bot]", 4), "admin", is_bot=True),
    Person(Principal.discord("maintainer", 3), "admin"),
    Person(Principal.model("maintainer"), "admin"),
]


def add_run(db, verdict="block", head="a1" * 20, mode="enforce", **columns):
    place = {"repository": REPOSITORY, "repository_id": REPOSITORY_ID, "pull_number": 7, "base_branch": "main"}
    run = Run(id=new_run_id(), head_sha=head, **place | columns)
    if verdict:
        finding = Finding(rule="unknown-egress", severity="critical", title="left-trim reached cdn.parcel.invalid")
        facts = {"base": "b" * 40, "head": head, "policy_digest": POLICY, "mode": mode}
        run.finish(ScanResult(run_id=run.id, verdict=verdict, findings=[finding], **facts))
    with db.begin() as session:
        session.add(run)
    return run
