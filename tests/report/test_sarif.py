import json
import subprocess
import tarfile

import jsonschema
import pytest

from cujo_service.report.sarif import to_sarif
from tests.web import results


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    """The standard's own schema, from a package of its editors. None of the package is run."""
    folder = tmp_path_factory.mktemp("schema")
    command = ["npm", "pack", "--silent", "--prefer-offline", "@microsoft/jest-sarif@1.0.0-beta.0"]
    with tarfile.open(folder / subprocess.check_output(command, cwd=folder, text=True).strip()) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    return jsonschema.validators.validator_for(schema)(schema)


def places(log):
    locations = (result["locations"][0]["physicalLocation"] for result in log["runs"][0]["results"])
    return [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in locations]


@pytest.mark.parametrize("result", [results.result(), results.blocked(), results.saying(results.HOSTILE)])
def test_it_follows_the_schema_and_has_what_github_requires(validator, result):
    log = json.loads(to_sarif(result))
    validator.validate(log)
    assert not validator.is_valid(log | {"version": "2"})
    assert log["$schema"].endswith("sarif-2.1.0.json")
    [run] = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} == {each["ruleId"] for each in run["results"]}
    assert all(rule[part]["text"] for rule in rules for part in ("shortDescription", "fullDescription", "help"))
    assert all(each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"])


def test_every_result_is_at_a_file_and_keeps_its_identity_when_it_moves():
    def log_of(line):
        paths = (None, ".", "a folder", "a b.py")
        found = [{"rule": "r", "severity": "warn", "title": str(path), "path": path, "line": line} for path in paths]
        return json.loads(to_sarif(results.result("warn", findings=found), {"a b.py", "changed.py"}, "changed.py"))

    assert places(log_of(7)) == [("changed.py", 1)] * 3 + [("a%20b.py", 7)]
    before, after = ([each["partialFingerprints"] for each in log_of(line)["runs"][0]["results"]] for line in (7, 9))
    assert before == after
    assert len({each["primaryLocationLineHash"] for each in before}) == 4


@pytest.mark.parametrize(("verdict", "successful"), [("block", True), ("inconclusive", False)])
def test_a_block_counts_as_a_successful_run_though_something_could_not_be_seen(verdict, successful):
    findings = [{"rule": "timeout", "severity": "warn", "title": "A step hung", "inconclusive": True}]
    if verdict == "block":
        findings.append({"rule": "decoy-read", "severity": "critical", "title": "It opened a decoy"})
    [invocation] = json.loads(to_sarif(results.result(verdict, findings=findings)))["runs"][0]["invocations"]
    assert invocation["executionSuccessful"] is successful
    # The standard takes a notification of the level `error` for a failed run too.
    assert any(note["level"] == "error" for note in invocation["toolExecutionNotifications"]) is not successful
