import pytest
from typer.testing import CliRunner

from cujo_service.cli.main import app


@pytest.mark.parametrize("name", ["", " ", "caf\udce9"])
@pytest.mark.parametrize("command", ["export", "grants", "mcp --run", "playbook show", "runs", "show"])
def test_a_name_that_is_empty_or_not_text_is_refused(tmp_path, command, name):
    done = CliRunner().invoke(app, [*command.split(), name], env={"CUJO_HOME": str(tmp_path)})
    assert (done.exit_code, "is not UTF-8 text" in done.stderr) == (2, True)
