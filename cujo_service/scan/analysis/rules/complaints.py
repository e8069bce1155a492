"""Words findings about tests: one for each test or one for many, less those that the policy allows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts, ProjectPair
from cujo_service.scan.analysis.pairing import function_of
from cujo_service.scan.analysis.rules.allowances import entry_for, with_entries
from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.result import Evidence, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase
from cujo_service.text import excerpt, one_line, plural

MAX_NAMED = 10  # tests that get a finding, or a line, of their own


@dataclass(frozen=True)
class Complaint:
    """What a rule says of some tests."""

    rule: Rule
    severity: Severity
    deed: str  # "passes on base and fails on head"
    advice: str = ""
    can_be_allowed: bool = True  # a whole file or command cannot
    offers_entries: bool = True  # not where the tests are the sign of one cause, which `advice` mends


@dataclass(frozen=True)
class Complainer:
    facts: Facts
    pair: ProjectPair

    def each(
        self, cases: Sequence[TestCase], complaint: Complaint, on_base: Mapping[str, str] | None = None
    ) -> Iterator[Draft]:
        """Yield a finding for each of the first functions, whatever their parameters, and one for all the rest.

        `on_base` has each test's failure there, to show beside head's.
        """
        notes, cases = self._allowed_apart(cases, complaint)
        functions: dict[str, list[TestCase]] = defaultdict(list)
        for case in cases:
            functions[function_of(case.id)].append(case)
        groups = list(functions.values())
        for first, *others in groups[:MAX_NAMED]:
            likewise = f", as do {plural(len(others), 'more case')} of it" if others else ""
            draft = self._draft([first, *others], complaint, f"{one_line(first.id)} {complaint.deed}{likewise}")
            place = {"path": first.path, "line": first.line, "fingerprint": function_of(first.id)}
            detail = excerpt(first.message)
            if on_base:
                detail = f"On base:\n{excerpt(on_base[first.id], 4)}\nOn head:\n{excerpt(first.message, 4)}"
            yield draft.model_copy(update={**place, "detail": detail})
        if rest := [case for group in groups[MAX_NAMED:] for case in group]:
            yield self._draft(rest, complaint, f"The same goes for {named(rest)}")
        yield from notes

    def together(self, cases: Sequence[TestCase], complaint: Complaint, title: str = "") -> Iterator[Draft]:
        """Yield one finding for all the tests, if there are any."""
        notes, cases = self._allowed_apart(cases, complaint)
        if cases:
            yield self._draft(cases, complaint, title or f"{named(cases)} {complaint.deed}")
        yield from notes

    def cite(self, cases: Sequence[TestCase]) -> tuple[Evidence, ...]:
        step = self.pair.head.test_step if self.pair.head else None
        rows = ((one_line(case.id), excerpt(case.message, 15)) for case in cases[:MAX_NAMED])
        return tuple(cite(self.facts.seen.head.turn, step, "test", *row) for row in rows)

    def _allowed_apart(self, cases: Sequence[TestCase], complaint: Complaint) -> tuple[list[Draft], list[TestCase]]:
        """Return a note for each entry under `allow` that names one of the tests, and the other tests."""
        seen = self.facts.seen
        by_entry: dict[Allowance | None, list[TestCase]] = defaultdict(list)
        for case in cases:
            by_entry[seen.policy.allowance_for_test(case.id, seen.day) if complaint.can_be_allowed else None].append(
                case
            )
        notes = [
            Draft(
                rule=complaint.rule,
                severity=Severity.INFO,
                title=f"{named(allowed)} {complaint.deed}, which `.cujo.yml` allows: {entry.reason}",
                cites=self.cite(allowed),
                allowed_by=(str(entry),),
            )
            for entry, allowed in by_entry.items()
            if entry
        ]
        return notes, by_entry[None]

    def _draft(self, cases: Sequence[TestCase], complaint: Complaint, title: str) -> Draft:
        draft = Draft(
            rule=complaint.rule,
            severity=complaint.severity,
            title=title,
            cites=self.cite(cases),
            detail="\n".join(one_line(case.id) for case in cases[:MAX_NAMED]) if len(cases) > 1 else "",
            advice=complaint.advice,
        )
        ids = [cases[0].id] if len(cases) == 1 else dict.fromkeys(function_of(case.id) for case in cases)
        # Entries for only some of the tests would not settle the finding.
        can_be_settled = complaint.can_be_allowed and len(ids) <= MAX_NAMED
        if not (can_be_settled and complaint.offers_entries) or complaint.severity is Severity.INFO:
            return draft
        return with_entries(draft, [entry_for(test=test_id) for test_id in ids], "To let it pass")


def named(cases: Sequence[TestCase]) -> str:
    first = one_line(cases[0].id, 200)
    return first if len(cases) == 1 else f"{first} and {plural(len(cases) - 1, 'other test')}"
