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


def test_what_the_workflow_says_is_written_as_a_policy(tree_with):
    text = starter_policy(tree_with({".github/workflows/ci.yml": WORKFLOW, "test_a.py": ""}), ScanSettings())
    policy = parsed(text)
    assert (policy.tools, policy.services, policy.env) == (
        {"python": "3.10"},
        ("postgresql:16",),
        {"DEBUG": "on", "KEY": ""},
    )
    assert "# Left out: the variable KEY: it needs secrets.KEY.\n" in text
    assert "runs the job test of .github/workflows/ci.yml:\n#   - cat > settings <<END\n#     a\n" in text
    assert (policy.test, "\n#   - pytest\n" in text, '\n# test: "python -m ' in text) == (None, True, True)


def test_a_workflow_that_does_not_parse_is_named_with_its_line(tree_with):
    text = starter_policy(tree_with({".github/workflows/ci.yml": "on: push\njobs: ]", "test_a.py": ""}), ScanSettings())
    assert "# Cannot be read: .github/workflows/ci.yml:2: this is not valid YAML" in text
    assert parsed(text).test


def test_with_no_project_it_has_only_examples_and_each_is_valid(tree_with):
    text = starter_policy(tree_with({"README.md": ""}), ScanSettings())
    assert parsed(text) == Policy()
    examples = "\n".join(line.removeprefix("# ") for line in text.splitlines()[1:])
    assert parsed(examples).model_fields_set == set(Policy.model_fields)
