import subprocess

from cujo_service.scan.model.policy import Policy
from cujo_service.scan.planning.suggested_policy import starter_policy
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings

WORKFLOW = """\
on: push
jobs:
  test:
    env: {DEBUG: "on", KEY: "${{ secrets.KEY }}"}
    services: {db: {image: "postgres:16"}}
    steps:
      - {uses: actions/setup-python@v5, with: {python-version: "3.10"}}
      - working-directory: db
        run: |
          cat > settings <<END
          a
          END
      - run: pytest
"""


def parsed(text):
    return parse_policy(text.encode(), ScanSettings())


def test_what_the_workflow_says_is_written_as_a_policy(tree_with, tmp_path):
    text = starter_policy(tree_with({".github/workflows/ci.yml": WORKFLOW, "test_a.py": ""}), ScanSettings())
    policy = parsed(text)
    assert (policy.tools, policy.services, policy.env) == ({"python": "3.10"}, ("postgresql:16",), {"DEBUG": "on"})
    assert "# Left out: the variable KEY: it needs secrets.KEY.\n" in text
    (tmp_path / "db").mkdir()
    subprocess.run(["bash", "-c", policy.setup], cwd=tmp_path, check=True)
    assert (tmp_path / "db/settings").read_text() == "a\n"


def test_with_no_project_it_has_only_examples_and_each_is_valid(tree_with):
    text = starter_policy(tree_with({"README.md": ""}), ScanSettings())
    assert parsed(text) == Policy()
    examples = "\n".join(line.removeprefix("# ") for line in text.splitlines()[1:])
    assert parsed(examples).model_fields_set == set(Policy.model_fields)
