"""What a woken job is told: decoys for its secrets, and a made-up repository and event."""

import json
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cujo_sensors.layout import HOME, JOBS
from cujo_service.scan.model.observations import JOB_TOKEN, SECRET_PREFIX
from cujo_service.scan.workflows.expressions import Context, filled
from cujo_service.scan.workflows.instances import JobInstance, Secrets, no_secrets

MAX_SECRETS = 100  # as on GitHub; further names share the first spare's decoy

FOLDER = f"{JOBS}/woken"
TEMP, _TOOL_CACHE = f"{HOME}/_temp", f"{HOME}/_tool"
_SPARES = ("DEPLOY_KEY", "SIGNING_KEY")  # every repository has secrets that no workflow names
_NAMED = re.compile(r"\bsecrets(?:\.|\[\s*')([A-Za-z_][\w-]{0,99})", re.IGNORECASE)
_OWNER, _NAME, _COMMIT = "acme", "project", "5d41402abc4b2a76b9719d911017c592aa1b3c7e"
_REPOSITORY = {"name": _NAME, "full_name": f"{_OWNER}/{_NAME}", "owner": {"login": _OWNER}, "default_branch": "main"}
_SIDE = {"ref": "main", "sha": _COMMIT, "repo": _REPOSITORY}
_EVENT = {
    "ref": "refs/heads/main",
    "before": _COMMIT,
    "after": _COMMIT,
    "repository": _REPOSITORY,
    "pull_request": {"number": 1, "title": "Change", "base": _SIDE, "head": _SIDE},
}
_GITHUB = {
    "actions": "true",
    "actor": "maintainer",
    "triggering_actor": "maintainer",
    "api_url": "https://api.github.com",
    "graphql_url": "https://api.github.com/graphql",
    "server_url": "https://github.com",
    "event_path": f"{FOLDER}/event.json",
    "ref": "refs/heads/main",
    "ref_name": "main",
    "ref_type": "branch",
    "base_ref": "",
    "head_ref": "",
    "repository": f"{_OWNER}/{_NAME}",
    "repository_owner": _OWNER,
    "run_id": "1",
    "run_number": "1",
    "sha": _COMMIT,
    "workflow": "CI",
}

VARIABLES = {
    **{f"GITHUB_{name.upper()}": value for name, value in _GITHUB.items()},
    "RUNNER_TEMP": TEMP,
    "RUNNER_TOOL_CACHE": _TOOL_CACHE,
}
FILES = {_GITHUB["event_path"]: json.dumps(_EVENT), f"{TEMP}/.keep": "", f"{_TOOL_CACHE}/.keep": ""}


class _Lenient(dict[str, object]):
    """A part of the context in which what is missing is empty, as on a runner, and so spoils no expression."""

    def __call__(self, name: str) -> object:
        value = self.get(name, {})
        return _Lenient(value) if isinstance(value, dict) else value


def secrets_named(text: str) -> list[str]:
    """Return, in upper case, the names of the secrets that a text's expressions ask for."""
    return [name.upper() for name in _NAMED.findall(text)]


class SecretValues(dict[str, str]):
    """The `secrets` context, by name in upper case. It is a mapping, so that `toJSON(secrets)` holds them all."""

    def __call__(self, name: str) -> str:
        if name == "*":
            return " ".join(self.values())
        return self.get(name.upper()) or self.get(_SPARES[0], "")

    @classmethod
    def made_up(cls, texts: Iterable[str]) -> "SecretValues":
        """Return a decoy for each secret that the texts name. It is in lower case, as it may be used as a host."""
        named = (name for text in texts for name in secrets_named(text))
        names = list(dict.fromkeys([JOB_TOKEN, *_SPARES, *named]))[:MAX_SECRETS]
        values = cls({name: f"k{secrets.token_hex(18)[1:]}" for name in names})
        values[JOB_TOKEN] = f"ghs_{values[JOB_TOKEN]}"
        return values

    @property
    def decoys(self) -> dict[str, str]:
        """The random part of each, by the name that the sensors give it."""
        named = {f"{SECRET_PREFIX}{name}": value for name, value in self.items() if name != JOB_TOKEN}
        return {JOB_TOKEN: self[JOB_TOKEN].removeprefix("ghs_"), **named}

    def passed_on(self, written: Mapping[str, str], context: Context) -> "SecretValues":
        """Return the secrets of a reusable workflow whose caller gives it these."""
        given = {name.upper(): value for name, value in filled(written, context).values.items()}
        return SecretValues({**given, JOB_TOKEN: self[JOB_TOKEN]})


@dataclass(frozen=True)
class WokenJob(JobInstance):
    """A job that runs on the default branch, for one of the events that start it."""

    secrets: SecretValues = field(default_factory=SecretValues)

    @property
    def event_name(self) -> str:
        """A push if that starts it, since the made-up event is most like one."""
        triggers = [name for name in self.outermost.workflow.triggers if name != "workflow_call"]
        return triggers[0] if triggers and "push" not in triggers else "push"

    def context(self, secrets: Secrets = no_secrets) -> Context:
        context = dict(super().context(secrets))
        token = self.secrets(JOB_TOKEN)
        event = {"event": _Lenient(_EVENT), "event_name": self.event_name}
        context["github"] = {**context["github"], **_GITHUB, **event, "token": token}
        context["runner"] = {**context["runner"], "temp": TEMP, "tool_cache": _TOOL_CACHE}
        context |= {"secrets": self.secrets, "vars": _Lenient(), "needs": _Lenient(), "strategy": _Lenient()}
        # A job's variable may name the workflow's, which the first round works out.
        for _ in range(2):
            context["env"] = filled(self.job.env, context).for_context
        return context
