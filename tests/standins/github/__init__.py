"""GitHub on loopback: the API, git over HTTP and signed webhooks, as strict as the real one.

with GitHub(folder) as github:
    repo = github.add_repository("octo/parcel", make_repo(...))
    pull = repo.open_pull("pr")          # sends the webhook to `github.webhook_url`
    pull.push({"parcel.py": "..."})
    pull.comment("/cujo rescan", by="maintainer")
    pull.checks, pull.reviews, pull.replies
"""

import hashlib
import hmac
import itertools
import json
import secrets
import uuid
from functools import cache

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.standins.github.repository import Repository, timestamp, user
from tests.standins.github.server import Server

APP_ID = 4242
INSTALLATION_ID = 77
GRANTED = {
    "metadata": "read",
    "contents": "read",
    "checks": "write",
    "pull_requests": "write",
    "issues": "read",
    "merge_queues": "read",
}


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class GitHub(Server):
    app_id, installation_id, slug = APP_ID, INSTALLATION_ID, "cujo-test"

    def __init__(self, folder, enterprise=False):
        super().__init__(api_prefix="/api/v3" if enterprise else "")
        self.folder = folder
        self.key = app_key()
        self.pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        ).decode()
        self.secret = secrets.token_hex(20)
        self.webhook_url = None
        self.granted = dict(GRANTED)
        self.repositories = {}
        self.former_names = {}
        self.tokens = {}  # each one's repositories and permissions
        self.attempts = []  # at delivering a webhook
        self.manifests = {}  # by the code that they can be exchanged with
        self.ids = itertools.count(1000)
        self._client = httpx.Client(trust_env=False, verify=False, timeout=30)

    def environment(self):
        """What makes Cujo this GitHub's App."""
        key_file = self.folder / "app.pem"
        self.folder.mkdir(parents=True, exist_ok=True)
        key_file.write_text(self.pem)
        return {
            "CUJO_GITHUB_APP_ID": str(self.app_id),
            "CUJO_GITHUB_PRIVATE_KEY_FILE": str(key_file),
            "CUJO_GITHUB_WEBHOOK_SECRET": self.secret,
            "CUJO_GITHUB_API_URL": self.api_url,
        }

    def add_repository(self, name, path, private=True):
        """Serve the git repository at `path`."""
        self.repositories[name.lower()] = Repository(self, name, path, private)
        return self.repositories[name.lower()]

    def moved(self, name):
        """A former name leads to its repository, until another takes it."""
        return None if name.lower() in self.repositories else self.former_names.get(name.lower())

    def personal_token(self, repository):
        token = f"ghp_{secrets.token_hex(18)}"
        self.tokens[token] = [repository], {"metadata": "read", "contents": "read", "pull_requests": "read"}
        return token

    def sign(self, body):
        return "sha256=" + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()

    def deliver(self, event, payload, guid=None, by="maintainer"):
        """Returns the attempt. Its `status_code` is 0 if nobody answered."""
        payload = {"installation": {"id": self.installation_id}, "sender": user(by), **payload}
        attempt = {"id": next(self.ids), "guid": guid or str(uuid.uuid4()), "event": event, "payload": payload}
        body = json.dumps(payload).encode()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": attempt["guid"],
            "X-Hub-Signature-256": self.sign(body),
        }
        try:
            status = (
                self._client.post(self.webhook_url, content=body, headers=headers).status_code
                if self.webhook_url
                else 0
            )
        except httpx.TransportError:
            status = 0
        self.attempts.append(attempt | {"status_code": status, "delivered_at": timestamp()})
        return self.attempts[-1]

    def redeliver(self, attempt):
        return self.deliver(attempt["event"], attempt["payload"], attempt["guid"])

    def __exit__(self, *error):
        super().__exit__(*error)
        self._client.close()
