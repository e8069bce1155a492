import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.commands import MAX_SCRIPT, Role, commands, destination, role_by_name, statements
from tests.scan.shapes import quickly, soup


@pytest.mark.parametrize(
    ("script", "parts"),
    [
        ("a && b; c | d\r\n\r\n# e\r\nf # g", ["a", "b", "c | d", "f"]),
        ("a \\\n-x &&\nb", ["a  -x", "b"]),
        ("a '&&' \"; #\" $(b; c) d#e", None),
        ("a && b || c", None),
        ("(a; b)", None),
        ("if a; then b; fi", None),
        ("f() { a; }\nf", None),
        ("cat <<END\na\nEND", None),
    ],
)
def test_a_script_is_split_only_where_its_parts_can_run_apart(script, parts):
    assert statements(script) == (parts or [script])


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("A=1 env B='2 3' xvfb-run -a run 'a b' > log 2>&1", [("", ("run", "a b"), {"A": "1", "B": "2 3"})]),
        ("if a; then b; fi", [("", ("a",), {}), ("", ("b",), {})]),
        ("cd a/b && c; cd ..; d", [("a/b", ("c",), {}), ("a", ("d",), {})]),
        ("(cd a && b); c", [("a", ("b",), {}), ("", ("c",), {})]),
        ("a '>' 2 2>&1 &>log | b", [("", ("a", ">", "2"), {}), ("", ("b",), {})]),
        ("a 'open", [("", ("a", "'open"), {})]),
    ],
)
def test_commands_have_their_folders_words_and_variables(script, found):
    assert [(each.folder, each.words, each.variables) for each in commands(script) if each.program != "cd"] == found


def test_options_and_what_follows_them():
    [command] = commands("${PREFIX}uv run --with a --with=b -q bin/pytest -x")
    assert (command.program, command.values("--with")) == ("uv", ["a", "b"])
    assert command.after(2, ["--with"]).program == "pytest"


def test_only_a_plain_cd_moves_the_next_statement():
    assert list(map(destination, ["cd 'a b'", "cd a || exit 1", "cd a | b", "cdk a"])) == ["a b", "a", None, None]


@pytest.mark.parametrize(
    ("name", "role"),
    [("test:unit", Role.TEST), ("cov", Role.TEST), ("test:types", Role.CHECK), ("latest", None), ("discover", None)],
)
def test_a_tasks_name_tells_its_role(name, role):
    assert role_by_name(name) == role


@pytest.mark.parametrize("piece", ["$(", '"\\', "${", "-a ", '>"a" '])
def test_the_cost_follows_the_length(piece):
    with quickly():
        script = "a " + piece * (MAX_SCRIPT // len(piece))
        assert statements(script)
        assert commands(script)[0].after(1)


@given(soup(*"()'\"\\;&|#<>=", "cd ", "$(", "env", "if", "a"))
def test_any_text_can_be_read(script):
    for part in statements(script):
        destination(part)
    assert all(each.words or each.variables for each in commands(script))
