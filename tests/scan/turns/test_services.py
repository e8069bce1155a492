"""A workflow's servers run in the box, as the workflow describes them."""

from tests.repos import make_repo
from tests.scan.findings import only

WORKFLOW = """\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    env: {PGPASSWORD: sample}
    services:
      database:
        image: postgres
        env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: sample, POSTGRES_DB: orders}
        ports: ["5433:5432"]
      cache:
        image: redis
    steps:
      - run: psql -h localhost -p 5433 -U shop orders -c 'create table prices as select 3 as cents'
      - run: python -m unittest
"""
TESTS = """\
import subprocess, unittest
def said(command): return subprocess.check_output(command, shell=True, text=True).strip()
class Servers(unittest.TestCase):
    def test_keeps_what_the_set_up_stored(self):
        self.assertEqual(said("psql -h database -U shop orders -Atc 'select cents from prices'"), "3")
    def test_wants_the_password(self):
        self.assertNotEqual(subprocess.call("PGPASSWORD=other psql -h database -U shop orders -c ''", shell=True), 0)
    def test_starts_empty(self):
        self.assertEqual(said("redis-cli -h cache incr visits"), "{visits}")
"""


def test_servers_are_ready_and_quiet_and_a_rerun_gets_fresh_data(scan_repo, tmp_path):
    base = {".github/workflows/ci.yml": WORKFLOW, "test_servers.py": TESTS.format(visits=1)}
    result = scan_repo(make_repo(tmp_path, base, {"test_servers.py": TESTS.format(visits=2)}))
    assert sorted(result.environment.services) == ["postgresql", "redis"]
    assert (result.tests.base.passed, result.tests.head.passed) == (3, 2)
    assert [each.rule for each in result.notable] == ["test-regression"]


def test_a_user_that_mysql_refuses_is_inconclusive(scan_repo, tmp_path):
    policy = f"services: [mysql]\nenv: {{MYSQL_USER: {'u' * 40}, MYSQL_PASSWORD: sample}}\ntest: 'true'\n"
    result = scan_repo(make_repo(tmp_path, {".cujo.yml": policy}, {"NOTES.md": "A note.\n"}))
    assert result.verdict == "inconclusive"
    assert "too long for user name" in only(result, "step-incomplete").detail
