"""Posts to an address of the operator's: the signed webhook, or a collector."""

import hashlib
import hmac
import json
from collections.abc import Mapping

import httpx

from cujo_service.notify.errors import DeliveryError
from cujo_service.settings.notify import WebhookSettings
from cujo_service.settings.telemetry import TelemetrySettings

REQUEST_SECONDS = 30


def post_event(settings: WebhookSettings, event: str, delivery: str, payload: Mapping[str, object]) -> None:
    """The event and the delivery's id are in the body too, where the signature covers them."""
    assert settings.url
    assert settings.secret
    body = json.dumps({"schema_version": 1, "event": event, "delivery": delivery, **payload}).encode()
    signature = hmac.new(settings.secret.get_secret_value().encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-Cujo-Event": event,
        "X-Cujo-Delivery": delivery,
        "X-Cujo-Signature-256": f"sha256={signature}",
    }
    _post(settings.url.get_secret_value(), body, headers)


def post_trace(settings: TelemetrySettings, trace: bytes) -> None:
    assert settings.otlp_url
    headers = {"Content-Type": "application/x-protobuf"}
    if settings.otlp_token:
        headers["Authorization"] = f"Bearer {settings.otlp_token.get_secret_value()}"
    _post(settings.otlp_url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces", trace, headers)


def _post(url: str, body: bytes, headers: Mapping[str, str]) -> None:
    # A redirect would let the receiver choose who else gets the data. The answer's body is never read.
    try:
        with httpx.stream(
            "POST", url.strip(), content=body, headers=headers, timeout=REQUEST_SECONDS, follow_redirects=False
        ) as answer:
            if not answer.is_success:
                hint = ", and redirects are not followed" if answer.is_redirect else ""
                problem = f"The receiver answered {answer.status_code}{hint}."
                raise DeliveryError(problem, answer.status_code, answer.headers.get("Retry-After", ""))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DeliveryError(f"The receiver cannot be reached ({type(error).__name__}).") from None
