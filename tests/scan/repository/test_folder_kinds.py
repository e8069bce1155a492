import pytest

from cujo_service.scan.repository.folder_kinds import FolderKind, is_copied, kind_of


@pytest.mark.parametrize(
    ("folder", "kind", "copied"),
    [
        ("", FolderKind.OWN, False),
        ("src/contests/data", FolderKind.OWN, False),
        ("Examples/shop", FolderKind.SAMPLE, False),
        (".github/scripts", FolderKind.SAMPLE, False),
        ("external/api", FolderKind.EXTERNAL, True),
        ("docs/Vendor/kit", FolderKind.VENDORED, True),
        ("web/node_modules/kit", FolderKind.VENDORED, True),
        ("tests/unit/data/a", FolderKind.TEST_DATA, False),
        ("vendor/kit/__fixtures__", FolderKind.TEST_DATA, True),
        ("{{cookiecutter.name}}", FolderKind.TEST_DATA, False),
    ],
)
def test_a_folder_has_the_least_trusted_kind_on_its_way(folder, kind, copied):
    assert (kind_of(folder), is_copied(folder)) == (kind, copied)
