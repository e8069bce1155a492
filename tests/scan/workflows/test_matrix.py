import pytest
from hypothesis import given

from cujo_service.scan.repository.yaml_file import load_documents
from cujo_service.scan.workflows.matrix import neighbours, rows_of
from tests.scan.shapes import fields, quickly


def rows(text):
    return rows_of(load_documents(f"{{{text}}}", "matrix")[0])


@pytest.mark.parametrize(
    ("matrix", "best"),
    [
        ("", {}),
        ("py: [3.9, 3.10, 3.8]", {"py": "3.10"}),
        ("py: [3.12, 3.15-dev, 3.14t, pypy3.13, 3.15.0a1]", {"py": "3.12"}),
        ("os: [windows-latest, macos-15, ubuntu-24.04-arm, ubuntu-22.04]", {"os": "ubuntu-22.04"}),
        ("django: [main, 5.2], deps: [lowest, locked]", {"django": "5.2", "deps": "locked"}),
        ("a: [1, 2], b: [1, 2], exclude: [{a: 2}]", {"a": "1", "b": "2"}),
        ("a: [1, 2], include: [{a: 2, b: x}, {a: 1, b: y}]", {"a": "2", "b": "x"}),
        ("goarch: [386, arm64, amd64]", {"goarch": "amd64"}),
        ("rust: [1.57.0, stable], include: [{rust: stable, fuzz: 1}]", {"rust": "stable", "fuzz": "1"}),
        ("a: [1], include: [{a: 9}]", {"a": "1"}),
        ("a: [1, 2], include: [{a: 2, experimental: true}]", {"a": "1"}),
        ("include: [{os: windows, a: 3}, {os: ubuntu, a: 1}, {os: ubuntu, a: 2}]", {"os": "ubuntu", "a": "2"}),
        ("db: [{image: 'pg:15'}, {image: 'pg:16'}]", {"db": {"image": "pg:16"}}),
    ],
)
def test_the_row_is_on_linux_with_the_newest_releases(matrix, best):
    assert rows(matrix)[0] == best


def test_neighbours_differ_in_one_released_value():
    found = neighbours(rows("py: [3.11, 3.12, 3.15-dev], dj: [4, 5]"))
    assert [tuple(row.values()) for row in found] == [("3.12", "5"), ("3.12", "4"), ("3.11", "5")]


def test_a_huge_matrix_costs_no_time():
    matrix = {f"a{number}": ["1", "2"] for number in range(10_000)} | {"include": [{"b": "c"}] * 1_000}
    with quickly():
        assert neighbours(rows_of(matrix))[0]["a0"] == "2"


@given(fields("include", "exclude", "os", "true", "1"))
def test_any_shape_has_a_row(matrix):
    assert neighbours(rows_of(matrix))
