"""A run's evidence as one JSON document, which anyone can check without running or fetching anything."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from cujo_service.authority import audit
from cujo_service.authority.chain import BrokenError, canonical, digest, is_sound, parse
from cujo_service.authority.record import binding
from cujo_service.errors import CujoError
from cujo_service.scan.model.observations import Observations
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.rule_book import judge, rule_book_digest
from cujo_service.store.database import Database
from cujo_service.store.runs import find_run

VERSION = 1
MAX_BYTES = 256 * 2**20
_PARTS = ("result", "observations", "audit")


class Bundle(BaseModel):
    model_config = ConfigDict(extra="forbid")

    bundle_version: Literal[1]
    cujo_version: str  # that judged the run, which may be older than the one that exported it
    run_id: str
    repository: str
    digests: dict[str, str]
    result: dict[str, Any]
    observations: dict[str, Any]
    audit: list[dict[str, Any]]  # this run's rows

    def to_json(self) -> str:
        return canonical(dict(self)) + "\n"


class Verified(NamedTuple):
    result: ScanResult
    is_recomputed: bool  # False if other rules than today's judged the run


def export(db: Database, run_prefix: str) -> Bundle:
    with db.read() as session:
        run = find_run(session, run_prefix)
        if not (run.result_json and (observations := run.observations_json)):
            raise CujoError(f"Run {run.id} is {run.state}, and only a finished run has evidence to export.")
        parts = {"result": parse(run.result_json), "observations": parse(observations)}
    parts["audit"] = [parse(line) for line in audit.lines(db, run.id)]
    verdict: dict[str, Any] = next((row for row in parts["audit"] if row["action"] == "verdict"), {"details": {}})
    return Bundle(
        bundle_version=1,
        cujo_version=verdict["details"].get("cujo_version") or "unknown",
        run_id=run.id,
        repository=verdict.get("repository") or run.repository,  # as it was named then
        digests={name: digest(part) for name, part in parts.items()},
        **parts,
    )


def verify(text: bytes, expected: Iterable[str] = ()) -> Verified:
    """Check a bundle's digests and audit rows and, if today's rules judged it, recompute its verdict.

    Digests can be made again by whoever edits a bundle. `expected`, hashes from the check run, cannot.
    """
    try:
        bundle = _read(text)
        for name in _PARTS:
            if digest(getattr(bundle, name)) != bundle.digests.get(name):
                raise BrokenError(f"`{name}` does not match its digest")
        stated = ScanResult.model_validate(bundle.result)
        _check_rows(bundle, stated, set(expected))
        if bundle.observations.get("rule_book") != rule_book_digest():
            return Verified(stated, is_recomputed=False)
        recomputed = judge(Observations.model_validate_json(canonical(bundle.observations)))
    except ValidationError as error:
        problem = error.errors()[0]
        raise BrokenError(f"`{'.'.join(map(str, problem['loc']))}` is malformed ({problem['msg']})") from None
    except LookupError:
        raise BrokenError("its evidence contradicts itself: it refers to a step that it does not hold") from None
    except ValueError as error:
        raise BrokenError(f"it cannot be read as JSON ({error})") from None
    if _decisive(recomputed) != _decisive(stated):
        raise BrokenError(
            f"its result ({stated.verdict}) is not what the rules make of its evidence ({recomputed.verdict})"
        )
    return Verified(stated, is_recomputed=True)


def _read(text: bytes) -> Bundle:
    if len(text) > MAX_BYTES:
        raise CujoError(f"The bundle is larger than {MAX_BYTES // 2**20} MB, which is Cujo's limit.")
    document = parse(text)
    if not isinstance(document, dict) or "bundle_version" not in document:
        raise BrokenError("it is not a bundle from `cujo export`")
    if document["bundle_version"] != VERSION:
        raise BrokenError(f"its version is {document['bundle_version']!r}, and this Cujo reads version {VERSION}")
    return Bundle.model_validate(document)


def _check_rows(bundle: Bundle, result: ScanResult, expected: set[str]) -> None:
    for row in bundle.audit:
        if not is_sound(row) or row.get("run_id") != bundle.run_id:
            raise BrokenError(f"audit row {row.get('seq')} was edited, or is another run's")
    claim = (bundle.repository, bundle.digests["result"], bundle.digests["observations"])
    vouching = {row["hash"] for row in bundle.audit if _vouches_for(row) == claim}
    if not vouching:
        raise BrokenError("no audit row records this result and this evidence")
    # Once a run is accepted, its check shows the hash of that row.
    vouching |= {row["hash"] for row in bundle.audit if _vouches_for(row) == (binding(result),)}
    if missing := expected - vouching:
        raise BrokenError(f"the audit row that records its verdict does not have the hash {min(missing)}")


def _vouches_for(row: dict[str, Any]) -> tuple[object, ...]:
    match row:
        case {"action": "verdict", "details": {"result_digest": result, "observations_digest": observations}}:
            return row.get("repository"), result, observations
        case {"action": "accept", "details": {"bound_to": bound_to}}:
            return (bound_to,)  # the repository may have been renamed in between
    return ()


def _decisive(result: ScanResult) -> tuple[object, ...]:
    """The parts of a result that decide a merge."""
    findings = [(finding.rule, finding.severity, finding.package, finding.path) for finding in result.notable]
    return result.run_id, result.base, result.head, result.verdict, result.conclusion, result.tests, findings
