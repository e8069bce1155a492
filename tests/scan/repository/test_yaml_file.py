import pytest

from cujo_service.errors import CujoError
from cujo_service.scan.repository.yaml_file import load_documents

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


def test_every_document_is_read_and_nothing_is_converted():
    assert load_documents("a: 1.10\n---\nb: &x [no]\nc: *x\n", "f") == [{"a": "1.10"}, {"b": ["no"], "c": ["no"]}]


@pytest.mark.parametrize("text", [LAUGHS, "[" * 1_000 + "]" * 1_000], ids=["aliases", "depth"])
def test_a_bomb_is_refused(text):
    with pytest.raises(CujoError, match=r"lock\.yaml is past Cujo's limit"):
        load_documents(text, "lock.yaml")


def test_a_value_that_holds_itself_is_refused():
    with pytest.raises(CujoError, match="not valid YAML"):
        load_documents("&a [*a]", "lock.yaml")
