"""Renders the pages. All text passes through `_as_text` and is then escaped; the policy allows only our own assets."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cujo_service.redact import redact
from cujo_service.report.summary import ADVISORY, ALWAYS_UNSEEN, Summary
from cujo_service.report.uncovered import Excerpts
from cujo_service.scan.model.result import ScanResult
from cujo_service.text import clip, plural, visible
from cujo_service.web.listing import Listing
from cujo_service.web.outline import ACTS, Outline

_ASSETS = files(__package__) / "templates"
_STYLE = (_ASSETS / "style.css").read_text("utf-8")
_FOLLOW = (_ASSETS / "follow.js").read_text("utf-8")


def _source(asset: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()}'"


_POLICY = f"default-src 'none'; style-src {_source(_STYLE)}; img-src data:; base-uri 'none'"
FILE_POLICY = f"{_POLICY}; form-action 'none'"
BOARD_POLICY = (
    f"{_POLICY}; script-src {_source(_FOLLOW)}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
)


def _as_text(value: object) -> object:
    return redact(visible(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _shorten(text: str, limit: int) -> str:
    # Redaction comes first: a token cut in half is no longer recognised.
    return clip(redact(text), limit)


def _duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def _ago(moment: datetime) -> str:
    minutes = int((datetime.now(UTC) - moment).total_seconds() / 60)
    if minutes >= 24 * 60:
        return f"{moment:%Y-%m-%d}"
    if minutes >= 60:
        return f"{minutes // 60} h ago"
    return f"{minutes} min ago" if minutes > 0 else "just now"


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(plural=plural, shorten=_shorten, duration=_duration, ago=_ago)
_templates.globals.update(
    style=Markup(_STYLE),
    follow=Markup(_FOLLOW),
    acts=ACTS,
    advisory=ADVISORY,
    always_unseen=ALWAYS_UNSEEN,
    signed_in=False,
)


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def render_run(template: str, result: ScanResult | None, **values: Any) -> str:
    """`uncovered`, among the values, holds the lines of code to show."""
    if result:
        values |= {"summary": Summary.of(result), "outline": Outline(result)}
        values["listing"] = Listing(result, values.get("uncovered") or {})
    return render(template, result=result, **values)


@dataclass(frozen=True)
class PageOrigin:
    """What was scanned, and when. A result holds only commits."""

    repository: str
    branch: str
    scanned_at: datetime


def render_run_file(result: ScanResult, origin: PageOrigin | None = None, uncovered: Excerpts | None = None) -> str:
    """The run page as one file that loads nothing and runs nothing."""
    return render_run("file.html", result, policy=FILE_POLICY, origin=origin, uncovered=uncovered)
