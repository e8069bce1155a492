"""The table of changed packages: each one's versions, how much of it was woken, and what it does that is new."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from cujo_service.scan.model.result import Dependency, PackageAct, Woken

MAX_ROWS = 8
MAX_ACTS = 3  # in one row
HEADINGS = ("Package", "Version", "Woken", "What is new")

WOKEN: dict[Woken | None, str] = {
    "fully": "fully",
    "partly": "partly",
    "not": "no",
    "nothing-to-wake": "no code to wake",
    None: "",
}
_VERBS = {"host": "reaches", "program": "starts", "read": "reads", "write": "writes"}
_WHEN = {"install": "at install", "import": "on import", "wake": "when woken"}


def words_for(act: PackageAct) -> tuple[str, str, str]:
    """Return a phrase such as "reaches", HOST, "at install". Only the middle part is the package's own text."""
    return _VERBS[act.kind], act.target, _WHEN[act.when]


@dataclass(frozen=True)
class PackageRow:
    name: str
    versions: str
    woken: str
    new_acts: tuple[tuple[str, str, str], ...]
    remark: str  # it follows those acts, or stands in their place

    @classmethod
    def of(cls, package: Dependency, is_charged: bool) -> Self:
        new = [act for act in package.acts if act.new]
        if new:
            remark = f"and {len(new) - MAX_ACTS:,} more" if new[MAX_ACTS:] else ""
        elif is_charged:  # for a kind of act that `acts` does not list, such as tampering with a page
            remark = "see its findings"
        else:
            remark = "nothing seen" if package.examined else "not examined"
        versions = f"{package.previous or 'added'} → {package.version or '?'}"
        return cls(package.name, versions, WOKEN[package.woken], tuple(map(words_for, new[:MAX_ACTS])), remark)

    @property
    def what_is_new(self) -> str:
        return ", ".join(filter(None, (*(" ".join(words) for words in self.new_acts), self.remark)))


@dataclass(frozen=True)
class PackageTable:
    rows: tuple[PackageRow, ...]
    rest: str  # a sentence on the packages that have no row, if any

    @classmethod
    def of(cls, packages: Sequence[Dependency], charged: Collection[str]) -> Self:
        """Those whose acts are `charged` in a finding come first, then those that do something else that is new."""
        # An earlier Cujo kept no record of what a package did.
        known = [package for package in packages if package.woken]
        known.sort(key=lambda package: (package.name not in charged, _interest(package)))
        rest = known[MAX_ROWS:]
        acting = sum(does_something_new(package) or package.name in charged for package in rest)
        sentence = f"And {len(rest):,} more, of which {acting or 'none'} did something new; {how_woken(rest)}."
        rows = tuple(PackageRow.of(package, package.name in charged) for package in known[:MAX_ROWS])
        return cls(rows, sentence if rest else "")


def does_something_new(package: Dependency) -> bool:
    return any(act.new for act in package.acts)


def how_woken(packages: Sequence[Dependency]) -> str:
    """Return words such as "20 fully woken, 2 partly". One with no code to wake counts as fully woken."""
    counts = Counter(package.woken for package in packages)
    others = (f", {counts[extent]:,} {extent}" for extent in ("partly", "not") if counts[extent])
    return f"{counts['fully'] + counts['nothing-to-wake']:,} fully woken{''.join(others)}"


def _interest(package: Dependency) -> tuple[bool, bool, bool, int]:
    is_seen_whole = package.woken in ("fully", "nothing-to-wake")
    return not does_something_new(package), not package.examined, is_seen_whole, len(package.via)
