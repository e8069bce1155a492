import re

import pytest

from tests.sandbox.helpers import SAME_HOST, cujo


def test_doctor_tries_a_real_box(sandbox, tmp_path):
    result = cujo("doctor", "--sandbox", sandbox.kind, home=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.findall(r"^  (?!ok).*", result.stdout, re.MULTILINE) == []
    assert "kernel sensor  armed" in result.stdout
    assert result.stdout.endswith(f"Ready: scans use {sandbox.kind}.\n")


@pytest.mark.sandbox
def test_doctor_is_content_with_one_working_form_and_names_what_is_missing(tmp_path):
    variables = {"DOCKER_HOST": f"unix://{tmp_path}/none", "CUJO_BOX_NPM_REGISTRY": "http://127.0.0.1:1"}
    result = cujo("doctor", home=tmp_path, **variables)
    assert result.returncode == 0
    assert "no Docker engine answers; start one" in result.stdout
    assert re.search("limited npm registry .* CUJO_BOX_NPM_REGISTRY", result.stdout)
    assert result.stdout.endswith("Ready: scans use bubblewrap.\n")


@pytest.mark.sandbox
def test_doctor_says_how_to_allow_user_namespaces(tmp_path):
    within = [*SAME_HOST, "--unshare-user", "--uid", "1000", "--disable-userns"]
    result = cujo("doctor", "--sandbox", "bubblewrap", home=tmp_path, within=within)
    assert result.returncode == 2
    assert "user.max_user_namespaces" in result.stdout


@pytest.mark.sandbox
def test_with_postgresql_doctor_fails_until_the_audit_log_has_a_key(postgres, tmp_path):
    variables = {"CUJO_SANDBOX": "bubblewrap", "CUJO_DATABASE_URL": postgres.new_database()}
    keyless = cujo("doctor", home=tmp_path, **variables)
    assert (keyless.returncode, "Set CUJO_AUDIT_KEY" in keyless.stderr) == (2, True)
    assert cujo("doctor", home=tmp_path, CUJO_AUDIT_KEY="k" * 32, **variables).returncode == 0


def test_doctor_says_how_to_get_bubblewrap(tmp_path):
    result = cujo("doctor", "--sandbox", "bubblewrap", home=tmp_path, PATH=str(tmp_path))
    assert result.returncode == 2
    assert "apt-get install bubblewrap" in result.stdout


def test_a_failed_build_names_the_base(docker_sandbox, tmp_path):
    result = cujo("image", "build", "--base", "Not An Image", home=tmp_path, CUJO_BOX_IMAGE="cujo-never-built")
    assert result.returncode == 2
    assert "cannot build the image on Not An Image" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PYTHON_INDEXES", "file:///wheels"),
        ("NPM_REGISTRY", "https://npm.invalid:port"),
        ("REGISTRY_HOSTS", "*.invalid"),
    ],
)
def test_a_registry_that_cannot_work_is_refused(tmp_path, name, value):
    result = cujo("doctor", home=tmp_path, **{f"CUJO_BOX_{name}": value})
    assert result.returncode == 2
    assert name in result.stderr.upper()
