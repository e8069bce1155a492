"""Reads the jobs of GitLab CI and Travis CI as workflows, so that they can be chosen and run as GitHub's are."""

import re
import shlex
from collections.abc import Iterator, Mapping
from string import Template
from typing import Any

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.repository.fields import listed, mapping, strings, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import line_of, load_settings_file
from cujo_service.scan.workflows.model import JobContainer, Workflow, WorkflowJob, WorkflowStep
from cujo_service.scan.workflows.reading import texts

GITLAB, TRAVIS = ".gitlab-ci.yml", ".travis.yml"
MAX_JOBS = 100
MAX_LOOK_UPS = 100  # of `extends` and `!reference`, for one job
MAX_VALUE = 2_000  # characters of a variable, with those that it names filled in

_INHERITED = ("image", "services", "before_script")
_NOT_JOBS = {*_INHERITED, "default", "variables", "stages", "include", "workflow", "cache", "after_script"}


def read_other_services(tree: Tree) -> tuple[list[Workflow], dict[str, str]]:
    """Return a workflow for each of the two files that the commit has, and by path why one cannot be read."""
    workflows, problems = [], {}
    for path, read in ((GITLAB, _gitlab_jobs), (TRAVIS, _travis_jobs)):
        try:
            jobs = tuple(read(load_settings_file(tree, path))) if path in tree else ()
            workflows += [Workflow(path, ("pull_request",), jobs=jobs)] if jobs else []
        except CujoError as error:
            problems[path] = str(error)
    return workflows, problems


def _gitlab_jobs(file: dict[str, Any]) -> Iterator[WorkflowJob]:
    defaults = {key: file[key] for key in _INHERITED if key in file} | mapping(file.get("default"))
    for key in [key for key in file if key not in _NOT_JOBS and not key.startswith(".")][:MAX_JOBS]:
        fields = defaults | _extended(file, key)
        if "script" not in fields or fields.get("when") == "manual":
            continue
        rows = listed(mapping(fields.get("parallel")).get("matrix"))
        row = {name: "".join(texts(values)[-1:]) for name, values in mapping(rows[0] if rows else None).items()}
        written = {"CI_PROJECT_DIR": CHECKOUT, **_gitlab_variables(file), **_gitlab_variables(fields), **row}
        env = _expanded(written)
        image = _filled(text(fields.get("image")) or text(mapping(fields.get("image")).get("name")), env)
        script = "\n".join(_gitlab_lines(file, [fields.get("before_script"), fields["script"]]))
        yield WorkflowJob(
            GITLAB,
            key,
            line_of(file, key),
            env=env,
            container=JobContainer(image) if image else None,
            services=dict(_gitlab_service(service, env) for service in listed(fields.get("services"))),
            steps=(WorkflowStep(GITLAB, line_of(file, key), name=key, run=script, shell="bash"),),
        )


def _extended(file: dict[str, Any], key: str) -> dict[str, Any]:
    """Return a job's keys over those of the jobs that it `extends`. Their variables are merged."""
    pending, merged = [key], dict[str, Any]()
    for _ in range(MAX_LOOK_UPS):
        if not pending:
            break
        fields = mapping(file.get(pending.pop()))
        variables = mapping(fields.get("variables")) | mapping(merged.get("variables"))
        merged = fields | merged | {"variables": variables}
        pending += texts(fields.get("extends"))
    return merged


def _gitlab_variables(fields: Mapping[str, Any]) -> dict[str, str]:
    written = mapping(fields.get("variables"))
    return {name: text(value) or text(mapping(value).get("value")) for name, value in written.items()}


def _gitlab_lines(file: dict[str, Any], script: object) -> Iterator[str]:
    """Yield a script's lines. A list that starts with a hidden job's name is a `!reference` to a part of it."""
    pending, look_ups = [script], 0
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            yield part
        elif (items := listed(part)) and text(items[0]).startswith(".") and items[0] in file:
            look_ups += 1
            if look_ups <= MAX_LOOK_UPS:
                pending.append(mapping(file[items[0]]).get(text(items[-1])) if items[1:] else file[items[0]])
        else:
            pending += reversed(items)


def _gitlab_service(written: object, env: Mapping[str, str]) -> tuple[str, JobContainer]:
    """Return the host name and the container of a service, which gets the job's variables."""
    fields = mapping(written)
    image = _filled(text(written) or text(fields.get("name")), env)
    name = re.split(r"[ ,]", text(fields.get("alias")))[0] or image.partition(":")[0].replace("/", "-")
    return name, JobContainer(image, {**env, **_gitlab_variables(fields)})


def _travis_jobs(file: dict[str, Any]) -> Iterator[WorkflowJob]:
    """Yield the build with the last version of its language and the first row of its variables."""
    added = (row for key in ("jobs", "matrix") for row in listed(mapping(file.get(key)).get("include")))
    rows = [{}] if "script" in file else [*map(mapping, added), {}]
    for number, row in enumerate(rows[:MAX_JOBS]):
        fields, addons = file | row, mapping((file | row).get("addons"))
        language = text(fields.get("language"))
        servers = {name: "" for name in texts(fields.get("services")) if name not in ("docker", "xvfb")}
        servers |= {name: version for name, version in strings(addons).items() if name in ("postgresql", "mariadb")}
        packages = texts(mapping(addons.get("apt")).get("packages"))
        lines = [shlex.join(["apt-get", "install", *packages])] if packages else []
        lines += [line for phase in ("before_install", "install", "before_script") for line in texts(fields.get(phase))]
        # One shell runs them all, and goes on after a line of `script` that fails.
        lines += [
            "set +e",
            *(f"{{ {line}\n}} || failed=1" for line in texts(fields.get("script"))),
            "exit ${failed:-0}",
        ]
        script = "\n".join(line for line in lines if line != "skip")
        yield WorkflowJob(
            TRAVIS,
            text(row.get("name")) or ("script" if not number else f"script {number + 1}"),
            line_of(file, "script"),
            runs_on=text(fields.get("os")).replace("osx", "macos"),
            env=_expanded({"TRAVIS_BUILD_DIR": CHECKOUT, **_travis_variables(file), **_travis_variables(row)}),
            container=JobContainer(f"{language}:{''.join(texts(fields.get(language))[-1:])}") if language else None,
            services={name: JobContainer(f"{name}:{version}") for name, version in servers.items()},
            steps=(WorkflowStep(TRAVIS, line_of(file, "script"), name="script", run=script),),
        )


def _travis_variables(fields: Mapping[str, Any]) -> dict[str, str]:
    written = fields.get("env")
    parts = mapping(written)
    lines = [*texts(parts.get("global")), *texts(parts.get("jobs") or parts.get("matrix") or written)[:1]]
    try:
        words = [word for line in lines for word in shlex.split(line[:MAX_VALUE])]
    except ValueError as error:
        raise CujoError(f"{TRAVIS}:{line_of(fields, 'env')}: a variable has a quote that is not closed.") from error
    return dict(word.split("=", 1) for word in words if "=" in word)


def _expanded(written: Mapping[str, str]) -> dict[str, str]:
    """Return the variables with those that they name filled in. One that names an unknown one is left out."""
    env = dict(written)
    for _ in range(2):  # one may name another that comes later, and names a third
        env = {name: _filled(value, env) for name, value in env.items()}
    return {name: value for name, value in env.items() if not re.search(r"\$\{?[A-Z_]{2}", value)}


def _filled(written: str, env: Mapping[str, str]) -> str:
    return Template(written[:MAX_VALUE]).safe_substitute(env)[:MAX_VALUE] if written.count("$") <= 20 else written
